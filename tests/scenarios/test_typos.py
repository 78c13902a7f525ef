"""`did_you_mean` and `typos=true`, in searches, receipts and watches."""

import pytest

from tests.api_calls import chunk, eventually, ids, numbered
from tests.embedding_model import needs_model

LOG = "connection refused\ndisk full\nconnection reset\nall is well\n"


async def suggestion(api, q, session="s", **params):
    return (await api.search(q, session, **params))["did_you_mean"]


def marked(hit):
    return [hit["snippet"][start:end] for start, end in hit["highlights"]]


async def test_unknown_words_are_replaced_by_real_ones_and_the_rest_stays_as_typed(api):
    await api.fill(
        [
            "The configuration of Kubernetes had a timeout, and a NullPointerException",
            "regulate, regulating and regulation; borderRadius; the patient's well-known café",
            "Ошибка соединения. Καλημέρα κόσμε. مكتبة الجامعة. ירושלים. विद्यालय",
            {"title": "Quarterly summary", "content": "nothing hot here tomorrow"},
        ]
    )
    expected = {
        "configuraton": "configuration",
        "xonfiguration  of   timoeut!": "configuration  of   timeout!",
        "onfiguration timeoutt": "configuration timeout",
        "regulatoin regulatnig": "regulation regulating",
        "kuberentes Kuberentes KUBERENTES": "kubernetes Kubernetes KUBERNETES",
        '+timeuot configuraton "timeuot" zzyzxq': '+timeout configuration "timeuot" zzyzxq',
        "NullPointerExeption": "NullPointerException",
        "tommorow": "tomorrow",
        "timoeuts": "timeout",
        "hosting": None,
        "raduis": "radius",
        "patinet's well-knwon": "patient's well-known",
        "cafw": "café",
        "quartelry": "quarterly",
        "Ошибка соеденения": "Ошибка соединения",
        "καλμηέρα": "καλημέρα",
        "مكبتة": "مكتبة",
        "ירושילם": "ירושלים",
        "विदयालय": "विद्यालय",
        "timeout configurations": None,
        "zzyzxq": None,
    }
    assert {q: await suggestion(api, q) for q in expected} == expected


async def test_numbers_ids_quoted_words_prefixes_and_short_words_are_never_corrected(api):
    await api.fill(["order 12345 a3f9c2 deadbeef user_name /var/cache cat tokenA 東京大学 timeout"])
    typed = ["12346", "a3f9c3", "deadbeee", "user_nmae", "/var/cahce", "ordre-12345", "cta"]
    typed += ['"timeuot"', "timeuot*", "tokenB", "東京大字", "ordre@example.com"]
    assert [await suggestion(api, q, typos=True) for q in typed] == [None] * len(typed)


async def test_contractions_are_left_as_typed(api):
    await api.fill(["it shouldn't, and they couldn't"])
    assert await suggestion(api, "shoudn't wouldn’t") is None


async def test_identifiers_are_corrected_but_not_random_or_lettered_ones(api):
    meant = ["deviceId", "convertToString", "findByName", "parseJSONResponse", "userId"]
    await api.fill([*meant, "xKqPy tokenB qZxRtYbNmK"])
    typed = ["deivceId", "convertToStirng", "findByNmae", "parseJSONRespnose", "usreId"]
    assert [await suggestion(api, q) for q in typed] == meant
    assert await suggestion(api, "xKqPz tokenA qZxRtYbNmJ") is None


async def test_a_word_that_only_shares_a_neighbours_stem_must_be_like_what_was_typed(api):
    await api.fill(["denormalization", "another server", "thanks for the changes"])
    for q in ["enormous", "anything", "several", "thinking", "hang"]:
        assert await suggestion(api, q) is None, q


async def test_a_rare_form_gives_way_to_a_common_one(api):
    rare = "it was called by the main loop after a long wait"
    await api.fill([*(f"call {n}" for n in range(60)), rare, "connected"])
    assert await suggestion(api, "caled conections") == "call connected"


