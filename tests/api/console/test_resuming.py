"""An upload that broke off shows as incomplete, and goes on where it can."""

import orjson
import pytest

from tests.api.console.pages import FILLER
from tests.api.console.relay import PIECE_BYTES, piece, relaying
from tests.api_calls import chunk, lines

TEXT = f"a whale far off\n{FILLER * 5}the last whale\n"
RECORDS = "".join(f'{{"n": {n}, "seen": "a whale \\u00e9t\\u00e9"}}\n' for n in range(9000))
LAST_ID = len(TEXT) // PIECE_BYTES + 1


@pytest.fixture
async def api(serve):
    return await serve(stream={"idle_timeout_s": 600})


@pytest.fixture
async def relay(api):
    async with relaying(api.url) as relay:
        yield relay


@pytest.fixture
def notice(page):
    return page.get_by_role("status", name="Unfinished documents")


@pytest.fixture
def break_off(api, console, relay):
    """Leaves the page once the first two pieces of a.txt are in, and gives their version."""

    async def break_off(replacing=False):
        rest = relay.hold(piece(2))
        await console.open(relay.url, q="whale", by="passage")
        await console.pick("a.txt", TEXT)
        if replacing:
            await console.button("Replace it").click()
        await console.uploads.get_by_text("262.1 kB of").wait_for()
        await console.page.evaluate("onbeforeunload = null")
        await console.page.reload()
        rest.cut()
        await api.until_metric("uploads", 0)
        rest.release()
        relay.sent.clear()
        receipt = (await api.get("a.txt")).ok
        return receipt["pending"] or receipt

    return break_off


async def put_a_part(api, name, data):
    async with api.open_put(name) as upload:
        await upload.send(data[: len(data) // 2].encode())
        await api.until(name, state="open")
    return await api.until(name, state="partial")


async def test_after_a_reload_it_is_incomplete_and_only_the_rest_is_sent(
    api, console, expect, relay, notice, break_off
):
    broken = await break_off()
    await console.page.reload()
    await expect(console.state).to_have_text("incomplete")
    await expect(notice).to_contain_text("a.txt is incomplete (the connection dropped)")
    await console.pick_with(notice.get_by_role("button", name="Resume a.txt"), "a.txt", TEXT)
    await expect(console.state).to_have_text("final")
    await expect(notice).to_be_hidden()
    assert relay.chunk_ids == list(range(2, LAST_ID + 1))
    assert (await api.get("a.txt")).ok["generation"] == broken["generation"]
    assert "".join(await api.parts("a.txt")) == TEXT.rstrip()


async def test_after_a_long_outage_trying_again_sends_only_the_rest(api, console, expect, relay):
    rest = relay.hold(piece(2))
    await console.open(relay.url)
    await console.pick("a.txt", TEXT)
    await expect(console.uploads).to_contain_text(["262.1 kB of"])
    await console.exhaust_retries()
    rest.cut()
    await expect(console.button("Try again")).to_be_visible()
    rest.release()
    await console.button("Try again").click()
    await expect(console.uploads).to_have_count(0)
    assert relay.chunk_ids == list(range(LAST_ID + 1))
    assert "".join(await api.parts("a.txt")) == TEXT.rstrip()


async def test_another_browser_can_resume_by_adding_the_file_again(api, console, expect, break_off):
    broken = await break_off()
    await console.page.evaluate("localStorage.clear()")
    await console.pick("a.txt", TEXT)
    await console.button("Resume it").click()
    await expect(console.state).to_have_text("final")
    assert (await api.get("a.txt")).ok["generation"] == broken["generation"]
    assert "".join(await api.parts("a.txt")) == TEXT.rstrip()


async def test_a_replacement_is_resumed_from_its_row(api, console, expect, notice, break_off):
    await api.put("an old whale", "a.txt")
    broken = await break_off(replacing=True)
    await expect(notice).to_contain_text("A new version of a.txt is incomplete")
    await console.pick_with(console.documents.get_by_role("button", name="Resume"), "a.txt", TEXT)
    await expect(console.hits).to_have_count(2)
    assert (await api.get("a.txt")).ok["generation"] == broken["generation"]


async def test_another_file_adds_nothing_and_may_start_over(
    api, console, expect, notice, break_off
):
    broken, other = await break_off(), TEXT.replace("far off", "near by")
    await console.pick_with(notice.get_by_role("button"), "a.txt", other)
    await expect(console.uploads).to_contain_text(["cannot be continued with that file"])
    after = (await api.get("a.txt")).ok
    assert (after["generation"], after["bytes"]) == (broken["generation"], broken["bytes"])
    await console.button("Start over with this file").click()
    await expect(console.state).to_have_text("final")
    assert "".join(await api.parts("a.txt")) == other.rstrip()


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
async def test_a_text_that_curl_began_is_resumed_but_not_with_another_file(
    api, console, expect, relay, notice, name
):
    data = {"a.txt": TEXT, "a.jsonl": RECORDS}[name]
    broken = await put_a_part(api, name, data)
    await api.put(data, name, "whole")
    await console.open(relay.url, q="whale")
    await expect(console.state).to_have_text("incomplete")
    other = data.translate(str.maketrans("0123456789", "5678901234"))
    await console.pick_with(notice.get_by_role("button", name="Resume"), name, other)
    await expect(console.uploads).to_contain_text(["cannot be continued with that file"])
    await console.button(f"Dismiss {name}").click()

    await console.pick_with(notice.get_by_role("button", name="Resume"), name, data)
    await expect(console.state).to_have_text("final")
    assert b"upload-offset: %d\r" % broken["resume_offset"] in b"".join(relay.sent).lower()
    assert await api.parts(name) == await api.parts(name, "whole")


async def test_what_cannot_be_resumed_says_so_and_starts_over(api, console, expect, notice):
    data = orjson.dumps(TEXT.splitlines()).decode()
    await put_a_part(api, "a.json", data)
    await console.open(api.url, q="whale")
    await expect(notice).to_contain_text("it can only start over")
    await console.pick_with(notice.get_by_role("button", name="Start over"), "a.json", data)
    await expect(console.uploads.locator(".remedies button")).to_have_text(["Replace it"])
    await console.button("Replace it").click()
    await expect(console.state).to_have_text("final")


async def test_chunks_are_live_while_they_come_and_then_left_to_their_sender(
    api, console, expect, notice
):
    async with api.open_chunks() as upload:
        await upload.send(lines([chunk(0, "a whale")]))
        await api.until(state="open")
        await console.open(api.url, q="whale")
        await expect(console.state).to_have_text("live")
        await expect(notice).to_be_hidden()
    await expect(console.state).to_have_text("incomplete")
    await expect(notice).to_contain_text("Only the program that was sending it can send the rest")


async def test_one_on_another_page_of_documents_is_told_of(api, console, expect, notice):
    for n in range(50):
        await api.put("a whale", f"{n:02}.txt")
    await put_a_part(api, "z.txt", TEXT)
    await console.open(api.url, q="whale")
    await expect(console.state).to_have_text("incomplete")
    await expect(notice).to_contain_text("on another page")
    await console.button("More documents").click()
    await expect(notice.get_by_role("button", name="Resume z.txt")).to_be_visible()
