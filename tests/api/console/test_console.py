import gzip

import orjson
import pytest

from ctxstream.formats.compression import zstd
from tests.api.console.pages import FILLER, SECRET, TOKENS, file
from tests.api.console.relay import piece, relaying
from tests.api_calls import chunk

LOG = f"a whale far off\n{FILLER}{FILLER}whale upon whale upon whale\n{FILLER}"


async def test_the_ranking_reorders_while_a_file_uploads(serve, console, expect):
    api = await serve(stream={"idle_timeout_s": 600})
    async with relaying(api.url) as relay:
        rest = relay.hold(piece(1))
        await console.open(relay.url)
        await console.query.fill("whale")
        await expect(console.page.get_by_text("Nothing to search yet")).to_be_visible()
        await console.pick("voyage.txt", LOG)

        await expect(console.snippets).to_contain_text(["a whale far off"])
        await expect(console.hits).to_have_count(1)
        await expect(console.state).to_have_text("live")
        await expect(console.page.get_by_role("progressbar", name="voyage.txt")).to_be_visible()
        await expect(console.documents).to_contain_text(["open"])
        await console.query.press("ArrowDown")

        rest.release()
        await expect(console.snippets).to_contain_text(["whale upon whale", "a whale far off"])
        await expect(console.state).to_have_text("final")
        await expect(console.documents).to_contain_text(["complete"])
        await expect(console.uploads).to_have_count(0)
        await expect(console.hits.nth(1).get_by_role("button")).to_be_focused()
    scores = [f"{hit['score']:.2f}" for hit in (await api.search("whale"))["hits"]]
    await expect(console.hits.locator(".score")).to_have_text(scores)


async def test_markup_in_documents_and_names_stays_text(api, console, expect, site):
    markup = f'<script>window.ran = 1</script><img src="{site.origin}/x" onerror="window.ran = 1">'
    name = "<script>window.ran = 1<%2Fscript> #?.txt"
    await api.fill([{"content": f"needle {markup}", "title": markup, "meta": {"m": "<b>"}}], markup)
    await console.open(api.url, q="needle")
    await console.pick(name, f"needle needle {markup}")

    await expect(console.snippets).to_have_text([f"needle needle {markup}", f"needle {markup}"])
    await expect(console.hits.locator(".source")).to_have_text([name, markup])
    await expect(console.documents).to_contain_text([name, markup])
    await console.hits.nth(1).click()
    await expect(console.dialog.locator(".title")).to_have_text(markup)
    await expect(console.dialog.locator(".content")).to_have_text(f"needle {markup}")
    await console.button("Close").click()
    await console.button(f"Delete document {markup}").click()
    await expect(console.dialog).to_contain_text(markup)
    assert await console.page.locator("body :is(script, b, img[onerror])").count() == 0
    await console.button("Delete").click()
    await expect(console.documents).to_have_count(1)
    assert await console.page.evaluate("window.ran") is None
    assert site.paths == []


