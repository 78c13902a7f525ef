"""The reader marks every match, and goes on with a document that grows."""

import pytest

from tests.api.console.logs import line, requests
from tests.api_calls import chunk
from tests.formats.pdf.building import pdf_of

CALM = "The sea was calm. " * 40


@pytest.mark.parametrize(
    ("q", "words"),
    [
        ("running", ["runs", "Running", "run"]),
        ("radius", ["borderRadius", "radius", "RADIUS"]),
        ("книга", ["книги", "Книгу", "книга"]),
        ("数据库", ["数据库", "数据库", "数据库"]),
    ],
    ids=["stems", "identifiers", "russian", "chinese"],
)
async def test_every_match_is_marked_as_the_server_reads_it(api, console, expect, q, words):
    await api.fill([{"title": f"🐋 On {words[0]}", "content": f" {CALM}".join(words)}])
    await console.open(api.url, q=q)
    await expect(console.snippets.locator("mark")).to_have_count(1)
    await console.hits.click()
    await expect(console.dialog.locator(".content mark")).to_have_text(words)
    await expect(console.dialog.locator(".title mark")).to_have_text(words[:1])


async def test_a_trail_of_headings_is_marked_at_each_level(api, console, expect):
    headings = ["Whales", "Food", "Of a whale"]
    bookmarks = [(heading, n, n) for n, heading in enumerate(headings, 1)]
    await api.put(pdf_of([*headings[:2], "Of a whale\nkrill"], bookmarks), "a.pdf")
    await console.open(api.url, q="+krill whale")
    await expect(console.hits.locator(".title mark")).to_have_text(["Whales", "whale"])
    await console.hits.click()
    title = console.dialog.locator("[aria-current] .title")
    await expect(title).to_have_text(" › ".join(headings))
    await expect(title.locator("mark")).to_have_text(["Whales", "whale"])


async def test_the_neighbours_are_marked_too_as_they_are_shown(api, console, expect):
    await api.fill([f"part {n} of whales" + " whale" * (n == 5) for n in range(11)])
    await console.open(api.url, q="whale")
    await console.hits.first.click()
    marks = console.dialog.locator("mark")
    await expect(marks).to_have_count(8)
    for name, count in [("Show earlier text", 10), ("Show later text", 12)]:
        await console.button(name).click()
        await expect(marks).to_have_count(count)


async def test_round_a_line_those_that_match_are_marked(api, console, expect):
    texts = ["disk full", "disk of tmp", "all well", "disks gone"]
    await api.put("".join(map(line, range(4), texts)), "app.log")
    await console.open(api.url, q="disk -tmp")
    await console.entries.first.click()
    await expect(console.dialog.locator("mark")).to_have_text(["disk", "disks"])


async def test_the_reader_goes_on_after_each_append(api, console, expect):
    await api.put(line(0, "disk full"), "app.log")
    await console.open(api.url, q="disk")
    await console.entries.click()
    rows = console.dialog.locator(".content > div")
    await expect(rows).to_have_count(1)
    await api.put(line(1, "all well"), "app.log", append=True)
    await expect(rows).to_contain_text(["disk full", "all well"])
    await api.put(line(2, "disk gone") + requests(range(4, 301)), "app.log", append=True)
    await expect(rows.nth(2).locator("mark")).to_have_text("disk")
    await console.button("Show later text").click()
    await expect(console.dialog.locator(".chosen")).to_have_text(line(0, "disk full").strip())


async def test_new_lines_come_into_view_only_for_a_reader_at_the_end(api, console, expect):
    await api.put(requests(range(300)) + line(900, "disk full"), "app.log")
    await console.open(api.url, q="disk")
    await console.entries.click()
    rows = console.dialog.locator(".content > div")
    await expect(rows.last).to_be_in_viewport()
    await api.put(requests(range(901, 905)), "app.log", append=True)
    await expect(rows.filter(has_text="request 904")).to_be_in_viewport()
    await rows.first.scroll_into_view_if_needed()
    await api.put(requests([905]), "app.log", append=True)
    await expect(rows.last).to_contain_text("request 905")
    await expect(rows.first).to_be_in_viewport()


@pytest.mark.parametrize("earlier", [0, 200])
async def test_the_reader_goes_on_while_a_logs_last_passage_is_rewritten(
    serve, console, expect, earlier
):
    api = await serve(stream={"idle_timeout_s": 600})
    first = requests(range(earlier)) + line(900, "disk full")
    await console.open(api.url, q="disk")
    async with api.websocket("app.log", format="text") as (socket, _):
        await socket.send_json(chunk(0, first))
        await console.entries.click()
        rows = console.dialog.locator(".content > div")
        await expect(rows.last).to_contain_text("disk full")
        before = await api.search("disk")
        await socket.send_json(chunk(1, requests([901]), is_last=True))
        await expect(rows.last).to_contain_text("request 901")
    assert (await api.search("disk"))["hits"][0]["passage_id"] != before["hits"][0]["passage_id"]
    await expect(console.dialog.locator(".chosen mark")).to_have_text(["disk"])
    await expect(console.page.locator("#reader-problem")).to_be_empty()


async def test_the_reader_says_when_its_document_is_replaced(api, console, expect):
    await api.put("an old whale", "a.txt")
    await console.open(api.url, q="whale")
    await console.hits.click()
    await expect(console.dialog).to_contain_text("an old whale")
    await api.put("a new whale", "a.txt")
    await expect(console.dialog).to_contain_text("has been replaced or deleted")


async def test_a_log_that_was_read_to_its_end_in_the_explorer_goes_on(api, console, expect):
    await api.put(requests([1]), "app.log")
    await console.explore(api.url, "app.log")
    await expect(console.lines).to_have_count(1)
    await api.put(requests([2]), "app.log", append=True)
    await expect(console.lines).to_contain_text(["request 1", "request 2"])
