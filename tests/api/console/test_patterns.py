"""Hits by pattern, and the histogram of matches over time."""

import pytest

from tests.api.console.logs import line, places, requests

FAILURES = "".join(line(1800 + n, f"ERROR disk {n} is full") for n in range(3))
LOG = requests(range(1, 21)) + FAILURES + line(3599, "WARN a whale")


@pytest.fixture(autouse=True)
async def log(api):
    await api.put(LOG, "app.log")


async def test_patterns_need_no_query_and_show_counts_and_first_and_last(api, console, expect):
    await console.open(api.url)
    await console.button("Patterns").click()
    counts = console.patterns.get_by_role("button")
    await expect(counts).to_have_text(["20", "3", "1"])
    await expect(console.summary).to_have_text("24 lines in 3 patterns")
    failures = console.patterns.nth(1)
    await expect(failures.locator(".text")).to_contain_text("ERROR disk <*> is full")
    await expect(failures.locator("var").last).to_have_text("<*>")
    await expect(failures.locator(".first")).to_have_text("First 2024-03-01 10:30:00 · app.log:21")
    await expect(failures.locator(".last")).to_have_text("Last 2024-03-01 10:30:02 · app.log:23")

    await console.order("Rarest")
    await expect(counts).to_have_text(["1", "3", "20"])
    await console.query.fill("disk whale")
    await expect(counts).to_have_text(["1", "3"])


async def test_a_pattern_opens_its_lines_as_a_filter_that_can_be_removed(api, console, expect):
    await console.open(api.url, by="pattern", order="rarest")
    await console.patterns.nth(1).click()
    await expect(console.numbers).to_have_text(places([21, 22, 23]))
    await expect(console.chips).to_be_focused()
    await console.page.reload()
    await expect(console.chips).to_contain_text(["disk <*> is full"])
    await expect(console.unit).to_have_text("Lines")
    await console.chips.click()
    await expect(console.entries).to_have_count(24)

    await console.button("Patterns").click()
    await console.patterns.first.click()
    await expect(console.numbers).to_have_text([":24"])
    await console.button("Patterns").click()
    await expect(console.patterns).to_have_count(3)
    await expect(console.chips).to_have_count(0)


async def test_a_pattern_that_is_gone_is_not_taken_for_no_matches(api, console, expect):
    await console.open(api.url, pattern_id="gone")
    await expect(console.notes).to_contain_text(["Choose Patterns"])
    await expect(console.page.get_by_text("No line matches", exact=True)).to_be_hidden()


async def test_more_patterns_come_on_request(api, console, expect):
    words = [a + b for a in "ghijklmn" for b in "opqrstuv"]
    await api.put("".join(f"{word} " * (n + 1) + "\n" for n, word in enumerate(words)), "b.log")
    await console.open(api.url, by="pattern", document="b.log")
    await console.button("More patterns").click()
    await expect(console.patterns).to_have_count(len(words))


async def test_a_bar_narrows_to_its_lines_until_its_filter_is_removed(api, console, expect):
    await console.open(api.url, q="served disk whale")
    await expect(console.bars).to_have_count(3)
    await expect(console.page.locator("#histogram-caption")).to_contain_text("2024-03-01, UTC")
    await expect(console.page.locator("#axis")).to_contain_text("10:30")
    await console.button("2024-03-01 10:30:00 to 10:31:00 UTC: 3 lines").click()
    await expect(console.numbers).to_have_text(places([21, 22, 23]))
    await expect(console.chips).to_have_text(["2024-03-01 10:30:00 to 10:31:00 UTC"])
    await console.button("2024-03-01 10:30:01 to 10:30:02 UTC: 1 line").click()
    await expect(console.numbers).to_have_text([":22"])
    await console.chips.click()
    await expect(console.entries).to_have_count(24)


async def test_the_histogram_works_by_keyboard_and_over_patterns(api, console, expect):
    keys = console.page.keyboard
    await console.open(api.url, by="pattern")
    await console.tab_to(console.bars.first)
    for key in ("End", "ArrowLeft"):
        await keys.press(key)
    await expect(console.page.locator("#histogram-caption")).to_contain_text("3 lines")
    await keys.press("Enter")
    await expect(console.summary).to_have_text("3 lines in 1 pattern, narrowed by 1 filter")
    await expect(console.button("2024-03-01 10:30:01 to 10:30:02 UTC: 1 line")).to_be_focused()
    await keys.press("Tab")
    await expect(console.patterns.get_by_role("button")).to_be_focused()


async def test_a_narrow_histogram_has_wider_bars_that_still_add_up(api, console, expect):
    await api.put(requests(range(7, 3600, 7)), "b.log")
    await console.page.set_viewport_size({"width": 375, "height": 700})
    await console.open(api.url, by="line", document="b.log")
    await expect(console.page.locator("#histogram-caption")).to_contain_text("per 2 minutes")
    labels = await console.bars.evaluate_all("bars => bars.map((bar) => bar.ariaLabel)")
    counts = [int(label.split()[-2]) for label in labels]
    assert sum(counts) == len(range(7, 3600, 7))
    await console.bars.nth(3).click()
    await expect(console.summary).to_contain_text(f"{counts[3]} lines, narrowed")


@pytest.mark.parametrize("view", [{}, {"by": "pattern"}, {"by": "line", "order": "newest"}])
async def test_the_histogram_follows_the_log(api, console, expect, view):
    await console.open(api.url, q="disk whale", **view)
    await expect(console.bars).to_have_count(2)
    await api.put(line(3000, "another whale"), "app.log", append=True)
    await expect(console.bars).to_have_count(3)
