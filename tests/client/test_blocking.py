import asyncio
import inspect
import io
import itertools
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import MappingProxyType

import pytest

from ctxstream import BlockingClient, Client, CtxstreamError
from ctxstream.client.blocking import background
from tests.client.scripts import connections_to, wait_until

METHODS = [name for name in dir(Client) if not name.startswith("_")]


@pytest.fixture
def client(server):
    with BlockingClient(server.url) as client:
        yield client


def failure_of(call, *arguments, **options):
    with pytest.raises(CtxstreamError) as caught:
        call(*arguments, **options)
    return caught.value


def test_methods_are_those_of_the_async_client():
    assert [name for name in dir(BlockingClient) if not name.startswith("_")] == METHODS
    for name in ["__init__", *METHODS]:
        ours, theirs = getattr(BlockingClient, name), getattr(Client, name)
        assert inspect.signature(ours).parameters == inspect.signature(theirs).parameters
        assert ours.__qualname__ == f"BlockingClient.{name}"
        assert not inspect.iscoroutinefunction(ours)
        assert name == "close" or ours.__doc__ == theirs.__doc__
    assert "Async" not in str(inspect.signature(BlockingClient.watch).return_annotation)


def test_mypy_knows_arguments_and_results(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "import ctxstream",
        "client = ctxstream.BlockingClient()",
        "ranking: ctxstream.Ranking = client.search('a', session='s', k=3)",
        "receipt: ctxstream.Receipt = client.upload(b'a', on_event=print)",
        "event: ctxstream.Event = next(client.watch('a', k=3))",
        "client.watch('a').close()",
        "client.search('a', k='3')  # type: ignore[arg-type]",
        "client.upload(b'a', name='a')  # type: ignore[call-arg]",
        "client.watch('a', top=3)  # type: ignore[call-arg]",
        "text: str = client.get_document('a')  # type: ignore[assignment]",
    ]
    (tmp_path / "script.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, tmp_path / "script.py"]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout  # strict mode fails on an ignore that is not used


def test_results_and_errors_are_those_of_the_async_client(server, client):
    other = Client(server.url)
    client.upload(source=b"disk full", document="doc")
    assert client.read_document("doc") == asyncio.run(other.read_document("doc"))
    ours = failure_of(client.get_document, "absent")
    theirs = failure_of(asyncio.run, other.get_document("absent"))
    assert (type(ours), ours.code, ours.message) == (type(theirs), theirs.code, theirs.message)
    assert failure_of(client.upload, {"content": "a"}).code == "bad_source"
    assert failure_of(next, client.watch("a", k=-1)).status == 400
    with pytest.raises(FileNotFoundError):
        client.upload("absent.log")
    for call in (client.search, client.watch, client.upload):
        with pytest.raises(TypeError, match="positional"):
            call("a", "b")


async def _async_items():
    yield "disk full"


@pytest.mark.parametrize(
    "make",
    [
        lambda: io.BytesIO(b"disk full"),
        lambda: io.StringIO("disk full"),
        lambda: iter([b"disk ", b"full"]),
        lambda: ["disk full"],
        _async_items,
    ],
)
def test_any_source_is_taken(client, make):
    assert client.upload(make(), q="disk")["ranking"]["matches"] == 1


@pytest.mark.parametrize("wrap", [lambda item: item, MappingProxyType])
def test_source_may_reuse_its_item(client, wrap):
    def source():
        item = {"content": "disk", "meta": {}}
        for number in range(600):
            item["meta"]["n"] = number
            yield wrap(item)

    assert client.upload(source())["chunks"] == 600
    for number in (0, 255, 599):
        hits = client.search("disk", meta={"n": number})["hits"]
        assert [hit["chunk_id"] for hit in hits] == [number]


def test_slow_source_is_not_read_on_once_the_upload_has_failed(client):
    given = []

    def source():
        while True:
            given.append("a")
            yield "a"
            client.close()
            wait_until(lambda: not asyncio.all_tasks(background.loop()))
            client.close()  # a turn of the loop, in which it tells the caller

    assert failure_of(client.upload, source()).code == "client_closed"
    assert len(given) <= 2


async def test_it_works_inside_a_running_loop(client):
    assert client.upload(iter(["disk full"]), q="disk")["ranking"]["matches"] == 1


def test_threads_share_a_client(client):
    all_uploading = threading.Barrier(4)

    def source(word):
        yield word
        all_uploading.wait()
        yield "the end"

    def use(word):
        client.upload(source(word), document=word)
        return [hit["document"] for hit in client.search(word)["hits"]]

    words = ["red", "green", "blue", "black"]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(use, words)) == [[word] for word in words]


