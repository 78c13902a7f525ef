"""The commands by line and by pattern."""

import asyncio
import re
from contextlib import asynccontextmanager

import orjson
import pytest
from aiohttp import web
from yarl import URL

from tests.api_calls import PATIENCE_S
from tests.cli.test_commands import HOSTILE, on_terminal
from tests.cli.test_line_layout import as_grep


def log_line(n):
    what = f"ERROR disk {n} is full" if n % 3 == 0 else f"INFO request {n} served"
    return f"2024-05-01T10:{n // 60:02}:{n % 60:02}Z {what}"


def log_of(numbers):
    return "".join(f"{log_line(n)}\n" for n in numbers)


def rows_for(numbers, name="a.log"):
    return [f"{name}:{n}:{log_line(n)}" for n in numbers]


LOG = log_of(range(1, 91))
ERRORS = range(3, 91, 3)
RECORDS = "".join(f'{{"status": {status}, "path": "/{status}"}}\n' for status in (200, 503, 1000))


@pytest.fixture(params=["search", "sift", "push"])
def ask(request, cli, api):
    """`await ask(text, query, *flags)`, by each command that prints a ranking."""

    async def ask(text, query, *flags, name="a.log"):
        cli.write(name, text)
        words = [query] if query else []
        if request.param == "sift":
            return await cli("sift", name, *words, *flags)
        if request.param == "search":
            await api.put(text, name, "default")
            return await cli("search", *words, *flags)
        result = await cli("push", name, *(["-q", query] if query else []), *flags)
        return result._replace(out=result.out.partition("\n\n")[2])

    return ask


async def test_a_log_is_printed_as_grep_does_and_a_cut_is_told(ask):
    cut = await ask(LOG, "error")
    assert cut.ok.splitlines() == rows_for(ERRORS[:10])
    assert "10 of 30 matches" in cut.err and "--all" in cut.err
    whole = await ask(LOG, "error", "--all", "-k", "7")
    assert (whole.ok.splitlines(), whole.err) == (rows_for(ERRORS), "")


async def test_context_is_merged_across_pages(ask):
    texts = ["match" if n in (2, 3, 6, 20) else f"other {n}" for n in range(1, 22)]
    result = await ask("\n".join(texts), "match", "-C2", "--all", "-k1", name="a.log")
    assert result.ok.replace("a.log", "a") == as_grep(texts, (2, 3, 6, 20), 2) + "\n"


async def test_a_patterns_id_leads_to_its_lines(ask):
    patterns = await ask(LOG, None, "--by", "pattern")
    assert re.findall(r"^(\d+)  .*(served|full)$", patterns.ok, re.M) == [
        ("60", "served"),
        ("30", "full"),
    ]
    assert "first a.log:3 2024-05-01T10:00:03Z  last a.log:90 2024-05-01T10:01:30Z" in patterns.out
    assert "--pattern-id" in patterns.err
    pattern_id = re.findall(r" id (\S+)", patterns.out)[1]
    lines = await ask(LOG, None, "--pattern-id", pattern_id, "--all")
    assert lines.ok.splitlines() == rows_for(ERRORS)


async def test_times_narrow_the_lines_and_a_histogram_counts_them(ask):
    times = ("--since", "2024-05-01T10:00:06Z", "--until", "2024-05-01T10:00:12Z")
    rows, _, bars = (await ask(LOG, "error", *times, "--histogram")).ok.partition("\n\n")
    assert rows.splitlines() == rows_for([6, 9])
    assert sum(int(bar.split()[1]) for bar in bars.splitlines()) == 2


async def test_fields_filter_and_order(ask):
    flags = ("--where", "status>=500", "--order", "-meta.status")
    rows = (await ask(RECORDS, None, *flags, name="a.jsonl")).ok.splitlines()
    assert [row.split(":")[1] for row in rows] == ["3", "2"]


async def test_json_stays_by_passage_and_all_gives_a_ranking_a_line(cli, api):
    await api.put(LOG, "a.log", "default")
    assert "by" not in (await cli("search", "error", "--json")).json
    pages = (await cli("search", "error", "--json", "--by", "line", "--all", "-k", "20")).ok
    assert [len(orjson.loads(page)["hits"]) for page in pages.splitlines()] == [20, 10]
    assert "--by line" in (await cli("search", "error", "--json", "-C", "1")).error


@pytest.mark.parametrize("flags", [["--where", "status"], ["--since", "noon"], ["-C", "101"]])
@pytest.mark.parametrize("command", ["sift", "push"])
async def test_a_bad_option_is_refused_before_the_input_is_read(cli, command, flags):
    process = await cli.start(command, "-", *flags)  # its input never ends
    async with asyncio.timeout(PATIENCE_S):
        assert await process.wait() == 1
    assert (
        flags[0].lstrip("-").replace("C", "context-lines") in (await process.stderr.read()).decode()
    )


