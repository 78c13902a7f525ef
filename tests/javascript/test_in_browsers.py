"""The module that the server serves, in a page on another origin."""

import json

import pytest

from tests.api_calls import Api
from tests.javascript.comparing import assert_same_as_put, log
from tests.javascript.running import run_in_page
from tests.javascript.scripts import (
    KILLED_TWICE,
    OUTAGES,
    TOKEN_OUTCOME,
    TOKENS,
    WITH_TOKENS,
    assert_outages_were_told,
    assert_survived,
)


@pytest.fixture
async def process(spawn, http, page, site):
    """A server that can be killed, and allows the page."""
    await page.goto(site.origin)
    server = spawn(server={"allowed_origins": json.dumps([site.origin])})
    server.api = Api(server.url, http)
    return server


async def test_an_upload_survives_a_killed_server(page, process):
    hooks = {"kill": process.kill, "start": process.start}
    await assert_survived(process, await run_in_page(page, KILLED_TWICE, url=process.url, **hooks))


async def test_a_watch_tells_of_outages_and_outlasts_them(page, process):
    hooks = {"kill": process.kill, "start": process.start}
    assert_outages_were_told(await run_in_page(page, OUTAGES, url=process.url, **hooks))


async def test_a_stream_replaces_a_document_and_a_cancelled_upload_does_not(page, serve, site):
    api = await serve(server={"allowed_origins": [site.origin]})
    await page.goto(site.origin)
    script = """
        await client.upload(new Blob([log(9000)]).stream(), { document: "app.log" });
        const cancelling = new AbortController();
        const on_progress = ({ bytes }) => bytes && cancelling.abort();
        const options = { document: "app.log", signal: cancelling.signal, on_progress };
        const cancelled = await failure(client.upload(log(300_000, "other"), options));
        const faulty = await failure(client.upload("{]", { document: "a.json", session: "t" }));
        return [cancelled.outcome, faulty.code];
    """
    assert await run_in_page(page, script, url=api.url) == ["kept", "bad_document"]
    await assert_same_as_put(api, "app.log", log(9000))


async def test_tokens_in_a_sandboxed_frame_like_a_figma_plugins(page, browser_name, serve, site):
    api = await serve(auth={"tokens": TOKENS}, server={"allowed_origins": ["null"]})
    await page.goto(site.origin)
    await page.evaluate("""() => new Promise((onload) => {
        const frame = { sandbox: "allow-scripts", src: "data:text/html,<body>", onload };
        document.body.append(Object.assign(document.createElement("iframe"), frame));
    }).then(() => {})""")
    frame = page.frames[1]
    assert await frame.evaluate("origin") == "null"
    assert browser_name == "firefox" or not await frame.evaluate("isSecureContext")
    script = f'await new Client({{ url, token: "writer" }}).upload(["unnamed"]); {WITH_TOKENS}'
    assert await run_in_page(page, script, frame, url=api.url) == TOKEN_OUTCOME
