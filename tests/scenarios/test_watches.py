"""Standing queries, and the events of live uploads.

A round that is already due can see a commit before the writer hears that it is done. So a ranking
may precede that commit's ack, and a rolling ranking may precede the final one with the same hits.
"""

from operator import itemgetter

import orjson
import pytest

from tests.api_calls import chunk, ids, lines


def ranked(*expected):
    return lambda event: ids(event) == list(expected)


async def test_a_watch_follows_a_session_from_before_its_first_write(api):
    async with api.watch("walrus") as events:
        assert (await events.next("ranking"))["hits"] == []

        await api.post([chunk(0, "a walrus on the ice"), chunk(1, "a seal")])
        rolling = await events.next("ranking")
        assert (ids(rolling), rolling["final"], rolling["complete"]) == ([0], False, False)
        assert rolling["hits"][0]["score"] == pytest.approx(
            (await api.search("walrus"))["hits"][0]["score"]
        )

        await api.post([chunk(2, "walrus walrus", is_last=True)])
        final = await events.next("ranking", final=True)
        assert final == {"event": "ranking", **await api.search("walrus")}
        assert (await events.next())["state"] == "complete"


async def test_a_late_watcher_gets_the_current_ranking_first(api):
    async with api.watch("walrus") as early:
        await api.post([chunk(0, "walrus")])
        await early.next("ranking", ranked(0))
        async with api.watch("walrus") as late:
            assert ids(await late.next()) == [0]


async def test_replacements_and_deletes_update_a_watch(api):
    await api.fill(["walrus"])
    await api.fill(["x", "y", "a walrus too"], "other")
    async with api.watch("walrus") as events:
        await events.next("ranking", ranked(0, 2))
        await api.post([chunk(1, "walrus", is_last=True)], replace=True)
        await api.post([chunk(0, "seal")])
        await events.next("ranking", ranked(1, 2))
        await api.delete()
        await events.next("ranking", ranked(2))
        await api.request("DELETE", "/v1/sessions/s")
        await events.next("ranking", ranked())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"order": "newest", "k": 2}, [3, 2]),
        ({"role": "user"}, [1]),
        ({"meta": {"n": 1}}, [2]),
        ({"under": "a"}, [3]),
    ],
)
async def test_a_watch_takes_the_search_options(api, options, expected):
    async with api.watch("walrus", **options) as events:
        await events.next("ranking")
        for n, fields in enumerate([{}, {"role": "user"}, {"n": 1}, {"parent_id": "a"}]):
            await api.post([chunk(n, "walrus", **fields)])

        assert (await events.next("ranking", ranked(*expected)))["final"] is False


async def test_watchers_of_one_query_share_a_ranker_that_goes_with_the_last(api):
    async with api.watch("walrus"), api.watch("seal"):
        async with api.watch("walrus"):
            assert (await api.metric("watchers"), await api.metric("rankers")) == (3, 2)
        await api.until_metric("watchers", 2)
        assert await api.metric("rankers") == 2
    await api.until_metric("rankers", 0)


async def test_quiet_streams_get_keep_alives_and_are_not_cut(serve):
    api = await serve(server={"heartbeat_s": 0.05, "request_timeout_s": 0.2})
    async with api.http.get(api.url_of("/v1/sessions/s/watch", q="x")) as response:
        beats = 0
        while beats < 10:
            line = await response.content.readline()
            assert line
            beats += line.startswith(b":")
    async with api.http.ws_connect(
        api.url + "/v1/sessions/s/documents/d/ws", autoping=False
    ) as socket:
        assert {(await socket.receive()).type.name for _ in range(10)} == {"PING"}


async def test_a_live_upload_acks_and_ranks_before_its_body_ends(api):
    async with api.open_chunks(live=True, q="walrus", k=1) as upload:
        await upload.send(lines([chunk(0, "a walrus on the ice")]))
        first, second = await upload.events.next(), await upload.events.next()
        ack, ranking = sorted([first, second], key=itemgetter("event"))
        assert (ack["event"], ack["next_chunk_id"]) == ("ack", 1)
        assert ids(ranking) == [0]
        await upload.send(b"nonsense\n" + lines([chunk(1, "walrus")]))
        await upload.events.next("ranking", ranked(1))
        await upload.end()
        *_, last = await upload.events.rest()

    assert (last["event"], last["state"], last["accepted"]) == ("receipt", "open", 2)
    assert last["rejected"][0]["line"] == 2


