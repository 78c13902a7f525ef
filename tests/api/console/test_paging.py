"""More passages on request, and what the count above them says."""

from tests.api.console.logs import line
from tests.api.console.pages import FILLER
from tests.api_calls import chunk

WHALES = [f"whale {'whale ' * (n % 7)}number {n}" for n in range(260)]


async def test_more_passages_lead_to_every_match_in_the_servers_order(api, console, expect):
    await api.fill(WHALES)
    await console.open(api.url, q="whale", k=100)
    for shown in (100, 200):
        await expect(console.hits).to_have_count(shown)
        await console.button("More passages").click()
    await expect(console.hits).to_have_count(260)
    assert await console.snippets.all_inner_texts() == await api.snippets("whale", k=1000)
    await expect(console.hits.last.locator(".rank")).to_have_text("260")
    await expect(console.hits.nth(200).locator(".open")).to_be_focused()
    await expect(console.button("More passages")).to_be_hidden()


async def test_more_passages_go_on_from_the_last_that_was_shown(api, console, expect):
    await api.fill(WHALES[:130])
    await console.open(api.url, q="whale")
    for shown in (10, 110):
        await expect(console.hits).to_have_count(shown)
        await console.button("More passages").click()
    await expect(console.hits).to_have_count(130)
    assert await console.snippets.all_inner_texts() == await api.snippets("whale", k=1000)


async def test_a_longer_list_holds_still_and_outlasts_the_reader(api, console, expect):
    await api.fill(WHALES[:30])
    await console.open(api.url, q="whale squid")
    await console.button("More passages").click()
    await console.hits.nth(29).click()
    await console.button("Close").click()
    await api.fill(["a squid"], "later")
    await expect(console.summary).to_have_text("31 matches in 31 passages")
    await expect(console.hits).to_have_count(30)
    await console.button("Show the latest results").click()
    await expect(console.snippets.first).to_have_text("a squid")
    await expect(console.hits).to_have_count(10)


async def test_the_count_says_when_filters_narrow_it(api, console, expect):
    await api.put("# A whale\n", "a.md")
    await api.put(line(0, "whale level=info") + line(1, "whale level=error"), "b.log")
    await console.open(api.url, q="whale")
    await expect(console.summary).to_have_text("2 matches in 2 passages")
    await console.documents.first.locator(".choose").click()
    await expect(console.summary).to_have_text("1 match, narrowed by 1 filter")
    await console.documents.last.locator(".choose").click()
    await console.where("level=error")
    await expect(console.summary).to_have_text("1 line, narrowed by 2 filters")


async def test_more_passages_skip_none_that_came_meanwhile(api, console, expect):
    await api.fill(WHALES[:130])
    await console.open(api.url, q="whale squid")
    await console.button("More passages").click()
    await expect(console.hits).to_have_count(110)
    before = await console.snippets.all_inner_texts()
    await console.button("More passages").scroll_into_view_if_needed()
    await api.fill(["a squid", "another squid"], "later")
    await expect(console.button("Show the latest results")).to_be_in_viewport()
    await console.button("More passages").click()
    await expect(console.hits).to_have_count(132)
    after = await console.snippets.all_inner_texts()
    assert after[:110] == before
    assert sorted(after[110:112]) == ["a squid", "another squid"]
    await expect(console.button("More passages")).to_be_hidden()
    await console.hits.last.scroll_into_view_if_needed()
    await console.button("Show the latest results").click()
    await expect(console.hits).to_have_count(10)
    await expect(console.summary).to_be_in_viewport()


async def test_an_upload_with_no_match_yet_is_not_called_nothing(serve, console, expect):
    api = await serve(stream={"idle_timeout_s": 600})
    await console.open(api.url, q="whale")
    async with api.websocket("a.txt", format="text") as (socket, _):
        await expect(console.page.get_by_text("Nothing to search yet")).to_be_visible()
        await socket.send_json(chunk(0, FILLER))
        await expect(console.page.locator("#empty-title")).to_contain_text("matches")
        await socket.send_json(chunk(1, "a whale\n", is_last=True))
        await expect(console.hits).to_have_count(1)
    await expect(console.page.locator("#empty")).to_be_hidden()
