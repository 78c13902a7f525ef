"""The built plugin at work: its main script in the stand-in, and its UI in a browser's frame."""

import asyncio
import itertools
import runpy
from contextlib import asynccontextmanager
from difflib import unified_diff
from pathlib import Path

import orjson
from aiohttp import web
from aiohttp.test_utils import TestServer

from ctxstream.engine.access.grants import digest_of
from tests.api_calls import PATIENCE_S, eventually

PLUGIN = Path(__file__).resolve().parents[2] / "examples" / "figma-plugin"
MANIFEST = orjson.loads((PLUGIN / "manifest.json").read_bytes())
BUILD = runpy.run_path(str(PLUGIN / "build.py"))

SECRET = "a-secret_of-the-test"
TOKENS = [{"name": "figma", "sha256": digest_of(SECRET)}]
FOR_FIGMA = {"server": {"allowed_origins": ["null"]}, "auth": {"tokens": TOKENS}}
SESSION, DOCUMENT = "design", "Shop / Web"

EDITOR = """<!doctype html><body><script>
  const socket = new WebSocket(`ws://${location.host}/sandbox`);
  const frame = Object.assign(document.createElement("iframe"), { width: 360, height: 560 });
  frame.sandbox = "allow-scripts";
  socket.onopen = () => document.body.append(Object.assign(frame, { src: "/ui" }));
  socket.onmessage = ({ data }) =>
    frame.contentWindow.postMessage({ pluginMessage: JSON.parse(data) }, "*");
  onmessage = ({ data }) => socket.send(JSON.stringify(data.pluginMessage));
</script>"""


def domains_for(url):
    """The manifest's list, with the test's server in place of the default one."""
    listed = MANIFEST["networkAccess"]["devAllowedDomains"]
    return [domain.replace("localhost:8765", url.removeprefix("http://")) for domain in listed]


class Figma:
    """The process that runs figma.mjs."""

    def __init__(self, process):
        self.html = self.socket = None
        self._process, self._answers, self._ids = process, {}, itertools.count()

    async def call(self, name, *given):
        answer = self._answers[call_id := next(self._ids)] = asyncio.Future()
        self.write({"id": call_id, "name": name, "given": given})
        return await asyncio.wait_for(answer, PATIENCE_S)

    def write(self, message):
        self._process.stdin.write(orjson.dumps(message) + b"\n")

    async def read(self):
        async for line in self._process.stdout:
            # Like a bridge in UTF-8, this refuses half an emoji.
            message = orjson.loads(line)
            if "html" in message:
                self.html = message["html"]
            elif "ui" in message:
                await self.socket.send_str(orjson.dumps(message["ui"]).decode())
            else:
                self._answers.pop(message["id"]).set_result(message["result"])


@asynccontextmanager
async def running_figma(node):
    pipe = asyncio.subprocess.PIPE
    script = Path(__file__).with_name("figma.mjs")
    process = await asyncio.create_subprocess_exec(
        node, script, stdin=pipe, stdout=pipe, limit=2**28
    )
    figma = Figma(process)
    reading = asyncio.create_task(figma.read())
    try:
        yield figma
    finally:
        reading.cancel()
        if process.returncode is None:
            process.kill()
        await process.communicate()


@asynccontextmanager
async def editor(figma, domains):
    """The URL of a page that holds the UI's frame, and passes its messages on."""

    async def page(request):
        return web.Response(text=EDITOR, content_type="text/html")

    async def ui(request):
        policy = " ".join(["default-src 'unsafe-inline'", *domains])
        headers = {"Content-Security-Policy": policy}
        return web.Response(text=figma.html, content_type="text/html", headers=headers)

    async def sandbox(request):
        socket = figma.socket = web.WebSocketResponse(timeout=0)
        await socket.prepare(request)
        async for message in socket:
            figma.write({"ui": message.json()})
        return socket

    app = web.Application()
    app.add_routes([web.get("/", page), web.get("/ui", ui), web.get("/sandbox", sandbox)])
    async with TestServer(app, host="127.0.0.1") as server:
        yield str(server.make_url("/"))
        if figma.socket is not None:
            await figma.socket.close()


class Plugin:
    def __init__(self, figma, frame, api):
        self.figma, self.frame, self.api = figma, frame, api
        self.status = frame.locator("#status")
        self.notice = frame.locator("#notice")
        self.summary = frame.locator("#summary")
        self.query = frame.locator("#query")
        self.hits = frame.locator("#hits button")
        self.names = self.hits.locator(".name")
        self.button = frame.locator("#export:enabled")

    async def export(self, **settings):
        await self.button.wait_for()
        for name, value in ({"server": self.api.url, "token": SECRET} | settings).items():
            await self.frame.locator(f"#{name}").fill(value)
        await self.button.click()

    async def edit(self, *edits):
        await self.figma.call("edit", *edits)

    async def state(self, name):
        return (await self.figma.call("state"))[name]

    async def settled(self):
        """The receipt, once the plugin has nothing left to send."""

        async def is_idle():
            assert await self.status.text_content() != "Stopped", await self.notice.text_content()
            return await self.state("isIdle")

        await eventually(is_idle)
        return (await self.api.get(DOCUMENT, SESSION)).ok

    async def require_same_as(self, file=None):
        """By default, as a fresh export of the design as it is now."""
        receipt = await self.settled()
        file = file or await self.figma.call("file")
        file = {key: value for key, value in file.items() if value}
        await self.api.store(orjson.dumps(file), DOCUMENT, "fresh", format="figma")
        stored, fresh = await self._seen(SESSION), await self._seen("fresh")
        assert stored == fresh, "\n".join(unified_diff(fresh, stored, "fresh", "stored", n=1))
        return receipt

    async def _seen(self, session):
        """The tree of layers, and all that can be found."""
        parts = await self.api.parts(DOCUMENT, session, max_chars=1_000_000)
        hits = await self.api.all_hits(None, session, order="oldest", k=1000, snippet_chars=2000)
        fields = ("location", "title", "snippet", "hidden")
        found = sorted(repr([hit.get(field) for field in fields]) for hit in hits)
        return "".join(parts).splitlines() + found
