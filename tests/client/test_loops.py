"""One `Client` on several event loops."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ctxstream import Client, CtxstreamError
from tests.client.scripts import connections_to, output_of, start_script, wait_until


def test_connections_end_with_each_run(server):
    client = Client(server.url)
    for count in (1, 2, 3):
        asyncio.run(client.upload(["disk full"]))
        assert asyncio.run(client.search("disk"))["matches"] == count
        assert not connections_to(server)
    asyncio.run(client.close())
    with pytest.raises(CtxstreamError, match="has been closed"):
        asyncio.run(client.search("disk"))


@pytest.mark.parametrize("ending", ["", "asyncio.run(client.close())"])
def test_runs_in_turn_leave_no_warning(server, ending):
    code = f"""
        import asyncio, ctxstream
        client = ctxstream.Client()
        asyncio.run(client.upload(["disk full"]))
        print(asyncio.run(client.search("disk"))["matches"])

        async def leave_a_watch_open():
            global events
            events = client.watch("disk")
            print((await anext(events))["matches"])

        asyncio.run(leave_a_watch_open())
        {ending}
    """
    assert output_of(start_script(server, code)) == ["1", "1"]


def test_loops_may_use_it_at_once(server):
    client, all_running = Client(server.url), threading.Barrier(3)

    async def use(session):
        await client.upload(["disk full"], session=session)
        all_running.wait()
        return (await client.search("disk", session=session))["matches"]

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda session: asyncio.run(use(session)), "abc")) == [1, 1, 1]
    assert not connections_to(server)


def test_close_fails_the_calls_of_another_loop(server):
    client, waiting = Client(server.url), threading.Semaphore(0)

    async def endless():
        waiting.release()
        await asyncio.Event().wait()
        yield

    async def watch():
        async for _ in client.watch("disk"):
            waiting.release()

    async def calls():
        return await asyncio.gather(watch(), client.upload(endless()), return_exceptions=True)

    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(asyncio.run, calls())
        assert waiting.acquire() and waiting.acquire()
        asyncio.run(client.close())
        assert [error.code for error in running.result()] == ["client_closed"] * 2


def test_close_reaches_a_loop_that_stands_still(server, caplog):
    client = Client(server.url)
    with asyncio.Runner() as runner:
        runner.run(client.list_sessions())
        assert connections_to(server)
        asyncio.run(client.close())
        wait_until(lambda: not connections_to(server))
    assert not caplog.records


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # asyncio's, about such a loop
@pytest.mark.parametrize("later", [Client.close, Client.list_sessions])
def test_loop_that_was_closed_by_hand_keeps_no_connection(server, later):
    client, loop = Client(server.url), asyncio.new_event_loop()
    loop.run_until_complete(client.list_sessions())
    loop.close()
    assert connections_to(server)
    asyncio.run(later(client))
    assert not connections_to(server)
