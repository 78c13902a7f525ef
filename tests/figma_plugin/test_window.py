"""What a designer sees and does in the plugin's window."""

import pytest

from ctxstream.engine.access.grants import digest_of
from tests.api_calls import eventually
from tests.figma_plugin.plugin import DOCUMENT, FOR_FIGMA, SECRET, SESSION, TOKENS, domains_for
from tests.figma_plugin.shop import frame, text


async def view_becomes(plugin, page, *selection):
    async def has_view():
        view = await plugin.state("view")
        return view["page"] == page and view["selection"] == list(selection) and view

    return await eventually(has_view)


async def test_colours_styles_and_components_are_found_and_follow_edits(plugin, expect):
    await plugin.api.store("Lagoon is in another document", "notes.txt", SESSION)
    for query, names in {
        "#009999": ["Answer"],
        "lagoon": ["Brand/Lagoon (fill style)"],
        "notifications": ["Bell (component)"],
        "giraffe": [],
    }.items():
        await plugin.query.fill(query)
        await expect(plugin.names).to_have_text(names)
    await expect(plugin.summary).to_have_text("0 matches")
    await plugin.edit(("set", "4:2", {"characters": "No giraffes"}))
    await expect(plugin.hits.locator("mark")).to_have_text(["giraffes"])
    await expect(plugin.hits.locator(".trail")).to_have_text(["Desktop › Cart"])
    await plugin.query.fill("")
    await expect(plugin.hits).to_have_count(0)


async def test_a_misspelt_word_gets_a_suggestion_to_search_for(plugin, expect):
    await plugin.query.fill("notifcations")
    suggestion = plugin.query.locator("~ #suggestion")
    await expect(suggestion).to_have_text("Did you mean notifications?")
    await suggestion.click()
    await expect(plugin.names).to_have_text(["Bell (component)"])
    await expect(suggestion).to_be_hidden()


async def test_a_hit_selects_its_layer_on_its_page(plugin, expect):
    await plugin.query.fill("whales")
    await plugin.hits.filter(has_text="Empty").click()
    assert (await view_becomes(plugin, "0:2", "4:2"))["shown"] == ["4:2"]

    await plugin.query.fill("+label +checkout")
    await plugin.hits.filter(has_text="Label").click()
    await view_becomes(plugin, "0:1", "I2:5;5:2")

    await plugin.query.fill("+parts +canvas")
    await plugin.hits.filter(has_text="canvas").click()
    await view_becomes(plugin, "0:3")

    await plugin.query.fill("lagoon")
    await plugin.hits.filter(has_text="Lagoon").click()
    await expect(plugin.notice).to_contain_text("no layer to select")


async def test_a_designs_text_stays_text(plugin, expect):
    markup = '<img src=x onerror="throw 1"></script><b>bold'
    layer = frame("7:1", markup, text("7:2", markup, f"🐋🐋 {markup} narwhal"))
    await plugin.edit(("create", layer, "0:1"))
    await plugin.query.fill("narwhal")
    await expect(plugin.names).to_have_text([markup])
    await expect(plugin.hits.locator("mark")).to_have_text(["narwhal"])
    await expect(plugin.frame.locator("img, b")).to_have_count(0)


async def test_settings_are_kept_and_nothing_is_sent_unasked(open_plugin, api, expect):
    first = await open_plugin(api)
    await first.export(session="kept")
    await expect(first.status).to_have_text("Up to date")
    second = await open_plugin(api, storage=await first.state("storage"))
    await second.button.wait_for()
    for name, value in {"server": api.url, "session": "kept", "token": SECRET}.items():
        await expect(second.frame.locator(f"#{name}")).to_have_value(value)
    assert await second.state("calls") == ["open"]


async def test_exporting_to_another_session_leaves_the_first_alone(plugin, expect):
    await plugin.frame.locator("summary").click()
    await plugin.export(session="second")
    await plugin.api.until(DOCUMENT, "second", state="complete")
    await plugin.query.fill("giraffe")
    await plugin.edit(("set", "4:2", {"characters": "giraffe"}))
    await expect(plugin.names).to_have_text(["Empty"])
    assert await plugin.api.snippets("giraffe", SESSION) == []


async def test_mistaken_settings_are_explained(serve, open_plugin, expect):
    tokens = [
        *TOKENS,
        {"name": "reader", "sha256": digest_of("reader"), "rights": ["read"]},
        {"name": "team", "sha256": digest_of("team"), "sessions": ["team-*"]},
    ]
    api = await serve(**FOR_FIGMA | {"auth": {"tokens": tokens}})
    plugin = await open_plugin(api.with_token(SECRET))
    for settings, words in [
        ({"token": ""}, "needs a token. `ctxstream token"),
        ({"token": "wrong"}, "does not know this token"),
        ({"token": "reader"}, "may not write"),
        ({"token": "team"}, "team-*"),
        ({"server": api.url.removeprefix("http://")}, "whole address"),
        ({"session": ""}, "session's name"),
        ({"session": "two words"}, "cannot name a session"),
    ]:
        await plugin.export(**{"session": SESSION} | settings)
        await expect(plugin.notice).to_contain_text(words)
    await plugin.export(session=SESSION)
    await plugin.require_same_as()
    await expect(plugin.notice).to_have_text("")


async def test_a_refused_origin_is_told_from_a_stopped_server(serving, open_plugin, expect):
    async with serving(auth={"tokens": TOKENS}) as api:
        plugin = await open_plugin(api)
        await plugin.export()
        await expect(plugin.notice).to_contain_text('allowed_origins = ["null"]')
    await plugin.export()
    await expect(plugin.notice).to_contain_text(f"Nothing answers at {api.url}")


@pytest.mark.parametrize("schemes", [(), ("http",)], ids=["no entry", "no entry for ws"])
async def test_a_server_that_the_manifest_lacks_is_explained(open_plugin, api, expect, schemes):
    domains = [domain for domain in domains_for(api.url) if domain.startswith(schemes)]
    plugin = await open_plugin(api, domains=domains)
    await plugin.export()
    socket_url = api.url.replace("http", "ws")
    await expect(plugin.notice).to_contain_text(f'"{api.url}" and "{socket_url}" to networkAccess')


async def test_it_does_not_overwrite_someone_elses_version_unasked(plugin, expect):
    await plugin.api.store('{"theirs": "giraffe"}', DOCUMENT, SESSION)
    await plugin.edit(("remove", "2:3"))
    await expect(plugin.notice).to_contain_text("Someone else has replaced or deleted")
    assert len(await plugin.api.snippets("giraffe", SESSION)) == 1
    await plugin.export()
    await plugin.require_same_as()


async def test_a_failed_export_leaves_the_earlier_one(plugin, expect):
    await plugin.figma.call("breakExport", "0:2")
    await plugin.frame.locator("summary").click()
    await plugin.export()
    await expect(plugin.notice).to_contain_text("Figma answered: Error: Cannot export")
    assert len(await plugin.api.snippets("whales", SESSION)) == 1
