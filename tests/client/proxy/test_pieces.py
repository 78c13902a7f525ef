"""Pieces go through nginx in batches, whether or not it buffers requests."""

import pytest

from ctxstream import Client
from tests.client.proxy.nginx import DEFAULTS
from tests.client.relay import relay_to
from tests.client.test_calls import failure_of
from tests.client.test_pieces import DATA, assert_resumes_after_a_kill, assert_same_as_whole
from tests.client.test_recovery import COMPLETE


@pytest.mark.usefixtures("small_batches")
async def test_broken_connections_are_invisible(nginx, api, lines):
    faults = [("request", 700), ("reply", b'"state":'), (None, None), ("request", 30_003)]
    faults += [("reply", COMPLETE)] * 6
    async with relay_to(api.url, *faults) as relay, Client(nginx(relay.url, lines)) as client:
        receipt = await client.upload(DATA, document="a.json", piece_bytes=4000, q="5999")
        relay.faults.clear()
        assert receipt["ranking"]["matches"] == 1
        await assert_same_as_whole(client, "a.json")


@pytest.mark.parametrize("is_after_last_piece", [False, True])
async def test_a_kill_costs_only_the_pieces_that_were_not_stored(
    nginx, spawn, http, lines, is_after_last_piece
):
    server = spawn()
    await assert_resumes_after_a_kill(server, nginx(server.url, lines), http, is_after_last_piece)


async def test_a_file_over_the_proxys_limit_passes_in_pieces(nginx, api):
    async with Client(nginx(api.url, DEFAULTS)) as client:
        receipt = await client.upload(b"a line of text\n" * 200_000, piece_bytes=2**16)
    assert (receipt["state"], receipt["bytes"]) == ("complete", 3_000_000)


async def test_a_full_spool_is_an_error(nginx, serve):
    api = await serve(limits={"max_spool_bytes": 50_000})
    async with Client(nginx(api.url, DEFAULTS)) as client:
        error = await failure_of(client.upload(DATA, format="json", piece_bytes=4000))
    assert (error.status, error.code) == (507, "spool_full")