async def test_negated_words_are_never_corrected(api):
    await api.fill(["error host down", "error disk"])
    found = await api.search("eror -post", typos=True)
    assert (found["did_you_mean"], found["matches"]) == ("error -post", 2)
    assert await suggestion(api, "error -post") is None
    assert await suggestion(api, "post -post") is None
    assert await suggestion(api, "-post") == "-host"  # alone, it is searched for
    expected = {
        "error NOT post": None,
        "error -post": None,
        "NOT post": None,
        "eror AND NOT(dusk OR Post)": "error AND NOT(dusk OR Post)",
        "post OR (disk NOT post)": None,
        "NOT (dusk NOT post)": "NOT (dusk NOT host)",
        "NOT -post": "NOT -host",
    }
    assert {q: await suggestion(api, q, syntax="boolean") for q in expected} == expected


async def test_the_commoner_word_is_suggested(api):
    await api.fill(["batter", "butter", "more butter"])
    await api.fill(["batter", "butter", "more batter", "yet more batter"], session="other")
    assert await suggestion(api, "botter") == "butter"
    assert await suggestion(api, "botter", "other") == "batter"
    both = await api.request("POST", "/v1/search", json={"sessions": ["s", "other"], "q": "botter"})
    assert both.ok["did_you_mean"] == "batter"


async def test_only_current_passages_of_the_sessions_searched_count(api):
    await api.fill(["password", "bitter"] * 3, session="other")
    await api.fill(["butter"])
    await api.fill(["walrus batter"] * 3, "replaced")
    await api.fill(["narwhal better"] * 3, "deleted")
    assert await suggestion(api, "walrsu narwahl pasword") == "walrus narwhal pasword"

    await api.fill(["seal"], "replaced", replace=True)
    await api.delete("deleted")
    assert (await api.post([chunk(0, "penguin bitter"), chunk(1, "bitter")], replace=True)).ok
    assert await suggestion(api, "walrsu narwahl pasword pengiun") is None
    assert await suggestion(api, "botter") == "butter"

    await api.post([chunk(2, "", is_last=True)])
    assert await suggestion(api, "pengiun botter") == "penguin bitter"


async def test_a_word_counts_as_soon_as_it_arrives_and_after_it_is_indexed(api):
    async def is_indexed():
        return not (await api.request("GET", "/v1/sessions/s")).ok["unindexed"]

    await api.post([chunk(0, "walrus")])
    assert await suggestion(api, "walrsu narwahl") == "walrus narwahl"
    await api.post([chunk(1, "narwhal", is_last=True)])
    assert await suggestion(api, "walrsu narwahl") == "walrus narwhal"
    await api.fill(["penguin"], "more")
    await eventually(is_indexed)
    assert await suggestion(api, "walrsu narwahl pengiun") == "walrus narwhal penguin"


async def test_a_word_of_a_title_is_known_even_if_titles_are_not_searched(api):
    await api.fill([{"title": "batter", "content": "butter"}])
    assert await suggestion(api, "batter", title_weight=0) is None


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"by": "line"},
        {"by": "line", "order": "newest", "context_lines": 1},
        {"by": "pattern"},
        {"expand": True},
        {"document": "app.log", "order": "oldest"},
        {"syntax": "boolean"},
    ],
)
async def test_typos_answers_as_a_search_for_the_suggestion_does(api, options):
    await api.store(LOG, "app.log")
    await api.store("another connection", "other.log")
    plain = await api.search("conection", **options)
    assert (plain["did_you_mean"], plain["hits"]) == ("connection", [])

    meant = await api.search("connection", **options)
    found = await api.search("conection", typos=True, **options)
    assert found == meant | {"query": "conection", "did_you_mean": "connection"}
    assert "connection" in marked(found["hits"][0])
    assert await api.search("connection", typos=True, **options) == meant


async def test_a_blend_and_a_receipt_are_corrected(api):
    receipt = await api.fill(["a walrus", "a seal"], q="walrsu", typos=True)
    assert (receipt["ranking"]["did_you_mean"], ids(receipt["ranking"])) == ("walrus", [0])
    assert ids(await api.search("walrsu", typos=True, blend=True)) == [0]


