"""Hits by line: what they show, their order and pages, and conditions on fields."""

import orjson

from tests.api.console.logs import line, places, requests
from tests.api.console.relay import relaying

FRAMES = [f"\tat shop.Layer{n}.call(Layer.java)" for n in range(80)]
RECORDS = b"".join(
    orjson.dumps({"status": status, "team": team, "msg": "request"}) + b"\n"
    for status, team in [(200, "web"), (503, "web"), (99, "web"), (500, "R and D")]
)


async def test_a_log_comes_as_lines_with_their_places_and_times(api, console, expect):
    await console.open(api.url, q="disk")
    await console.pick("app.log", requests([1]) + line(2, "disk full") + line(63, "disk gone"))
    await expect(console.entries.locator(".origin")).to_have_text(["app.log:2", "app.log:3"])
    times = console.entries.locator("time")
    await expect(times).to_have_text(["2024-03-01 10:00:02", "2024-03-01 10:01:03"])
    await expect(console.entries.locator("mark")).to_have_text(["disk", "disk"])
    await expect(console.summary).to_have_text("2 lines")
    await expect(console.unit).to_have_text("Lines")


async def test_other_documents_stay_passages_until_the_switch_says_otherwise(api, console, expect):
    await api.put("# Notes\n\nthe disk\nis a disk\n", "a.md")
    await api.put(line(0, "disk full"), "app.log")
    await console.open(api.url, q="disk")
    await expect(console.hits).to_have_count(2)
    await expect(console.unit).to_have_text("Passages")
    await console.documents.nth(1).locator(".choose").click()
    await expect(console.numbers).to_have_text([":1"])
    await expect(console.hits).to_have_count(0)

    await console.button("Passages").click()
    await console.page.reload()
    await expect(console.hits.locator(".source")).to_have_text(["app.log"])
    await expect(console.entries).to_have_count(0)


async def test_passages_are_as_many_as_were_asked_for(api, console, expect):
    await api.fill([f"whale {n}" for n in range(30)])
    await console.open(api.url, q="whale")
    await expect(console.hits).to_have_count(10)
    await console.page.get_by_label("Number of hits").select_option(label="Top 25")
    await expect(console.hits).to_have_count(25)


async def test_a_stack_trace_is_folded_round_its_match_and_unfolds_whole(api, console, expect):
    trace = [line(2, "ERROR payment failed").rstrip(), *FRAMES]
    await api.put(requests([1]) + "\n".join(trace) + "\n" + requests([3]), "app.log")
    await console.open(api.url, q='"shop.Layer40"')
    shown = console.entries.locator(".text > div")
    await expect(shown).to_have_text(
        [*trace[:3], "⋯ 38 lines", FRAMES[40], "⋯ 38 lines", FRAMES[-1]]
    )
    await console.button("Show all 81 lines").click()
    await expect(shown).to_have_text(trace)
    await console.button("Show less").click()
    await console.entries.first.locator(".open").click()
    await expect(console.dialog.locator(".chosen")).to_have_text(trace)


async def test_a_long_line_is_cut_round_its_match(api, console, expect):
    text = line(0, "🐋 calm " * 200 + "squid " + "sea " * 100).strip()
    await api.put(text, "app.log")
    await console.open(api.url, q="squid")
    await expect(console.entries.locator("mark")).to_have_text(["squid"])
    assert len(await console.entries.locator(".text").inner_text()) < len(text) / 2
    await console.button("Show the whole line").click()
    await expect(console.entries.locator(".text")).to_have_text(text)


async def test_a_line_opens_the_reader_at_that_line_even_among_its_twins(api, console, expect):
    await api.put(requests(range(1, 200)) + line(200, "disk full") * 3, "app.log")
    await console.open(api.url, q="disk")
    await expect(console.numbers).to_have_text(places([200, 201, 202]))
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        await console.page.keyboard.press(key)
    chosen = console.dialog.locator(".chosen")
    await expect(chosen).to_have_attribute("data-line", "201")
    await expect(chosen).to_be_in_viewport()
    await expect(chosen.locator("mark")).to_have_text(["disk"])


async def test_a_row_of_a_table_opens_the_reader_at_that_row(api, console, expect):
    await api.put("name,sea\norca,north\nsquid,south\nkrill,west\n", "a.csv")
    await console.open(api.url, q="squid")
    await expect(console.numbers).to_have_text([":3"])
    await expect(console.page.locator("#histogram")).to_be_hidden()
    await console.entries.click()
    await expect(console.dialog.locator(".chosen")).to_contain_text("south")


async def test_the_orders_go_by_score_arrival_and_time(api, console, expect):
    await api.put(line(1, "disk one") + line(3, "disk full three"), "a.log")
    await api.put(line(2, "disk two"), "b.log")
    await console.open(api.url, q="disk full")
    origins = console.entries.locator(".origin")
    await expect(origins.first).to_have_text("a.log:2")
    for label, expected in [
        ("Newest first", ["b.log:1", "a.log:2", "a.log:1"]),
        ("Oldest first", ["a.log:1", "a.log:2", "b.log:1"]),
        ("By time", ["a.log:1", "b.log:1", "a.log:2"]),
    ]:
        await console.order(label)
        await expect(origins).to_have_text(expected)


