"""While the server is away, no hits pass for those of another search."""

import asyncio

import pytest

from tests.api_calls import Api


@pytest.fixture
async def server(spawn, http, console, expect):
    """It has been killed, with the hits of session s on the page."""
    server = spawn()
    api = Api(server.url, http)
    await api.put("our whale", "a.txt")
    await api.put("their whale", "b.txt", "t")
    await console.open(server.url, q="whale")
    await expect(console.snippets).to_have_text(["our whale"])
    await expect(console.sessions).to_have_count(2)
    server.kill()
    await expect(console.state).to_have_text("reconnecting")
    await expect(console.page.locator("#outage")).to_contain_text("cannot be reached")
    return server


async def test_another_session_has_no_hits_until_the_server_is_back(server, console, expect):
    await expect(console.snippets).to_have_text(["our whale"])
    await console.sessions.last.locator(".choose").click()
    await expect(console.page.get_by_text("The server is out of reach")).to_be_visible()
    for rows in (console.hits, console.documents):
        await expect(rows).to_have_count(0)
    await expect(console.summary).to_be_empty()
    server.start()
    await expect(console.snippets).to_have_text(["their whale"])
    await expect(console.page.get_by_text("reach").filter(visible=True)).to_have_count(0)


async def test_nor_has_another_query(server, console, expect):
    await console.query.fill("squid")
    await expect(console.page.get_by_text("The server is out of reach")).to_be_visible()
    await expect(console.hits).to_have_count(0)


async def test_an_upload_can_be_tried_again_after_a_restart(server, console, expect):
    await console.pick("b.txt", "another whale")
    await expect(console.uploads).to_contain_text(["cannot be reached"])
    server.start()
    await console.button("Try again").click()
    await expect(console.hits).to_have_count(2)
    await expect(console.page.get_by_text("cannot be reached")).to_have_count(0)


@pytest.mark.parametrize("opener", ["#hits .open", "#documents .explore"])
async def test_what_was_opened_meanwhile_shows_once_it_is_back(server, console, expect, opener):
    await console.page.locator(opener).click()
    await expect(console.dialog).to_contain_text("cannot be reached")
    server.start()
    await expect(console.dialog).to_contain_text("our whale")
    await expect(console.dialog).not_to_contain_text("cannot be reached")


async def test_a_server_that_was_stopped_is_out_of_reach_too(spawn, http, console, expect):
    server = spawn()
    await Api(server.url, http).put("our whale", "a.txt")
    await console.open(server.url, q="whale")
    await expect(console.hits).to_have_count(1)
    await asyncio.to_thread(server.stop)
    await expect(console.state).to_have_text("reconnecting")
    await console.query.fill("squid")
    await expect(console.page.get_by_text("The server is out of reach")).to_be_visible()
    await expect(console.page.locator("#search-problem")).to_be_empty()
