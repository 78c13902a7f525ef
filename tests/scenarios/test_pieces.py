"""A file in pieces gives the passages of one PUT."""

import asyncio
import base64
import json
import random
from itertools import pairwise

import pytest

from tests.api_calls import PATIENCE_S, Api, chunk, eventually
from tests.designs import RandomLayers, file_of, node
from tests.process import ServerProcess

WORDS = ["walrus", "café", "数据库", "😀😀", 'a "quote"', "back\\slash"]


def samples(dice):
    texts = [" ".join(dice.choices(WORDS, k=dice.randint(1, 30))) for _ in range(150)]
    layers = RandomLayers(dice)
    frames = [node(f"9:{n}", text, "FRAME", layers.layer()) for n, text in enumerate(texts[:30])]
    return {
        "text": "\ufeff" + "\r\n".join(texts),
        "markdown": "".join(f"## {text[:9]}\n\n{text}\n\n" for text in texts),
        "json": json.dumps({"rows": [{"text": text} for text in texts]}, ensure_ascii=False),
        "jsonl": "\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts),
        "csv": "n,text\n" + "".join(f"{n},x {text}\n" for n, text in enumerate(texts)),
        "html": "".join(f"<h2>{text[:9]}</h2><p>{text}</p>\n" for text in texts),
        "figma": json.dumps(file_of(*frames), ensure_ascii=False),
        "xml": "<a>" + "".join(f"<b>{text}</b>\n" for text in texts) + "</a>",
        "subtitles": "".join(
            f"{n}\n00:00:01,000 --> 00:00:02,000\n{t}\n\n" for n, t in enumerate(texts)
        ),
        "eml": "Subject: Walrus\n\n" + "\n".join(texts),
    }


def cut(text, dice, *, as_bytes, count=12):
    """As JavaScript cuts a string, by UTF-16 code units, or as bytes. One cut halves an emoji."""
    data, step = (text.encode(), 1) if as_bytes else (text.encode("utf-16-le"), 2)
    in_emoji = data.index("😀".encode() if as_bytes else "😀".encode("utf-16-le")) + 2
    cuts = sorted([in_emoji, *dice.choices(range(0, len(data), step), k=count)])
    pieces = [data[start:end] for start, end in pairwise([0, *cuts, len(data)])]
    if as_bytes:
        contents = [{"content_base64": base64.b64encode(each).decode()} for each in pieces]
    else:
        contents = [{"content": each.decode("utf-16-le", "surrogatepass")} for each in pieces]
    return [
        {"chunk_id": n, **each, "is_last": n == len(pieces) - 1} for n, each in enumerate(contents)
    ]


def body(pieces):
    return "".join(json.dumps(each) + "\n" for each in pieces).encode()


async def stored(api, document, session):
    hits = (await api.search(None, session, document=document, order="newest", k=1000))["hits"]
    receipt = (await api.get(document, session)).ok
    return {
        "receipt": [receipt[key] for key in ("state", "passages", "bytes")],
        "passages": [
            (hit["passage_id"].partition(".")[2], hit["title"], hit["snippet"], hit["location"])
            for hit in hits
        ],
        "text": await api.parts(document, session, max_chars=10**6),
    }


@pytest.mark.parametrize("seed", range(2))
async def test_any_cuts_order_and_repeats_with_a_kill_give_the_passages_of_a_put(
    db, tmp_path, http, seed
):
    dice = random.Random(seed)
    texts = {(f, kind): text for kind in ("text", "bytes") for f, text in samples(dice).items()}
    server = ServerProcess(tmp_path, db=db).start()
    try:
        api, unsent = Api(server.url, http), {}
        for (format, kind), text in texts.items():
            pieces, name = cut(text, dice, as_bytes=kind == "bytes"), f"{format}-{kind}"
            start = dice.randrange(2, len(pieces))
            early = pieces[:start] + dice.sample(pieces, 4)
            dice.shuffle(early)
            assert (await api.post(body(early), name, format=format)).status == 200
            unsent[name] = [each for each in pieces if each not in early]
            unsent[name] += dice.sample(pieces, 2)
        server.kill()
        server.port = 0  # or the client would try its dead connection
        api.url = server.start().url

        for (format, kind), text in texts.items():
            late = unsent[name := f"{format}-{kind}"]
            dice.shuffle(late)
            for some in (late[::2], late[1::2]):
                assert (await api.post(body(some), name)).status == 200
            await api.put(text, name, "whole", format=format)
            assert await stored(api, name, "s") == await stored(api, name, "whole")
        assert await api.problems() == []
    finally:
        server.kill()


