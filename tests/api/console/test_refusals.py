"""A refusal is in plain words, and only what can succeed is offered."""

import gzip
import re

import pytest

from ctxstream.engine.access.grants import digest_of
from tests.api.console.pages import FILLER, SECRET, TOKENS
from tests.api_calls import chunk
from tests.formats.archives.building import PNG, zip_of

API_TALK = re.compile(r"[a-z]=|PUT|PATCH|GET|Content-Encoding|[Cc]hunk|[Pp]ieces|\d{4} bytes")
AS_TEXT = "Upload as plain text"
PAST_BAD_BYTES = "Upload, reading past bad bytes"
MARKED = "a whale ".encode("utf-8-sig") + "café au lait".encode("cp1252")
REFUSED = [
    ("a.png", PNG, "This is an image", None),
    ("a.bin", b"a\0b\0" * 50, "This is a binary file", None),
    ("a.gz", gzip.compress(FILLER.encode())[:-900], "cut off|truncated", None),
    ("a.zip", zip_of({"a.json": b"{ oops }"}), "Nothing in this file could be read", None),
    ("a.json.gz", gzip.compress(b"{ oops }"), "where JSON needs", None),
    ("large.txt", FILLER * 3, r"may have 200\.0 kB", None),
    ("a.json", "{ oops }", "where JSON needs", AS_TEXT),
    ("cut.json", '{"a": ["whale", ', "breaks off", AS_TEXT),
    ("marked.txt", MARKED, "marked as being in that encoding", PAST_BAD_BYTES),
    ("deep.json", "[" * 2000 + "1" + "]" * 2000, "levels deep", AS_TEXT),
    ("a.xml", "<a><b></a>", "Correct it", AS_TEXT),
    ("a.csv", 'a,b\n"open,1\n', "A quote in the row", AS_TEXT),
    ("a.figma", '{"a": 1}', "no Figma node", "Upload as plain JSON"),
    ("a.txt", "café au lait".encode("cp1252"), "Choose the file's", "Upload in this encoding"),
]


async def test_a_refused_file_is_offered_only_a_remedy_that_works(serve, console, expect):
    api = await serve(limits={"max_document_bytes": 200_000})
    await console.open(api.url)
    for name, data, cause, remedy in REFUSED:
        await console.pick(name, data)
        reason = console.uploads.locator(".reason")
        await expect(reason).to_contain_text(re.compile(cause))
        assert not API_TALK.search(await reason.inner_text())
        buttons = console.uploads.get_by_role("button")
        await expect(buttons).to_have_text(["Dismiss", remedy] if remedy else ["Dismiss"])
        await buttons.last.click()
        await expect(console.uploads).to_have_count(0)
        left = await api.get(name)
        if remedy:
            assert left.ok["state"] == "complete"
        else:
            assert left.status == 404 or left.ok["passages"]


async def test_an_encoding_that_the_file_overrules_is_not_offered_again(api, console, expect):
    await console.open(api.url)
    await console.pick("a.txt.gz", gzip.compress(MARKED))
    await console.button("Upload in this encoding").click()
    await expect(console.button(PAST_BAD_BYTES)).to_be_visible()
    await expect(console.page.get_by_label("Encoding", exact=True)).to_be_hidden()
    await console.button(PAST_BAD_BYTES).click()
    await api.until("a.txt.gz", state="complete")


async def test_an_empty_file_is_said_to_have_no_text(api, console, expect):
    await console.open(api.url)
    await console.pick("a.txt", "")
    await expect(console.uploads).to_contain_text(["Uploaded. It has no text to search."])


async def test_a_refused_replacement_leaves_the_document_as_it_was(api, console, expect):
    before = (await api.put("a whale", "a.txt")).ok
    await console.open(api.url)
    await console.pick("a.txt", PNG)
    await console.button("Replace it").click()
    await expect(console.uploads).to_contain_text(["This is an image"])
    assert (await api.get("a.txt")).ok == before


async def test_what_was_skipped_in_an_archive_is_in_plain_words(api, console, expect):
    await console.open(api.url)
    members = {"a.txt": b"a whale", "b.json": b"{ oops }", "c.txt": "café x".encode("cp1252")}
    await console.pick("a.zip", zip_of(members))
    await expect(console.uploads).to_contain_text(["b.json: Line 1"])
    assert not API_TALK.search(await console.uploads.inner_text())


@pytest.fixture
def log_in(serve, console):
    """Opens the console with a token of this kind, on a server with sessions s and design-web."""

    async def log_in(view="session=s&q=whale", **token):
        other = {"name": "other", "sha256": digest_of("other")}
        api = (await serve(auth={"tokens": [TOKENS[0] | token, other]})).with_token("other")
        await api.put("a whale", "a.txt")
        await api.put("their whale", "b.txt", "design-web")
        await console.page.goto(f"{api.url}/#{view}")
        await console.page.get_by_label("Token", exact=True).fill(SECRET)
        await console.button("Use token").click()
        return api

    return log_in


async def test_a_token_that_only_reads_is_offered_no_write(log_in, console, expect):
    api = await log_in(rights=["read"])
    async with api.websocket("unfinished", format="text") as (socket, events):
        await socket.send_json(chunk(0, "a squid\n"))
        await events.next("ack")
    await expect(console.page.get_by_text("unfinished is incomplete")).to_be_visible()
    await expect(console.page.get_by_text("but not upload or delete")).to_be_visible()
    writes = re.compile("Add files|Delete|Resume|Start over")
    await expect(console.page.get_by_role("button", name=writes)).to_have_count(0)
    await console.drop({"a.txt": b"another whale"})
    await expect(console.page.locator("#problem")).to_contain_text("not upload")
    await expect(console.uploads).to_have_count(0)


async def test_a_token_that_only_writes_uploads_and_is_offered_no_search(log_in, console, expect):
    api = await log_in(rights=["write"])
    await expect(console.page.locator("#search-problem")).to_contain_text("not search or read")
    await expect(console.query).to_be_hidden()
    await expect(console.button("Add files")).to_be_visible()
    await console.pick("new.txt", "a squid")
    await api.until("new.txt", state="complete")
    await expect(console.uploads).to_contain_text(["Uploaded. It has 1 passage."])


async def test_a_token_for_certain_sessions_is_told_which(log_in, console, expect):
    await log_in(sessions=["design-*", "logs"])
    problem = console.page.locator("#search-problem")
    await expect(problem).to_contain_text("does not cover session s")
    await expect(problem).to_contain_text("only for design-* and logs")
    await expect(console.button("Add files")).to_be_hidden()
    await console.sessions.locator(".choose").click()
    await expect(console.snippets).to_have_text(["their whale"])
    await expect(console.button("Add files")).to_be_visible()
    await expect(console.page.locator("#access")).to_contain_text("only for design-* and logs")


async def test_it_starts_in_a_session_that_the_token_is_for(log_in, console, expect):
    await log_in("q=whale", sessions=["logs"])
    await expect(console.page.locator("#session-name")).to_have_text("logs")
    await expect(console.page.get_by_text("Nothing to search yet")).to_be_visible()
