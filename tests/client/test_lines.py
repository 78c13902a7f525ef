"""The client's options for lines and patterns."""

import asyncio
from contextlib import aclosing

import pytest
from aiohttp import web

from ctxstream import Client, CtxstreamError
from ctxstream.client.queries import SearchOptions
from ctxstream.request import options
from tests.api.test_query_options import ASKED, TEXT, assert_both_applied
from tests.cli.test_lines import LOG, RECORDS
from tests.client.relay import relay_to


def test_the_client_names_every_search_option():
    assert {"q", *SearchOptions.__annotations__} == set(options.SearchOptions.model_fields)


async def test_search_and_watch_take_the_same_options(client):
    await client.upload(RECORDS.encode(), document="a.jsonl")
    given = {"by": "line", "where": ["status>200", "status<1000"], "histogram": True}
    async with aclosing(client.watch(**given, context_lines=1)) as events:
        for ranking in (await anext(events), await client.search(**given, context_lines=1)):
            (hit,) = ranking["hits"]
            assert (hit["location"]["line"], len(hit["before"])) == (2, 1)
            assert ranking["histogram"] is None


@pytest.mark.parametrize("faults", [[], [("request", 3000)], [("reply", b'"receipt"')]])
async def test_an_upload_ranks_by_line_however_it_is_interrupted(api, faults):
    async with relay_to(api.url, *faults) as relay, Client(relay.url) as client:
        receipt = await client.upload(LOG.encode(), document="a.log", q="error", by="line")
    assert (receipt["ranking"]["by"], receipt["ranking"]["matches"]) == ("line", 30)


@pytest.mark.parametrize("faults", [[], [("request", 3000)], [("reply", b'"receipt"')]])
async def test_an_upload_keeps_its_querys_options_however_it_is_interrupted(api, faults):
    async with relay_to(api.url, *faults) as relay, Client(relay.url) as client:
        receipt = await client.upload((TEXT + LOG).encode(), document="a.log", **ASKED)
    assert_both_applied(receipt["ranking"])


async def test_a_search_that_a_proxy_gave_up_on_is_not_run_again():
    requests = asyncio.Queue()

    async def give_up(request):
        requests.put_nowait(request.path)
        return web.Response(status=504)

    runner = web.ServerRunner(web.Server(give_up))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    async with Client(f"http://127.0.0.1:{runner.addresses[0][1]}") as client:
        with pytest.raises(CtxstreamError, match="proxy_read_timeout"):
            await client.search(by="pattern")
    await runner.cleanup()
    assert requests.qsize() == 1