async def test_a_file_whose_last_piece_was_stored_is_finished_after_a_restart(serving):
    text = samples(random.Random(0))["markdown"]
    async with serving(stream={"idle_timeout_s": 0.2}) as api:
        assemblies, stuck = api.engine.assemblies, StuckScheduler()
        assemblies._shared = assemblies._shared._replace(scheduler=stuck)
        async with api.open_chunks("a.md", format="auto") as upload:
            await upload.send(body([chunk(0, text, is_last=True)]))
            await asyncio.wait_for(stuck.is_waiting.wait(), PATIENCE_S)
            receipt = (await api.get("a.md")).ok
        assert (receipt["state"], receipt["next_chunk_id"]) == ("open", 1)

    async with serving(stream={"idle_timeout_s": 0.2}) as api:
        await api.until("a.md", state="complete")
        assert await api.parts("a.md", max_chars=10**6) == [text.rstrip()]


class StuckScheduler:
    def __init__(self):
        self.is_waiting = asyncio.Event()

    async def wait_to_parse(self, size_bytes):
        self.is_waiting.set()
        await asyncio.Event().wait()


async def test_an_ack_means_that_the_unbroken_start_is_searchable(api):
    rows = [node(f"2:{n}", f"Row {n}", "TEXT", characters=f"item{n}x") for n in range(900)]
    text = json.dumps(file_of(node("1:1", "Cart", "FRAME", node("1:2", "List", "FRAME", *rows))))
    async with api.websocket("a.json", format="auto", q="item1x") as (socket, events):
        await socket.send_json(chunk(1, text[30_000:60_000]))
        assert (await events.next("ack"))["passages"] == 0

        await socket.send_json(chunk(0, text[:30_000]))
        await events.next("ack", next_chunk_id=2)
        ranking = await api.search("item400x", under="0:1")
        assert [hit["location"]["node_id"] for hit in ranking["hits"]] == ["2:400"]
        assert not ranking["complete"]

        await socket.send_json(chunk(2, text[60_000:], is_last=True))
        receipt = await events.next("receipt", state="complete")
    assert (receipt["reason"], receipt["bytes"]) == ("is_last", len(text))
    assert receipt["ranking"]["hits"][0]["title"] == "Row 1"


async def test_a_replacement_is_staged_times_out_and_is_finished(serve):
    api = await serve(stream={"idle_timeout_s": 0.1})
    await api.put("old walrus", "a.txt")
    await api.post([chunk(0, "new wal")], "a.txt", format="auto", replace=True)

    async def has_timed_out():
        return (await api.get("a.txt")).ok["pending"]["reason"] == "timeout"

    await eventually(has_timed_out)
    await api.post([chunk(1, "rus")], "a.txt")
    assert await api.snippets("walrus") == ["old walrus"]

    receipt = (await api.finish("a.txt", q="walrus")).ok
    assert (receipt["state"], receipt["reason"]) == ("complete", "finish")
    assert [hit["snippet"] for hit in receipt["ranking"]["hits"]] == ["new walrus"]


@pytest.mark.parametrize("format", ["text", "jsonl"])
async def test_lines_that_wait_for_more_are_found_and_still_end_as_in_a_put(api, format):
    texts = ["first needle\nunfini", "shed\n", "a filler line\n" * 900 + "second needle\n", "end"]
    async with api.watch("needle unfinished") as events:
        for number, (text, matches) in enumerate(zip(texts, (1, 1, 2), strict=False)):
            await api.post([chunk(number, text)], format=format)
            word = text.split()[-2] if number != 1 else "unfinished"
            await events.next(
                "ranking",
                lambda event, word=word: any(word in hit["snippet"] for hit in event["hits"]),
                matches=matches,
            )
    assert "".join(await api.parts()) == "".join(texts[:3]).rstrip()
    assert await api.problems() == []

    await api.post([chunk(3, texts[3], is_last=True)])

    await api.put("".join(texts), session="whole", format=format)
    assert await stored(api, "doc", "s") == await stored(api, "doc", "whole")
    assert await api.problems() == []


async def test_a_retry_after_only_bad_pieces_cannot_forget_its_format(api):
    generation = (await api.post([{"chunk_id": 0}], format="json")).body["generation"]

    assert (await api.post([chunk(0, "[")], generation=generation)).error == (400, "bad_parameter")
    assert (await api.post([chunk(0, "[")], generation=generation, format="json")).ok["chunks"] == 1