async def test_control_characters_are_harmless_by_line_and_by_pattern(shell):
    shell.write("\x1b[2J.log", f"{HOSTILE} 1\n{HOSTILE} 2\n{HOSTILE.replace('disk', 'a b')}\n")
    for flags in (["-C", "1"], ["--by", "pattern"]):
        out = (await shell("sift", "\x1b[2J.log", "disk", "--format", "text", *flags)).ok
        assert "␛[2J.log" in out and not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", out)


async def read_rows(process, count):
    async with asyncio.timeout(PATIENCE_S):
        return [(await process.stdout.readline()).decode().rstrip("\n") for _ in range(count)]


async def test_a_watch_newest_first_prints_each_new_line_once(cli, api):
    await api.put(LOG, "a.log", "default")
    process = await cli.start("watch", "error", "--order", "newest")
    assert await read_rows(process, 10) == rows_for(ERRORS[-10:])
    await api.put(log_of(range(91, 1801)), "a.log", "default", append=True)
    assert await read_rows(process, 570) == rows_for(range(93, 1801, 3))
    await api.put("\tat Disk.write(Disk.java:7)\n", "a.log", "default", append=True)
    assert await read_rows(process, 1) == ["a.log:1801:\tat Disk.write(Disk.java:7)"]
    await api.put(log_of(range(1, 7)), "a.log", "default")
    assert await read_rows(process, 2) == rows_for([3, 6])


async def test_a_watch_prints_all_that_came_while_its_server_was_away(shell, serving):
    async with serving() as api:
        await api.put(LOG, "a.log", "default")
        process = await shell.start("watch", "error", "--order", "newest", "-k1", "--url", api.url)
        assert await read_rows(process, 1) == rows_for([90])
    async with serving() as elsewhere:
        await elsewhere.put(log_of(range(91, 1801)), "a.log", "default", append=True)
    async with serving(server={"port": URL(api.url).port}) as api:
        assert await read_rows(process, 570) == rows_for(range(93, 1801, 3))
        await api.put(log_of(range(1801, 1804)), "a.log", "default", append=True)
        assert await read_rows(process, 1) == rows_for([1803])


async def test_a_terminal_follows_lines_with_highlights_and_redraws_patterns(cli, api):
    await api.put(LOG, "a.log", "default")
    drawn = await on_terminal(cli, ["watch", "error", "--order", "newest"], until="disk 90")
    assert drawn.count("\x1b[1mERROR") == 10 and "\x1b[1A" not in drawn
    await on_terminal(cli, ["watch", "--by", "pattern"], until="2 of 2 patterns.* 60  .* 30  ")


async def test_a_watch_by_score_prints_a_new_line_of_a_passage_that_it_has_shown(cli, api):
    await api.put(log_of([1, 2, 3]), "a.log", "default")
    process = await cli.start("watch", "error")
    assert await read_rows(process, 1) == rows_for([3])
    await api.put(log_of(range(4, 10)), "a.log", "default", append=True)
    assert await read_rows(process, 2) == rows_for([6, 9])


@asynccontextmanager
async def as_earlier_release(api):
    """Makes the server refuse `by`, as one that does not know it does."""

    async def handle(request):
        body = await request.read() if request.path == "/v1/search" else request.content
        if "by" in request.query or (isinstance(body, bytes) and "by" in orjson.loads(body)):
            error = {
                "code": "unknown_parameter",
                "message": "Unknown parameter: by. Valid here: q.",
            }
            return web.json_response({"error": error}, status=400)
        url = URL(api.url + request.raw_path, encoded=True)
        data = body if request.body_exists else None
        async with api.http.request(request.method, url, data=data) as reply:
            response = web.StreamResponse(status=reply.status)
            response.content_type = reply.content_type
            await response.prepare(request)
            async for piece in reply.content.iter_any():
                await response.write(piece)
        return response

    runner = web.ServerRunner(web.Server(handle, handler_cancellation=True), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def test_commands_still_work_with_a_server_that_has_no_by(shell, api):
    async with as_earlier_release(api) as url:
        shell.environment["CTXSTREAM_URL"] = url
        pushed = await shell("push", "-", "--name", "a.log", "-q", "disk", stdin=b"disk full\n")
        assert "  1: disk full" in pushed.ok
        assert "  1: disk full" in (await shell("search", "disk")).ok
        process = await shell.start("watch", "disk", "--order", "newest")
        assert (await read_rows(process, 2))[1] == "  1: disk full"
        assert "earlier release" in (await shell("search", "disk", "--by", "line")).error


async def test_a_watch_may_begin_before_its_log_exists(cli, api):
    process = await cli.start("watch", "error", "--order", "newest", "--document", "a.log")
    async with asyncio.timeout(PATIENCE_S):
        assert b"no document 'a.log'" in await process.stderr.readline()
    await api.put(LOG, "a.log", "default")
    assert await read_rows(process, 30) == rows_for(ERRORS)
