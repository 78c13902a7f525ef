"""The console replaces only the versions that its user was asked about."""

import pytest

from tests.api.console.pages import FILLER
from tests.api.console.relay import piece, relaying
from tests.api_calls import chunk

QUESTION = "already has a document of this name"
FAULTS = {
    "Upload in this encoding": ("a.txt", f"{FILLER}my whale, café\n".encode("cp1252")),
    "Upload as plain text": ("a.json", "{ my whale, }"),
}


@pytest.mark.parametrize("remedy", FAULTS)
async def test_a_remedy_asks_before_it_replaces_a_newer_document(api, console, expect, remedy):
    name, data = FAULTS[remedy]
    await console.open(api.url)
    await console.pick(name, data)
    await expect(console.button(remedy)).to_be_visible()
    newer = (await api.put("newer whale", name, format="text")).ok
    await console.button(remedy).click()
    await expect(console.uploads).to_contain_text([QUESTION])
    assert (await api.get(name)).ok == newer


async def test_a_remedy_asks_before_it_replaces_another_clients_partial_document(
    api, console, expect
):
    await console.open(api.url, q="whale")
    await console.pick("a.json", "{ my whale, }")
    await expect(console.button("Upload as plain text")).to_be_visible()
    assert (await api.put('["their whale", oops', "a.json")).status == 422
    theirs = (await api.get("a.json")).ok
    await console.button("Upload as plain text").click()
    await expect(console.uploads).to_contain_text(["lost as soon as the upload starts"])
    assert (await api.get("a.json")).ok == theirs

    await console.button("Replace it").click()
    await expect(console.snippets).to_have_text(["{ my whale, }"])


async def test_a_mended_replacement_is_not_asked_about_twice(api, console, expect):
    await api.put('"old whale"', "a.json")
    await console.open(api.url, q="whale")
    await console.pick("a.json", "[" + '"calm sea",\n' * 20_000 + "my whale]")
    await console.button("Replace it").click()
    await expect(console.button("Upload as plain text")).to_be_visible()
    assert (await api.get("a.json")).ok["pending"]["state"] == "partial"
    await console.button("Upload as plain text").click()
    await expect(console.snippets).to_contain_text(["my whale]"])


async def test_a_failed_attempt_that_another_client_completed_is_asked_about(api, console, expect):
    async with relaying(api.url) as relay:
        rest = relay.hold(piece(1))
        await console.open(relay.url)
        await console.pick("a.txt", "my whale\n")
        await expect(console.uploads).to_contain_text(["indexing the rest"])
        await console.exhaust_retries()
        rest.cut()
        await expect(console.button("Try again")).to_be_visible()
        await api.post([chunk(1, "their whale", is_last=True)], "a.txt")
        theirs = (await api.get("a.txt")).ok
        await console.button("Try again").click()
        await expect(console.uploads).to_contain_text([QUESTION])
    assert (await api.get("a.txt")).ok == theirs


async def test_consent_does_not_pass_to_a_version_that_came_while_the_card_waited(
    api, console, expect
):
    await api.put("old whale", "a.txt")
    async with relaying(api.url) as relay:
        rest = relay.hold(piece(1))
        await console.open(relay.url, q="whale")
        await console.pick("a.txt", "my whale")
        await console.pick("slow.txt", "first")
        await api.until("slow.txt")
        await console.button("Replace it").click()
        await api.put("newer whale", "a.txt")
        rest.release()
        await expect(console.uploads).to_contain_text(["changed since you were asked"])
        assert await api.snippets("whale") == ["newer whale"]

        await console.button("Replace it").click()
        await expect(console.snippets).to_have_text(["my whale"])


async def test_consent_does_not_cover_a_replacement_that_was_staged_since(api, console, expect):
    await api.put("old whale", "a.txt")
    await console.open(api.url)
    await console.pick("a.txt", "my whale")
    await expect(console.uploads).to_contain_text([QUESTION])
    staged = (await api.post([chunk(0, "their whale")], "a.txt", replace=True)).ok
    await console.button("Replace it").click()
    await expect(console.uploads).to_contain_text(["changed since you were asked"])
    assert (await api.get("a.txt")).ok["pending"]["generation"] == staged["generation"]


@pytest.mark.parametrize("is_new", [False, True])
async def test_a_version_that_overtakes_the_first_piece_is_not_replaced(
    api, console, expect, is_new
):
    if not is_new:
        await api.put("old whale", "a.txt")
    async with relaying(api.url) as relay:
        first = relay.hold(piece(0))
        await console.open(relay.url)
        await console.pick("a.txt", "my whale")
        if not is_new:
            await console.button("Replace it").click()
        await first.reached()
        await api.put("newer whale", "a.txt")
        first.release()
        await expect(console.uploads).to_contain_text(["replaced or deleted the document"])
        await console.button("Try again").click()
        await expect(console.uploads).to_contain_text([QUESTION])
    assert await api.snippets("whale") == ["newer whale"]


async def test_a_document_that_was_deleted_since_the_question_is_made_anew(api, console, expect):
    await api.put("old whale", "a.txt")
    await console.open(api.url, q="whale")
    await console.pick("a.txt", "my whale")
    await expect(console.uploads).to_contain_text([QUESTION])
    await api.delete("a.txt")
    await console.button("Replace it").click()
    await expect(console.snippets).to_have_text(["my whale"])