async def test_more_lines_come_on_request_until_all_are_there(api, console, expect):
    await api.put(requests(range(1, 271)), "app.log")
    await console.open(api.url)
    await console.button("Lines").click()
    for last in (50, 250):
        await expect(console.numbers).to_have_text(places(range(1, last + 1)))
        await console.button("More lines").click()
    await expect(console.numbers).to_have_text(places(range(1, 271)))
    await expect(console.entries.nth(250).locator(".open")).to_be_focused()
    await expect(console.button("More lines")).to_be_hidden()


async def test_a_list_of_several_pages_holds_still_while_the_log_grows(api, console, expect):
    await api.put(requests(range(1, 271)), "app.log")
    await console.open(api.url, order="newest")
    await console.button("More lines").click()
    await expect(console.entries).to_have_count(250)
    await api.put(requests(range(271, 276)), "app.log", append=True)
    await expect(console.summary).to_have_text("275 lines")
    await console.button("More lines").click()
    await expect(console.numbers).to_have_text(places(range(270, 0, -1)))
    await console.button("Show the latest results").click()
    await expect(console.numbers).to_have_text(places(range(275, 225, -1)))


async def test_conditions_add_up_survive_a_reload_and_can_be_removed(api, console, expect):
    await api.put(RECORDS, "a.jsonl")
    await console.open(api.url)
    await console.where("status>=500")
    await expect(console.numbers).to_have_text(places([2, 4]))
    await console.where("team=R and D")
    await console.page.reload()
    await expect(console.numbers).to_have_text(places([4]))
    await expect(console.chips).to_have_text(["status>=500", "team=R and D"])
    await console.chips.last.click()
    await expect(console.numbers).to_have_text(places([2, 4]))


async def test_a_malformed_condition_and_an_unknown_field_are_explained(api, console, expect):
    await api.put(RECORDS, "a.jsonl")
    await console.open(api.url, q="request")
    await console.where("status")
    problem = console.page.locator("#where-problem")
    await expect(problem).to_contain_text("The condition 'status' has no")
    await expect(console.page.get_by_label("Condition on a field")).to_have_value("status")
    await expect(console.chips).to_have_count(0)
    await expect(console.entries).to_have_count(4)

    await console.where("colour=red")
    await expect(console.notes).to_contain_text(["colour"])
    await expect(problem).to_be_empty()
    await expect(console.page.get_by_text("No line matches", exact=True)).to_be_hidden()


async def test_a_slow_search_says_so_and_the_next_takes_its_place_on_the_socket(
    api, console, expect
):
    await api.put(line(0, "slowpoke") + line(1, "quick"), "app.log")
    page = console.page
    async with relaying(api.url) as relay:
        slow = relay.hold(b"slowpoke")
        await console.open(relay.url, q="slowpoke")
        await expect(page.get_by_text("Searching…")).to_be_visible()
        await console.query.fill("quick")
        await expect(page).to_have_title("quick · s · ctxstream")
        slow.release()
        await expect(console.numbers).to_have_text([":2"])
        await expect(page.get_by_text("Searching…")).to_be_hidden()
    assert sum(b"/ws " in data for data in relay.sent) == 1


async def test_one_watch_is_held_whatever_is_shown(api, console, expect):
    await api.put(requests(range(1, 4)), "app.log")
    await console.open(api.url)
    for name, rows in [("Lines", "#entries"), ("Patterns", "#patterns"), ("Follow", "#tail")]:
        await console.button(name).click()
        await expect(console.page.locator(f"{rows} li").first).to_be_visible()
        await api.until_metric("watchers", 1)


async def test_markup_stays_text_in_lines_patterns_and_filters(api, console, expect):
    markup = '<img src=x onerror="window.ran = true"><b>'
    await api.put(line(0, markup), f"{markup}.log")
    await console.open(api.url, by="pattern")
    await expect(console.patterns.locator(".text")).to_contain_text(["<b>"])
    await console.patterns.click()
    await expect(console.entries.locator(".text")).to_contain_text([markup])
    await console.where(f"a=x{markup}")
    await expect(console.chips.last).to_have_text(f"a=x{markup}")
    assert await console.page.locator("body :is(b, img[onerror])").count() == 0
    assert await console.page.evaluate("window.ran") is None


async def test_lines_patterns_and_following_fit_a_phone(api, console, expect):
    page, name = console.page, "long" * 100 + ".log"
    await api.put("".join(line(n * 40, "x" * 300) for n in range(90)), name)
    await page.set_viewport_size({"width": 320, "height": 640})
    await console.open(api.url, document=name, since="2024-03-01T10:00:00Z")
    for button, rows in [("Lines", "#bars"), ("Patterns", "#patterns"), ("Follow", "#tail")]:
        await console.button(button).click()
        await expect(page.locator(f"{rows} li").first).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth") <= 320
