"""Watches: changing queries, slow readers, limits and lost connections."""

from functools import partial

from tests.javascript.running import run_in_node
from tests.javascript.scripts import OUTAGES, assert_outages_were_told


async def test_a_watch_tells_of_outages_and_outlasts_them(node_22, process):
    hooks = {"kill": process.kill, "start": process.start}
    assert_outages_were_told(await run_in_node(OUTAGES, url=process.url, **hooks))


async def test_a_connection_that_falls_silent_is_replaced_and_an_idle_one_is_not(js, relay):
    names, sockets = await js(
        """
        hurry();
        const sockets = recordSockets();
        const next = reader(client.watch("disk"));
        await next();
        await eventually(() => sockets[0].received.filter((e) => e.event === "pong").length > 2);
        await deafen();
        await next((event) => event.hits);
        client.close();
        return [next.seen.map((event) => event.event), sockets.length];
        """,
        url=relay.url,
        deafen=relay.deafen,
    )
    assert (names, sockets) == (["ranking", "disconnected", "reconnected", "ranking"], 2)


async def test_the_watches_of_a_session_share_a_socket_which_ends_with_the_last(js, api):
    await api.fill(["disk", "memory"], session="default")
    found, opened = await js(
        """
        const sockets = recordSockets();
        const cancelling = new AbortController();
        const { signal } = cancelling;
        const watches = [client.watch("disk", { signal }), client.watch("memory")];
        const nexts = watches.map(reader);
        const found = [await nexts[0](), await nexts[1]()].map(({ hits }) => hits[0].snippet);
        cancelling.abort();
        found.push(await nexts[0]());
        await watchers(1);
        watches[1].change("disk");
        for await (const _ of watches[1]) break;
        await eventually(() => sockets[0].readyState === WebSocket.CLOSED);
        for await (const { hits } of client.watch("disk")) {
          return [[...found, hits.length], sockets.length];
        }
        """,
        watchers=partial(api.until_metric, "watchers"),
    )
    assert (found, opened) == (["disk", "memory", None, 1], 2)


async def test_no_ranking_of_an_earlier_query_follows_a_change(js):
    asked, answered = await js("""
        let isWriting = true;
        async function* source() {
          for (let n = 0; isWriting; n++) {
            yield `w${n % 7} `.repeat(1 + (n % 50));
            await new Promise((resolve) => setTimeout(resolve, 1));
          }
        }
        const upload = client.upload(source());
        const watch = client.watch("w0");
        const next = reader(watch);
        const [asked, answered] = [[], []];
        for (let n = 1; n <= 30; n++) {
          watch.change("skipped");
          await new Promise((resolve) => setTimeout(resolve, n % 3 ? 0 : 60));
          watch.change(`w${n % 7}`, { k: 3 });
          const { query, first } = await next((event) => event.hits);
          asked.push([`w${n % 7}`, true]);
          answered.push([query, first]);
        }
        isWriting = false;
        watch.close();
        await upload;
        return [asked, answered];
    """)
    assert answered == asked


async def test_a_refused_first_query_throws_and_a_refused_change_is_an_event(js, api):
    await api.fill(["disk"], session="default")
    thrown, events = await js("""
        const thrown = await failure(reader(client.watch("disk", { k: 0 }))());
        const watch = client.watch("disk");
        const next = reader(watch);
        await next();
        watch.change("disk", { where: "nonsense" });
        await next();
        await client.upload(["disk too"]);
        await next((event) => event.event === "receipt");
        watch.change("too");
        await next();
        watch.close();
        return [thrown, next.seen.map((each) => each.error?.status ?? each.query ?? each.event)];
    """)
    assert (thrown["status"], thrown["code"]) == (400, "bad_parameter")
    assert events == ["disk", 400, "receipt", "too"]


async def test_changes_past_the_rate_of_commands_arrive_all_the_same(js, api):
    refused, event = await js(
        """
        const sockets = recordSockets();
        const [watch, other] = [client.watch("a"), client.watch("b")];
        const next = reader(watch);
        await next();
        for (let n = 1; n <= 1500; n++) watch.change(`q${n}`);
        other.close();
        const event = await next();
        await watchers(1);
        watch.close();
        return [sockets[0].received.some((e) => e.error?.code === "too_many_commands"), event];
        """,
        watchers=partial(api.until_metric, "watchers"),
    )
    assert (refused, event["query"]) == (True, "q1500")


async def test_one_watch_too_many_fails_alone(js):
    outcomes = await js("""
        const firsts = Array.from({ length: 33 }, () => reader(client.watch("a"))());
        const outcomes = await Promise.allSettled(firsts);
        client.close();
        return outcomes.map(({ value, reason }) => value?.event ?? reason.code);
    """)
    assert outcomes == ["ranking"] * 32 + ["too_many_watches"]


async def test_a_watch_that_a_busy_server_turns_away_starts_when_there_is_room(node_22, serve):
    api = await serve(limits={"max_watchers": 1})
    script = """
        const [first, second] = [client.watch("a"), client.watch("b")];
        const next = reader(second);
        const { error } = await next();
        first.close();
        const { query } = await next((event) => event.hits);
        second.close();
        return [error.status, query];
    """
    assert await run_in_node(script, url=api.url) == [429, "b"]


async def test_a_search_that_times_out_is_told_once_and_does_not_end_the_watch(node_22, serve):
    api = await serve(limits={"scan_timeout_s": 1e-9})
    await api.store("disk full\n" * 1000, "a.log", "default")
    script = """
        const sockets = recordSockets();
        const watch = client.watch("disk full", { by: "pattern" });
        const next = reader(watch);
        const { error } = await next();
        await new Promise((resolve) => setTimeout(resolve, 1000));
        const commands = sockets[0].sent.length;
        watch.change("disk");
        const { query } = await next((event) => event.hits);
        watch.close();
        return [error.code, commands, query];
    """
    assert await run_in_node(script, url=api.url) == ["search_timeout", 1, "disk"]


UNREAD = """
    const sockets = recordSockets();
    const watch = client.watch("entry", options);
    const next = reader(watch);
    await next();
    for (const [document, count] of Object.entries(logs)) {
      await client.upload(log(count), { document });
    }
    const last = Object.keys(logs).at(-1);
    await eventually(() => sockets[0].received.some((event) => event.document === last));
    await next((event) => event.document === last);
    watch.close();
    return next.seen.slice(1);
"""
FOLLOW = {"by": "line", "order": "newest", "k": 500}


async def test_a_slow_reader_gets_the_newest_ranking_and_the_newest_receipts(js):
    ranking, *receipts = await js(UNREAD, options={}, logs={f"{n}.log": 1 for n in range(140)})
    assert (ranking["matches"], ranking["first"]) == (140, False)
    assert [each["document"] for each in receipts] == [f"{n}.log" for n in range(13, 140)]


async def test_a_slow_follower_loses_no_line(js):
    ranking, _ = await js(UNREAD, options=FOLLOW, logs={"a.log": 3000})
    new = ranking["hits"][: ranking["new_hits"]]
    assert [hit["location"]["line"] for hit in new] == list(range(3000, 0, -1))
    assert ranking["missed_hits"] == 0


async def test_a_follower_that_is_too_far_behind_is_told_how_many_it_missed(js):
    ranking, _ = await js(UNREAD, options=FOLLOW, logs={"a.log": 11_234})
    assert [hit["location"]["line"] for hit in ranking["hits"]] == list(range(11_234, 1234, -1))
    assert (ranking["new_hits"], ranking["missed_hits"]) == (10_000, 1234)