@needs_model
async def test_rerank_reads_the_corrected_query(api):
    await api.fill(["invoice and payment", "a puppy", "walrus money", "a walrus", "a seal"])
    meant = await api.search("walrus puppy", rerank=True)
    found = await api.search("walrsu pupyp", rerank=True, typos=True)
    assert found == meant | {"query": "walrsu pupyp", "did_you_mean": "walrus puppy"}
    assert found["hits"] and found["hits"] != (await api.search("walrus puppy"))["hits"]


async def test_boolean_operators_stay_and_no_word_becomes_one(api):
    await api.fill(["walrus seal", "walrus", "narwhal, not a band"])
    found = await api.search("(walrsu OR narwahl) AND NOT seal", syntax="boolean", typos=True)
    assert found["did_you_mean"] == "(walrus OR narwhal) AND NOT seal"
    assert sorted(ids(found)) == [1, 2]
    assert await suggestion(api, "walrus NOTT seal", syntax="boolean") == "walrus not seal"


@pytest.mark.parametrize("by", ["passage", "line", "pattern"])
async def test_later_pages_keep_the_first_ones_correction(api, by):
    await api.fill(["walrus", "a walrus swims", "no walrus ever flew far", "seal"])
    meant = await api.all_hits("the walrus", by=by, k=1)
    assert await api.all_hits("the walrsu", by=by, k=1, typos=True) == meant

    first = await api.search("the walrsu", by=by, k=1, typos=True)
    await api.fill(["walrsu"], "late")
    second = await api.search("the walrsu", by=by, k=1, typos=True, cursor=first["next_cursor"])
    assert (second["did_you_mean"], marked(second["hits"][0])) == ("the walrus", ["walrus"])


@pytest.mark.parametrize("by", ["passage", "line", "pattern"])
async def test_later_pages_get_no_correction_that_the_first_one_lacked(api, by):
    await api.fill(["seal", "a seal swims", "no seal ever flew far"])
    first = await api.search("seal walrsu", by=by, k=1, typos=True)
    await api.fill(["walrus"], "late")
    later = {"by": by, "cursor": first["next_cursor"]}
    second = await api.search("seal walrsu", typos=True, **later)
    assert second == await api.search("seal walrsu", **later) | {"did_you_mean": None}
    assert second["matches"] == 3
    async with api.watch("seal walrsu", typos=True, **later) as events:
        event = await events.next("ranking")
        assert (event["did_you_mean"], event["matches"]) == (None, 3)


async def test_a_cursor_has_each_replacement_once(api):
    await api.fill(["database", "a database"])
    q = 'databse Databse,DATABSE "databse" ' * 100
    first = await api.search(q, k=1, typos=True)
    assert first["did_you_mean"] == 'database Database,DATABASE "databse" ' * 100
    q = q.replace('"', "")
    first = await api.search(q, k=1, typos=True)
    assert len(first["next_cursor"]) < 40
    second = await api.search(q, k=1, typos=True, cursor=first["next_cursor"])
    assert second["did_you_mean"] == first["did_you_mean"]
    assert sorted(ids(first) + ids(second)) == [0, 1]


async def test_a_damaged_cursor_is_refused(api):
    await api.fill(["walrus", "walrus"])
    cursor = (await api.search("a walrsu", k=1, typos=True))["next_cursor"]
    for params in [
        {"q": "a walrsu", "cursor": cursor},
        {"q": "walrsu", "cursor": cursor, "typos": True},
        {"q": "a seal", "cursor": cursor, "typos": True},
        {"q": "a walrsu", "cursor": cursor, "typos": True, "syntax": "boolean"},
        {"q": "a walrsu", "cursor": cursor[:5] + cursor[9:], "typos": True},
        {"q": "a walrsu", "cursor": "c", "typos": True},
    ]:
        reply = await api.request("GET", "/v1/sessions/s/search", **params)
        assert reply.error == (400, "bad_cursor")