def test_source_may_be_a_cursor_bound_to_its_thread(client):
    with closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = lambda _, row: row[0]
        rows = db.execute("VALUES ('one'), ('two')")
        assert client.upload(rows, on_event=lambda _: None)["passages"] == 2


def test_unfinished_source_is_cleaned_up_on_its_own_thread(client):
    threads = []

    def source():
        try:
            yield from itertools.cycle(["one", 2])
        finally:
            threads.append(threading.current_thread())

    with pytest.raises(CtxstreamError, match="An item is int"):
        client.upload(source())
    assert threads == [threading.current_thread()]


def test_events_arrive_while_the_source_blocks_and_both_may_call_the_client(client):
    ranked = threading.Event()

    def source():
        yield "disk full"
        ranked.wait()
        yield client.search("disk")["hits"][0]["snippet"]

    def on_event(event):
        if event["event"] == "ranking" and event["hits"] and client.search("disk")["hits"]:
            ranked.set()

    assert client.upload(source(), q="disk", on_event=on_event)["ranking"]["matches"] == 2


def test_callback_runs_on_the_calling_thread_if_the_source_does_not(client):
    seen = set()

    def on_event(event):
        seen.add((threading.current_thread(), client.get_access() is not None))

    client.upload(b"disk full", on_event=on_event)
    assert seen == {(threading.current_thread(), True)}


@pytest.mark.parametrize("kind", [ConnectionResetError, TimeoutError, SystemExit])
def test_exception_of_the_callers_code_is_raised_as_it_is(client, kind):
    error = kind("the caller's own")

    def fail(*_):
        raise error

    async def fail_async(_):
        fail()

    for source, on_event in [
        (map(fail, "a"), None),
        (["a"], fail),
        (iter("a"), fail),
        (["a"], fail_async),
    ]:
        with pytest.raises(kind) as caught:
            client.upload(source, on_event=on_event)
        assert caught.value is error
    assert client.upload(["a"])["state"] == "complete"


def test_callback_that_raises_stop_iteration_does_not_hang(client):
    with pytest.raises(RuntimeError, match="StopIteration"):
        client.upload(["a"], on_event=lambda _: next(iter(())))


def test_async_callback_that_calls_the_client_is_told_what_to_do(client):
    async def on_event(_):
        client.list_sessions()

    assert failure_of(client.upload, ["a"], on_event=on_event).code == "would_deadlock"


def test_watch_follows_uploads_and_ends_on_break(server, client):
    for event in client.watch("disk"):
        if event["event"] == "ranking" and event["hits"]:
            break
        with BlockingClient(server.url) as other:
            other.upload(["disk full"], document="doc")
    wait_until(lambda: not connections_to(server))


def test_watch_can_be_closed_while_another_thread_waits_for_it(server, client):
    events = client.watch("disk")
    assert next(events)["hits"] == []
    with ThreadPoolExecutor(1) as threads:
        rest = threads.submit(list, events)
        wait_until(lambda: events._reader._waiting)
        events.close()
        assert rest.result() == []
    wait_until(lambda: not connections_to(server))
    assert list(events) == []


def test_watch_reconnects_and_tells_the_thread_that_reads_it(spawn):
    server, threads = spawn(), []

    def on_reconnect():
        if not threads:
            server.start()
            client.upload(["disk full"])
        threads.append(threading.current_thread())

    with BlockingClient(server.url) as client:
        events = client.watch("disk", on_reconnect=on_reconnect)
        assert next(events)["matches"] == 0
        server.kill()
        assert next(events)["matches"] == 1
    assert set(threads) == {threading.current_thread()}


def test_closing_fails_running_calls_and_later_ones(client):
    events = client.watch("disk")
    next(events)
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(failure_of, list, events)
        client.close()
        assert running.result().code == "client_closed"
    assert failure_of(client.search, "disk").code == "client_closed"


def test_client_that_is_dropped_closes_but_not_under_its_watch(server):
    events = BlockingClient(server.url).watch("disk")
    assert next(events)["matches"] == 0
    BlockingClient(server.url).upload(["disk full"])
    assert any(event.get("matches") for event in events)
    del events
    wait_until(lambda: not connections_to(server))