async def test_bytes_are_read_in_their_encoding(api):
    packed = [base64.b64encode(each).decode() for each in (b"\xca\xfd\xbe", b"\xdd")]
    pieces = [{"chunk_id": n, "content_base64": each} for n, each in enumerate(packed)]

    await api.post(pieces[:1], format="text", encoding="gbk")
    refused = await api.post([chunk(1, "text")])
    await api.post([pieces[1], {"chunk_id": 2, "is_last": True}])

    assert "read as gbk" in refused.body["error"]["message"]
    assert await api.parts() == ["数据"]


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        (chunk(1, "a", meta={"n": 1}), "cannot have 'meta'"),
        (chunk(1, "a", content_base64="YQ=="), "both"),
        ({"chunk_id": 1}, "neither"),
        ({"chunk_id": 1, "content_base64": "YQ"}, "not base64"),
        (chunk("1", "a"), "a string"),
        (chunk(0, "other"), "other data"),
        (chunk(1, "a" * 999), "over 500 bytes"),
        (chunk(1, "a" * 400), "Unfinished files in pieces may take 300 bytes"),
    ],
)
async def test_a_bad_piece_is_refused_and_the_upload_can_go_on(serve, piece, cause):
    api = await serve(limits={"max_chunk_bytes": 500, "max_spool_bytes": 300})
    await api.put("old")
    await api.post([chunk(0, "ne")], format="text", replace=True)

    assert cause in (await api.post([piece])).body["error"]["message"]
    assert await api.parts() == ["old"]
    assert (await api.post([chunk(1, "w", is_last=True)])).ok["state"] == "complete"
    assert await api.parts() == ["new"]


async def test_the_spool_has_room_again_once_a_file_is_complete_or_deleted(serve):
    api = await serve(limits={"max_spool_bytes": 10})
    await api.post([chunk(0, "12345678")], "a", format="text")
    assert (await api.post([chunk(0, "123")], "b", format="text")).error == (507, "spool_full")

    assert (await api.post([chunk(0, "87654321")], "a", format="text", replace=True)).ok["chunks"]
    await api.finish("a")
    assert (await api.post([chunk(0, "12345678")], "b", format="text")).status == 200
    await api.delete("b")

    assert (await api.post([chunk(0, "12345678")], "c", format="text")).ok["chunks"] == 1


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ({"format": "json"}, {"format": "text"}),
        ({"format": "json"}, {"encoding": "gbk"}),
        ({"format": "json"}, {"errors": "replace"}),
        ({}, {"format": "auto"}),
    ],
)
async def test_the_first_request_settles_how_the_file_is_read(api, first, later):
    await api.post([chunk(0, "[1")], **first)

    assert (await api.post([chunk(1, "]")], **later)).error == (409, "format_mismatch")
    assert (await api.get()).ok["chunks"] == 1


async def test_options_that_cannot_apply_are_refused(api):
    assert (await api.post([chunk(0, "a")], encoding="gbk")).error == (400, "bad_parameter")
    assert (await api.post([chunk(0, "a")], format="text", mode="narrow")).error[1] == "bad_mode"
    assert (await api.put("a", offset=3)).error == (400, "bad_parameter")
    assert (await api.get()).status == 404


async def test_a_fault_in_the_file_is_reported_to_every_request_and_the_old_text_stays(api):
    await api.put('{"a": "old"}', "a.json")
    pieces = [chunk(0, '{"a": "new",\n'), chunk(1, "oops}", is_last=True)]

    replies = [await api.post(pieces, "a.json", format="auto", replace=True)]
    replies += [await api.post(pieces, "a.json"), await api.finish("a.json")]

    assert {reply.error for reply in replies} == {(422, "bad_document")}
    assert "Line 2 has 'oops'" in replies[1].body["error"]["message"]
    pending = (await api.get("a.json")).ok["pending"]
    assert (pending["state"], pending["reason"]) == ("partial", "error")
    assert await api.parts("a.json") == ["/a: old"]


@pytest.mark.parametrize("start", ['{"a": "walrus é"}\n' * 3, '{"a": "walrus"}', ""])
@pytest.mark.parametrize("name", ["a.log", "a.jsonl"])
async def test_a_file_that_came_in_pieces_takes_appends_like_any_other(api, name, start):
    await api.store(start, name, "put")
    await api.post([chunk(0, start[:9])], name, format="auto")
    assert (await api.put("early\n", name, append=True)).error == (409, "kind_mismatch")
    await api.post([chunk(1, start[9:], is_last=True)], name)

    for session in ("put", "s"):
        await api.store('{"a": "walrus"}\n', name, session, append=True, offset=len(start.encode()))

    expected, found = [await api.all_hits("walrus", each, by="line") for each in ("put", "s")]
    assert [hit["location"] for hit in found] == [hit["location"] for hit in expected]
    assert await api.parts(name) == await api.parts(name, "put")
    assert await api.problems() == []
