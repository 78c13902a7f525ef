"""The ingest tool."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import TypeVar

from ctxstream.errors import BadRequest, CtxstreamError, NotFound, TooLarge
from ctxstream.model.replies import Receipt
from ctxstream.request.options import RECEIPT_SEARCH_OPTIONS, require_query
from ctxstream.tools import notes, wording
from ctxstream.tools.arguments import IngestArguments, fresh_name
from ctxstream.tools.backend import Backend, OpenFile, OpenPath
from ctxstream.tools.budget import best_that_fits, only
from ctxstream.tools.pages import Page, Search
from ctxstream.tools.results import Answer, noted

Progress = Callable[[int, int], Awaitable[None]]
"""Called with the bytes read so far, and the total. For a folder, they count files."""
T = TypeVar("T")

_REPORT_INTERVAL_S = 0.2
_UPLOAD_OPTIONS = {*RECEIPT_SEARCH_OPTIONS, "append", "format", "encoding", "errors"}
_CONTENT_ERRORS = (
    "bad_document",
    "bad_encoding",
    "binary_file",
    "encrypted_document",
    "no_text",
    "too_deep",
    "too_large",
)
_MAX_NODE_BYTES = 64 * 2**20
"""A node is read into memory. The server has a limit of its own, which is lower by default."""


async def ingest(
    backend: Backend, arguments: IngestArguments, open_path: OpenPath | None, progress: Progress
) -> Answer:
    require_query(arguments.q, arguments.syntax, arguments.typos)
    if arguments.node:
        receipt = await _put_node(backend, arguments, arguments.node, open_path)
    elif arguments.parent_id:
        raise BadRequest("bad_parameter", "parent_id needs node: the id of the node to put there.")
    else:
        receipt = await _upload(backend, arguments, open_path, progress)
    return await answer_of(backend, arguments, receipt)


async def answer_of(backend: Backend, arguments: IngestArguments, receipt: Receipt) -> Answer:
    session = arguments.session
    receipt, on_file = notes.taken_from(receipt, arguments.max_chars)
    if receipt["ranking"] is None:
        body, warnings = wording.receipt_text(receipt), [*notes.on_state(receipt), *on_file]
        fallback_text = wording.within(arguments.max_chars, body, warnings)
        return best_that_fits(
            arguments.max_chars, [only(noted(body, receipt, warnings))], fallback_text
        )
    page = Page(arguments, session, receipt, on_file)
    return await page.fit(receipt["ranking"], search_of(backend, arguments))


def search_of(backend: Backend, arguments: IngestArguments) -> Search:
    options = arguments.model_dump(include=set(RECEIPT_SEARCH_OPTIONS), exclude_unset=True)
    return partial(backend.search, session=[arguments.session], **options)


async def check_query(backend: Backend, arguments: IngestArguments) -> None:
    """Search no document, so that a bad query is refused before anything changes."""
    if arguments.q:
        with suppress(NotFound):  # the session may be yet to come
            await search_of(backend, arguments)(document=".")


async def _upload(
    backend: Backend, arguments: IngestArguments, open_path: OpenPath | None, progress: Progress
) -> Receipt:
    session = arguments.session
    document = arguments.document or arguments.path or fresh_name()
    options = arguments.model_dump(include=_UPLOAD_OPTIONS, exclude_unset=True)
    if arguments.content is not None:
        options["encoding"] = "utf-8"  # whatever a page's own <meta charset> says
    try:
        with _open(arguments, open_path) as source:
            upload = backend.upload(source.file, session=session, document=document, **options)
            return await with_progress(
                upload, lambda: (source.position(), source.size_bytes), progress
            )
    except CtxstreamError as error:
        raise await noting_old_version(error, backend, session, document) from None


async def _put_node(
    backend: Backend, arguments: IngestArguments, node_id: str, open_path: OpenPath | None
) -> Receipt:
    if not (document := arguments.document):
        raise BadRequest("bad_parameter", "node needs document: the one to change.")
    if arguments.append or arguments.format or arguments.encoding or arguments.errors != "strict":
        message = "A node is JSON in UTF-8. Leave out append, format, encoding and errors."
        raise BadRequest("bad_parameter", message)
    with _open(arguments, open_path) as source:
        node = await asyncio.to_thread(source.file.read, _MAX_NODE_BYTES + 1)
    if len(node) > _MAX_NODE_BYTES:
        raise TooLarge("node_too_large", "That is too large for a node. Ingest it without node.")
    session, search = arguments.session, search_of(backend, arguments)
    await check_query(backend, arguments)
    receipt = await backend.put_node(
        document, node_id, node, session=session, parent_id=arguments.parent_id, mode=arguments.mode
    )
    return {**receipt, "ranking": await search()} if arguments.q else receipt


def _open(
    arguments: IngestArguments, open_path: OpenPath | None
) -> AbstractContextManager[OpenFile]:
    path, content = arguments.path, arguments.content
    if arguments.append and not (arguments.document or path):
        raise BadRequest("bad_parameter", "append needs document: the name to add to.")
    if path and open_path is None:
        raise BadRequest(
            "path_unavailable",
            "Over HTTP the server reads no files, so path is refused. Send the text as content,"
            " run `ctxstream push`, or connect through `ctxstream mcp`.",
        )
    if path and open_path and content is None:
        return open_path(path)
    if path or content is None:
        raise BadRequest("bad_parameter", "Give exactly one of content and path.")
    if arguments.encoding:
        raise BadRequest("bad_parameter", "encoding is for a path. Leave it out with content.")
    data = content.encode(errors="replace")
    file = io.BytesIO(data)
    return nullcontext(OpenFile(file, len(data), file.tell))


async def noting_old_version(
    error: CtxstreamError, backend: Backend, session: str, document: str
) -> CtxstreamError:
    """Say so if an older version is still searched, or an agent would take it for the new file."""
    if error.code not in _CONTENT_ERRORS:
        return error
    with suppress(CtxstreamError):
        if (await backend.get_document(document, session=session))["state"] == "complete":
            return type(error)(error.code, f"{error.message} Searches still see the old text.")
    return error


async def with_progress(
    work: Awaitable[T], measure: Callable[[], tuple[int, int]], progress: Progress
) -> T:
    running = asyncio.ensure_future(work)
    try:
        while not running.done():
            await asyncio.wait([running], timeout=_REPORT_INTERVAL_S)
            done, total = measure()
            await progress(min(done, total), total)
        return running.result()
    finally:
        running.cancel()
        await asyncio.wait([running])
