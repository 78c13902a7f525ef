"""`BlockingClient`, whose methods are those of `Client` and take their signatures from them."""

import inspect
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from contextlib import ExitStack, closing
from functools import partial, update_wrapper
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from ctxstream.client.base_transport import DEFAULT_RETRY_S
from ctxstream.client.blocking import background
from ctxstream.client.blocking.calls import Inbox
from ctxstream.client.blocking.items import Items
from ctxstream.client.blocking.watch import Watch
from ctxstream.client.client import Client
from ctxstream.client.sources import may_block
from ctxstream.model.replies import Event

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[Client, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BlockingClient", P], T]:
    def call(self: "BlockingClient", /, *arguments: P.args, **options: P.kwargs) -> T:
        return Inbox().run(partial(method, self._client, *arguments, **options))

    return _described_as(method, call)


def _uploading(
    method: Callable[Concatenate[Client, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BlockingClient", P], T]:
    def upload(self: "BlockingClient", source: Any, *, on_event: Any = None, **options: Any) -> T:
        inbox = for_events = Inbox()
        with ExitStack() as stack:
            if may_block(source):
                source = stack.enter_context(closing(Items(source, inbox)))
                if on_event:  # events go on while the source holds this thread
                    for_events = stack.enter_context(inbox.helper())
            options["on_event"] = for_events.callback(on_event) if on_event else None
            return inbox.run(partial(method, self._client, source, **options))

    return _described_as(method, upload)


def _watching(
    method: Callable[Concatenate[Client, P], AsyncGenerator[Event]],
) -> Callable[Concatenate["BlockingClient", P], Generator[Event, None, None]]:
    def watch(self: "BlockingClient", /, *arguments: Any, **options: Any) -> Watch:
        inbox = Inbox()
        if on_reconnect := options.get("on_reconnect"):
            options["on_reconnect"] = inbox.callback(on_reconnect)
        return Watch(method(self._client, *arguments, **options), inbox, self)

    return _described_as(method, watch, returns=Generator[Event, None, None])


def _described_as(
    method: Callable[..., object], wrapper: Any, returns: object = None
) -> Callable[..., Any]:
    """Give `wrapper` the name, docstring and signature that `help` shows for `method`."""
    update_wrapper(wrapper, method, assigned=("__name__", "__doc__"))
    wrapper.__qualname__ = f"BlockingClient.{method.__name__}"
    wrapper.__annotations__ = method.__annotations__ | ({"return": returns} if returns else {})
    signature = inspect.signature(method)
    wrapper.__signature__ = signature.replace(return_annotation=wrapper.__annotations__["return"])
    return cast(Callable[..., Any], wrapper)


class BlockingClient:
    """`Client` without `await`, for scripts and notebooks. `with` and `close` are optional.

    It has the same methods, arguments, results and errors. Threads may share it, and it works
    inside a running event loop. Ctrl-C cancels the call in progress and leaves the client usable.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, retry_s: float = DEFAULT_RETRY_S
    ) -> None:
        self._client = Client(url, token, retry_s=retry_s)
        self._release = background.keep(self._client, self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. Calls that are still running fail with `client_closed`."""
        if background.can_be_waited_for():
            Inbox().run(self._client.close)
        self._release()

    upload = _uploading(Client.upload)
    upload_files = _blocking(Client.upload_files)
    watch = _watching(Client.watch)
    search = _blocking(Client.search)
    read = _blocking(Client.read)
    read_document = _blocking(Client.read_document)
    outline = _blocking(Client.outline)
    put_node = _blocking(Client.put_node)
    delete_node = _blocking(Client.delete_node)
    list_sessions = _blocking(Client.list_sessions)
    list_documents = _blocking(Client.list_documents)
    get_session = _blocking(Client.get_session)
    get_document = _blocking(Client.get_document)
    get_access = _blocking(Client.get_access)
    delete_session = _blocking(Client.delete_session)
    delete_document = _blocking(Client.delete_document)
    backup = _blocking(Client.backup)
    check = _blocking(Client.check)
    rebuild = _blocking(Client.rebuild)
