"""What becomes of an upload that is cancelled, and that the caller is told so."""

import pytest

from tests.javascript.running import run_in_node

CANCELLED = """
    const cancelling = new AbortController();
    const { on_progress, acknowledged } = following();
    const stream = new (await import("node:stream")).PassThrough({ objectMode: true });
    const options = { document: "doc", on_progress, signal: cancelling.signal };
    stream.write("new text");
    const upload = failure(client.upload(stream, options));
    %s;
    cancelling.abort();
    return { ...(await upload), isReleased: stream.destroyed };
"""


@pytest.mark.parametrize(
    "moment",
    ["", "await acknowledged(0)", "await acknowledged(1)"],
    ids=["at once", "in flight", "acknowledged"],
)
async def test_a_cancelled_replacement_leaves_the_old_version(js, api, moment):
    old = await api.fill(["old text"], session="default")
    error = await js(CANCELLED % moment)
    assert (error["code"], error["outcome"], error["isReleased"]) == ("cancelled", "kept", True)
    now = (await api.get(session="default")).ok
    assert (now["generation"], now["pending"]) == (old["generation"], None)
    assert error["receipt"] == now


@pytest.mark.parametrize(
    ("moment", "outcome"), [("", "nothing_stored"), ("await acknowledged(1)", "partial")]
)
async def test_of_a_new_document_what_has_arrived_stays(js, api, moment, outcome):
    assert (await js(CANCELLED % moment))["outcome"] == outcome
    assert (await api.get(session="default")).status == (200 if moment else 404)


async def test_a_cancel_after_the_last_chunk_of_a_new_document_is_too_late(js):
    error = await js("""
        const cancelling = new AbortController();
        recordSockets((message) => message.is_last && cancelling.abort());
        return failure(client.upload(log(20_000), { signal: cancelling.signal }));
    """)
    assert (error["outcome"], error["receipt"]["state"]) == ("too_late", "complete")


async def test_a_cancel_does_not_drop_the_newer_version_of_someone_else(js, api, relay):
    await api.fill(["old text"], session="default")

    async def overtake():
        relay.deafen()
        await api.post([{"chunk_id": 0, "content": "theirs"}], session="default", replace=True)

    script = CANCELLED % "await acknowledged(1); await overtake()"
    assert (await js(script, url=relay.url, overtake=overtake))["outcome"] == "overtaken"
    assert (await api.get(session="default")).ok["pending"]["chunks"] == 1


async def test_a_cancel_is_unconfirmed_if_the_server_is_gone(node_22, process):
    script = CANCELLED % "await acknowledged(1); await kill()"
    error = await run_in_node(script, url=process.url, kill=process.kill)
    assert error["outcome"] == "unconfirmed"


async def test_a_cancel_is_unconfirmed_while_chunks_may_be_on_their_way(js, relay):
    moment = """
        await acknowledged(1);
        await deafen();
        stream.write("more");
        await eventually(async () => (await client.getDocument("doc")).chunks === 2)
    """
    error = await js("hurry();" + CANCELLED % moment, url=relay.url, deafen=relay.deafen)
    assert error["outcome"] == "unconfirmed"