async def test_typos_without_a_query_gets_a_note(api):
    await api.fill(["walrus"])
    notes = (await api.search(order="newest", typos=True))["notes"]
    assert [note["code"] for note in notes] == ["option_unused"]


async def test_a_query_with_no_unknown_word_is_ranked_once_and_asks_nothing_else(api, monkeypatch):
    await api.fill(["a walrus on Wi-Fi"])
    store, asked = api.engine.searches._store, []
    for name in ("rank", "term_frequencies"):
        real = getattr(store, name)
        monkeypatch.setattr(store, name, lambda *a, f=real, n=name: asked.append(n) or f(*a))
    assert ids(await api.search("the walruses wi-fi 404", typos=True, by="passage")) == [0]
    assert asked == ["rank"]


async def test_a_watchs_suggestion_follows_the_session(api):
    async with api.watch("walrsu") as events:
        await events.next("ranking", did_you_mean=None)
        await api.post([chunk(0, "a walrus")])
        assert (await events.next("ranking", did_you_mean="walrus"))["hits"] == []
        await api.post([chunk(0, "walrsu")], "typed")
        assert len((await events.next("ranking", did_you_mean=None))["hits"]) == 1
        await api.delete("typed")
        await events.next("ranking", did_you_mean="walrus")
        await api.delete()
        await events.next("ranking", did_you_mean=None)


@pytest.mark.one_store  # on a cluster, a look for other servers' commits may come between
async def test_a_watch_asks_for_no_new_suggestion_when_other_words_arrive(api, monkeypatch):
    await api.post([chunk(0, "seal")])
    async with api.watch("seal wifi", by="passage") as events:
        await events.next("ranking")
        await api.post([chunk(1, "seal wife")])
        await events.next("ranking", did_you_mean="seal wife", matches=2)
        await api.post([chunk(2, "seal")])
        await events.next("ranking", matches=3)
        with monkeypatch.context() as patched:
            patched.setattr(api.engine.searches._store, "term_frequencies", None)
            await api.post([chunk(3, "seal")])
            assert (await events.next())["did_you_mean"] == "seal wife"
        await api.post([chunk(4, "Wi-Fi")])
        await events.next("ranking", did_you_mean=None)


@pytest.mark.parametrize("by", ["passage", "line"])
async def test_a_watch_with_typos_is_corrected_until_the_typed_word_arrives(api, by):
    async with api.watch("botter", typos=True, by=by) as events:
        await events.next("ranking", did_you_mean=None)
        await api.post([chunk(0, "butter")])
        assert ids(await events.next("ranking", did_you_mean="butter")) == [0]
        await api.post([chunk(1, "batter"), chunk(2, "batter")])
        assert ids(await events.next("ranking", did_you_mean="batter")) == [1, 2]
        await api.post([chunk(3, "botter", is_last=True)])
        final = await events.next("ranking", final=True)
        assert final == {"event": "ranking", **await api.search("botter", by=by)}
        assert (ids(final), final["did_you_mean"]) == ([3], None)


async def test_following_lines_misses_none_when_the_correction_changes(api):
    async def new_lines(count):
        lines = []
        while len(lines) < count:
            event = await events.next("ranking")
            lines += [hit["snippet"] for hit in event["hits"][: event["new_hits"]]][::-1]
        return lines

    meant, typed = ([f"{word} {n}" for n in range(5)] for word in ("butter", "botter"))
    async with api.watch("botter", typos=True, by="line", order="newest", k=2) as events:
        await events.next("ranking")
        await api.post(numbered(meant), "meant")
        assert await new_lines(5) == meant
        await api.post(numbered(typed), "typed")
        assert await new_lines(5) == typed
        await events.next("ranking", final=True, did_you_mean=None, matches=5)
        await api.delete("typed")
        back = await events.next("ranking", final=True, did_you_mean="butter", matches=5)
        assert (ids(back), back["new_hits"]) == ([4, 3], 0)
