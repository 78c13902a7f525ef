import asyncio

from ctxstream.engine import scheduling
from ctxstream.engine.scheduling import RankerTurns, Scheduler
from tests.api_calls import PATIENCE_S

LARGE = 64 * 1024


async def is_waiting(task):
    return not (await asyncio.wait([task], timeout=0.02))[0]


async def test_an_upload_waits_for_a_running_search_and_then_has_a_turn_of_its_own(monkeypatch):
    for name in ("_LONGEST_WAIT_FOR_SEARCHES_S", "_LONGEST_PARSING_S", "_PARSING_FOR_EACH_WAIT"):
        monkeypatch.setattr(scheduling, name, 10_000)
    scheduler = Scheduler()

    with scheduler.searching():
        upload = asyncio.create_task(scheduler.wait_to_parse(LARGE))
        assert await is_waiting(upload)
        assert scheduler.has_more_to_parse
    await upload

    with scheduler.searching():
        await asyncio.wait_for(scheduler.wait_to_parse(LARGE), PATIENCE_S)
    assert not scheduler.has_more_to_parse


async def test_rankers_take_turns_unless_a_client_waits(monkeypatch):
    monkeypatch.setattr(scheduling, "_LONGEST_TURN_S", 10_000)
    turns, begun = RankerTurns(), []

    async def take(name, skip):
        async with turns.turn(skip):
            begun.append(name)

    async with turns.turn(asyncio.Event()):
        is_awaited = asyncio.Event()
        patient = asyncio.create_task(take("patient", asyncio.Event()))
        awaited = asyncio.create_task(take("awaited", is_awaited))
        assert await is_waiting(awaited)
        is_awaited.set()
        await awaited
        assert begun == ["awaited"]
    await patient

    assert begun == ["awaited", "patient"]


async def test_a_slow_round_does_not_hold_up_the_next():
    turns = RankerTurns()

    async with asyncio.timeout(PATIENCE_S) as limit:
        async with turns.turn(asyncio.Event()), turns.turn(asyncio.Event()):
            assert not limit.expired()
