"""The console offers a query's correction, and to read its operators."""

from tests.api.console.test_phone import PHONE
from tests.api.test_query_options import LINES


async def test_a_suggestion_is_text_and_a_step_that_the_keyboard_takes(api, console, expect):
    page, rest = console.page, f" <b>{'1' * 80}</b>"
    await api.fill(LINES)
    await page.set_viewport_size(PHONE)
    await console.open(api.url, q=f"conection{rest}")
    suggestion = page.locator("#suggestion")
    await expect(suggestion).to_have_text(f"Did you mean connection{rest}?")
    await expect(suggestion).to_be_in_viewport(ratio=1)
    await console.query.press("ArrowDown")
    await page.keyboard.press("Enter")
    await expect(console.snippets).to_have_text(LINES[:2])
    await expect(console.query).to_have_value(f"connection{rest}")
    await expect(console.query).to_be_focused()
    await expect(suggestion).to_be_hidden()

    await page.evaluate("history.back()")
    await expect(suggestion).to_be_visible()
    await api.fill(["a conection as typed"], "later")
    await expect(console.snippets).to_have_text(["a conection as typed"])
    await expect(suggestion).to_be_hidden()


async def test_operators_are_offered_and_can_be_given_up(api, console, expect):
    page = console.page
    await api.fill(LINES)
    await console.open(api.url, q="connection AND NOT restored")
    await console.button("Use them as operators").click()
    await expect(console.snippets).to_have_text(LINES[:1])
    await expect(console.notes).to_have_count(0)
    await page.reload()
    await console.hits.click()
    await expect(console.dialog.locator("mark")).to_have_text(["connection"])
    await page.keyboard.press("Escape")
    await console.chips.click()
    await expect(console.snippets).to_have_count(2)
    await expect(console.button("Use them as operators")).to_be_visible()


async def test_an_unfinished_query_is_explained_until_it_is_whole(api, console, expect):
    await api.fill(LINES)
    await console.open(api.url, q="(request OR", syntax="boolean")
    refusal = await api.request("GET", "/v1/sessions/s/search", q="(request OR", syntax="boolean")
    hint = console.page.locator("#as-words")
    await expect(hint).to_contain_text(refusal.body["error"]["message"].split(". ")[0])
    await expect(console.page.locator("#search-problem")).to_be_empty()
    await console.query.fill("(request OR restored)")
    await expect(console.snippets).to_have_count(2)
    await expect(hint).to_be_hidden()
    await console.query.fill("request or restored")
    await expect(console.notes).to_contain_text(["capitals"])
    await expect(console.button("Use them as operators")).to_be_hidden()
    await console.query.fill("request AND")
    await console.button("Search without operators").click()
    await expect(console.snippets).to_have_text(LINES[2:])