async def test_a_live_upload_ends_with_the_final_ranking_and_one_receipt(api):
    async with api.open_put(live=True, q="walrus") as upload:
        await upload.send(b"a walrus\n")
        await upload.end()
        events = await upload.events.rest()

    assert [event["event"] for event in events].count("receipt") == 1
    assert (events[-2]["final"], events[-1]["state"]) == (True, "complete")


async def test_a_failure_after_the_status_line_is_an_event(api):
    async with api.open_put("a.json", live=True) as upload:
        await upload.send(b'{"a": ["' + b"walrus " * 500)
        await upload.events.next("ack")
        await upload.end()
        *_, error, receipt = await upload.events.rest()

    assert error["error"]["code"] == "bad_document"
    assert (receipt["state"], receipt["reason"]) == ("partial", "error")


async def test_a_bad_message_leaves_the_websocket_open(serve):
    api = await serve(limits={"max_chunk_bytes": 1000})
    async with api.websocket(q="walrus") as (socket, events):
        for message, code in [
            ("nonsense", "bad_json"),
            ("", "bad_json"),
            (orjson.dumps(chunk(0, "x" * 2000)).decode(), "chunk_too_large"),
        ]:
            await socket.send_str(message)
            assert (await events.next("error"))["error"]["code"] == code
        await socket.send_json(chunk(0, "walrus"))
        await socket.send_json(chunk(0, "other"))
        assert (await events.next("error"))["error"]["code"] == "chunk_conflict"

        await socket.send_json(chunk(1, "end", is_last=True))
        receipt = await events.next("receipt")
        assert (receipt["state"], ids(receipt["ranking"])) == ("complete", [0])


async def test_a_websocket_client_need_not_wait_for_acks(api):
    async with api.websocket() as (socket, _):
        for n in range(500):
            await socket.send_json(chunk(n, "walrus"))

    assert (await api.finish()).ok["chunks"] == 500


async def test_a_watch_learns_that_the_last_unfinished_document_is_gone(api):
    await api.fill(["walrus"])
    await api.post([chunk(0, "seal")], "unfinished")
    async with api.watch("walrus") as events:
        await events.next("ranking", complete=False)
        await api.delete("unfinished")
        await events.next("ranking", complete=True)


async def test_only_a_watch_starts_with_a_final_ranking(api):
    await api.fill(["walrus"], "earlier")
    async with api.watch("walrus") as watch, api.open_chunks(live=True, q="a walrus") as upload:
        assert (await watch.next())["final"] is True
        assert (await upload.events.next("ranking"))["final"] is False


@pytest.mark.parametrize("deleted", ["best", "other"])
async def test_a_delete_gives_a_final_ranking_whether_or_not_the_hits_change(api, deleted):
    await api.fill(["walrus"], "best")
    await api.fill(["a walrus and a seal"], "other")
    async with api.watch("walrus", k=1) as events:
        await events.next("ranking", matches=2)
        await api.delete(deleted)
        expected = {"event": "ranking", **await api.search("walrus", k=1)}
        assert await events.next("ranking", final=True) == expected


async def test_counts_follow_while_the_hits_stay_the_same(api):
    await api.fill(["walrus"], "best")
    async with api.watch("walrus", k=1) as events:
        await events.next("ranking", final=True)
        await api.post([chunk(0, "a walrus and a seal"), chunk(1, "ice")])
        later = await events.next("ranking", passages=3)

    assert (later["matches"], later["final"], later["complete"]) == (2, False, False)


async def test_a_final_ranking_follows_one_that_saw_the_delete_early(api, monkeypatch):
    commit = api.engine.store.commit

    async def return_after_a_round(changes):
        lost = await commit(changes)
        async with api.watch("walrus"):  # a newcomer makes a round due
            await events.next("ranking", matches=0, final=False)
        return lost

    await api.fill(["walrus"])
    async with api.watch("walrus") as events:
        await events.next("ranking", matches=1)
        monkeypatch.setattr(api.engine.store, "commit", return_after_a_round)
        assert (await api.delete()).status == 204

        assert (await events.next("ranking"))["final"] is True