async def test_the_page_asks_only_its_own_server_and_may_ask_no_other(api, console, expect, site):
    page, asked, complaints = console.page, [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    await console.open(api.url, q="whale")
    await console.pick("a.html", f'<link rel="stylesheet" href="{site.origin}/s"><p>a whale')
    await console.hits.first.click()
    await expect(console.dialog).to_contain_text("a whale")
    assert asked and all(url.startswith(f"{api.url}/") for url in asked)
    assert not [text for text in complaints if "Content Security Policy" in text]

    fetch = "url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')"
    assert await page.evaluate(fetch, site.origin) == "refused"
    assert site.paths == []
    with pytest.raises(Exception, match=r"TrustedHTML|Sink type mismatch"):
        await page.evaluate("document.body.innerHTML = '<b>'")


async def test_everything_can_be_done_by_keyboard(api, console, expect):
    page, keys = console.page, console.page.keyboard
    await page.goto(api.url)
    await expect(console.query).to_be_focused()
    await console.tab_to(page.get_by_label("Session to open or start"))
    await keys.type("voyage\n")
    await keys.type("whale")
    async with page.expect_file_chooser() as choosing:
        await console.tab_to(console.button("Add files"))
        await keys.press("Enter")
    await (await choosing.value).set_files([file("a.txt", "whale whale"), file("b.txt", "a whale")])
    await expect(console.snippets).to_have_text(["whale whale", "a whale"])

    for key in ("/", "ArrowDown", "ArrowDown", "Enter"):
        await keys.press(key)
    await expect(page.get_by_role("dialog", name="b.txt")).to_contain_text("a whale")
    await keys.press("Escape")
    await expect(console.hits.nth(1).get_by_role("button")).to_be_focused()

    await console.tab_to(console.documents.nth(1).locator(".choose"))
    await keys.press("Space")
    await expect(console.snippets).to_have_text(["a whale"])
    for key in ("Tab", "Tab", "Enter", "Tab", "Enter"):
        await keys.press(key)
    await expect(console.snippets).to_have_text(["whale whale"])
    await expect(console.documents).to_have_count(1)
    await expect(console.documents.locator(".choose")).to_be_focused()
    assert (await api.get("b.txt", "voyage")).status == 404


async def test_highlights_count_code_points(api, console, expect):
    await api.put("🐋🐋 𝒳 far off\n" * 40 + "🐋 the whale 🐋 blows\n" + "🐋 calm\n" * 60, "a.txt")
    await console.open(api.url, q="whale blows")
    await expect(console.hits.locator("mark")).to_have_text(["whale", "blows"])
    await console.hits.first.click()
    await expect(console.dialog.locator("[data-line='41'] mark")).to_have_text(["whale", "blows"])


async def test_a_hit_opens_in_its_surroundings_which_extend_to_both_ends(api, console, expect):
    texts = [f"part {n}" + " needle" * (n == 5) for n in range(11)]
    await api.fill(texts)
    await console.open(api.url, q="needle")
    await console.hits.first.click()
    contents = console.dialog.locator(".content")
    await expect(contents).to_have_text(texts[2:9])
    await expect(console.dialog.locator("[aria-current]")).to_contain_text("part 5")
    for name in ("Show earlier text", "Show later text"):
        await console.button(name).click()
        await expect(console.button(name)).to_be_hidden()
    await expect(contents).to_have_text(texts)


async def test_hits_say_where_they_are(api, console, expect):
    label = {"id": "1:3", "type": "TEXT", "name": "Label", "characters": "gamma"}
    frame = {"id": "1:2", "type": "FRAME", "name": "Checkout", "children": [label]}
    await api.put("one\nalpha\nthree\n", "a.txt")
    await api.put(orjson.dumps({"pad": {"x": FILLER[:9000]}, "ships": {"name": "beta"}}), "b.json")
    await api.put(orjson.dumps(frame), "c.figma")
    await console.open(api.url)
    pointer = (await api.search("beta"))["hits"][0]["location"]["pointer"]
    assert pointer
    for query, place in [("alpha", "lines 1–3"), ("beta", pointer), ("gamma", "node 1:3")]:
        await console.query.fill(query)
        await expect(console.hits.first.locator(".place")).to_contain_text(place)
    await expect(console.hits.first.locator(".title")).to_have_text("Checkout › Label")


async def test_dropped_files_go_in_compressed_or_empty(api, console, expect):
    files = {
        "empty.txt": b"",
        "log.ZST": zstd.compress(b"a squid\n"),
        "notes.md.gz": gzip.compress(b"# Sightings\n\na whale\n"),
    }
    await console.open(api.url, q="whale")
    await console.drop(files)
    await expect(console.hits.locator(".title")).to_contain_text(["Sightings"])
    await expect(console.documents.locator(".name")).to_have_text(list(files))
    await expect(console.documents.locator(".badge")).to_have_text(["complete"] * 3)
    assert await api.snippets("squid") == ["a squid"]


@pytest.mark.not_in("firefox", "only Chromium's driver can drop a folder")
async def test_a_dropped_folder_is_explained(api, console, expect, tmp_path):
    (tmp_path / "a.txt").write_text("a whale")
    (tmp_path / "folder").mkdir()
    await console.open(api.url)
    await console.drop_paths(tmp_path / "folder", tmp_path / "a.txt")
    await expect(console.documents.locator(".name")).to_have_text(["a.txt"])
    await expect(console.page.get_by_text("A folder was left out")).to_be_visible()


async def test_a_file_in_another_encoding_is_offered_encodings(api, console, expect):
    await console.open(api.url, q="кит")
    await console.pick("ru.txt", f"first\nбелый кит\n{FILLER * 5}".encode("cp1251"))
    await expect(console.uploads).to_contain_text(["Line 2, character 1 is not valid utf-8"])
    await console.page.get_by_label("Encoding").select_option(label="Cyrillic (windows-1251)")
    await console.button("Upload in this encoding").click()
    await expect(console.snippets).to_contain_text(["белый кит"])
    await expect(console.uploads).to_have_count(0)


async def test_a_file_that_does_not_parse_can_go_in_as_text(api, console, expect):
    await console.open(api.url, q="whale")
    await console.pick("a.json", "{ a whale, }")
    await console.button("Upload as plain text").click()
    await expect(console.snippets).to_have_text(["{ a whale, }"])


async def test_nothing_is_replaced_or_deleted_unasked(api, console, expect):
    await api.put("old whale", "a.txt")
    await console.open(api.url, q="whale")
    await console.pick("a.txt", "new whale")
    await expect(console.uploads).to_contain_text(["already has a document of this name"])
    await console.button("Delete session s").click()
    await console.page.keyboard.press("Enter")
    await expect(console.dialog).to_be_hidden()
    assert await api.snippets("whale") == ["old whale"]

    await console.button("Replace it").click()
    await expect(console.snippets).to_have_text(["new whale"])
    await console.button("Delete session s").click()
    await console.button("Delete").click()
    await expect(console.sessions).to_have_count(0)
    await expect(console.hits).to_have_count(0)


async def test_sessions_and_documents_are_browsed_with_their_state(serve, console, expect):
    api = await serve(stream={"idle_timeout_s": 0.1})
    await api.post([chunk(0, "a"), chunk(4, "b")], "gappy", "broken")
    for n in range(51):
        await api.put("text", f"{n:02}.txt", "many")
    await console.page.goto(api.url)
    await expect(console.documents).to_contain_text(["went quiet · missing chunks: 1–3"])
    await expect(console.documents.locator(".badge")).to_have_text(["partial"])
    await console.sessions.get_by_role("button", name="51 documents").click()
    await expect(console.documents).to_have_count(50)
    await console.button("More documents").click()
    await expect(console.documents.locator(".name")).to_have_text(["50.txt"])
    await console.button("Previous documents").click()
    await expect(console.documents).to_have_count(50)


async def test_newest_first_follows_other_writers_and_survives_a_reload(api, console, expect):
    await console.open(api.url)
    await console.page.get_by_label("Order").select_option(label="Newest first")
    await api.fill(["earlier", "later"])
    await expect(console.snippets).to_have_text(["later", "earlier"])
    await console.page.reload()
    await expect(console.snippets).to_have_text(["later", "earlier"])


async def test_a_refused_or_fruitless_query_is_explained(serve, console, expect):
    api = await serve(limits={"max_query_chars": 10})
    await api.put("a whale")
    await console.open(api.url, q="a rather long query")
    await expect(console.page.get_by_text("A query may have 10 characters")).to_be_visible()
    await console.query.fill("squid")
    await expect(console.page.get_by_text("No passage matches")).to_be_visible()
    await expect(console.page.get_by_text("A query may have")).to_be_hidden()


async def test_a_token_is_asked_for_and_kept_out_of_urls(serve, console, expect):
    api = (await serve(auth={"tokens": TOKENS})).with_token(SECRET)
    await api.put("a whale", session="voyage")
    page, asked = console.page, []
    page.on("request", lambda request: asked.append(request.url))
    field = page.get_by_label("Token", exact=True)
    await page.goto(f"{api.url}/#q=whale")
    await expect(field).to_be_focused()
    await page.keyboard.type("a b\n")
    await expect(page.locator("#token:invalid")).to_have_value("a b")
    await field.clear()
    await page.keyboard.type("wr/ong=\n")
    await expect(page.get_by_text("does not know this token")).to_be_visible()
    await page.keyboard.type(f"{SECRET}\n")
    await expect(console.hits).to_have_count(1)
    await page.reload()
    await console.pick("b.txt", "another whale")
    await expect(console.hits).to_have_count(2)
    await expect(console.uploads).to_have_count(0)
    assert not [url for url in [*asked, page.url] if SECRET in url]
    await console.button("Forget token").click()
    await expect(field).to_be_visible()
    await expect(console.hits).to_have_count(0)


async def test_the_page_fits_a_phone(api, console, expect):
    page = console.page
    await api.put("whale " + "x" * 250, "long" * 100, "s" * 128)
    await page.set_viewport_size({"width": 320, "height": 640})
    await console.open(api.url, session="s" * 128, q="whale", document="long" * 100)
    for rows in (console.hits, console.documents):
        await expect(rows).to_have_count(1)
    assert await page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.not_in("firefox", "its driver cannot change the colour scheme")
async def test_the_page_follows_the_colour_scheme(api, console):
    page, reds = console.page, []
    await console.open(api.url)
    for scheme in ("light", "dark"):
        await page.emulate_media(color_scheme=scheme)
        colour = await page.evaluate("getComputedStyle(document.body).backgroundColor")
        reds.append(int(colour.removeprefix("rgb(").partition(",")[0]))
    assert reds[0] > 200 > 50 > reds[1]


@pytest.mark.parametrize("name", ["nothing.js", "..%2F__init__.py"])
async def test_only_the_consoles_own_files_are_served(api, name):
    assert (await api.request("GET", f"/console/{name}")).error == (404, "unknown_route")
