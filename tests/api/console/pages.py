"""What the browser tests do to pages, and the scripts that the manual gives its readers."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from yarl import URL

from ctxstream.engine.access.grants import digest_of

DOCS = Path(__file__).resolve().parents[3] / "docs"
SECRET = "a-secret_of-the-test"
TOKENS = [{"name": "page", "sha256": digest_of(SECRET)}]
FILLER = "".join(f"routine entry number {n} with nothing to report\n" for n in range(2000))
HOLD = "\a"  # one byte, so that no cut of the network can hide it from the relay


def listing(name):
    """The code block of docs/browsers.md whose first line names this file."""
    manual = (DOCS / "browsers.md").read_text(encoding="utf-8")
    return re.search(rf"```\w+\n(?://|<!--) {re.escape(name)}\b.*?\n(.*?)```", manual, re.S)[1]


async def sandboxed_frame(page):
    await page.set_content('<iframe sandbox="allow-scripts" srcdoc="<p>plugin"></iframe>')
    frame = await (await page.query_selector("iframe")).content_frame()
    assert await frame.evaluate("origin") == "null"
    return frame


class Console:
    def __init__(self, page):
        self.page = page
        self.query = page.get_by_role("searchbox", name="Query")
        self.hits = page.get_by_role("list", name="Hits").get_by_role("listitem")
        self.snippets = self.hits.locator(".snippet")
        self.state = page.locator("#ranking-state")
        self.uploads = page.get_by_role("list", name="Uploads").get_by_role("listitem")
        self.sessions = page.get_by_role("region", name="Sessions").get_by_role("listitem")
        self.documents = page.get_by_role("region", name="Documents").get_by_role("listitem")
        self.dialog = page.get_by_role("dialog")
        self.notes = page.get_by_role("list", name="Notes", exact=True).get_by_role("listitem")
        self.branches = page.get_by_role("tree", name="Outline").get_by_role("treeitem")
        self.branch_names = self.branches.locator(".name")
        self.selected = page.get_by_role("treeitem", selected=True).locator(".name")
        self.lines = page.locator("#lines > div")
        self.summary = page.locator("#summary")
        self.unit = page.get_by_role("group", name="Show hits as").locator("[aria-pressed=true]")
        self.entries = page.locator("#entries > li")
        self.numbers = self.entries.locator(".number")
        self.patterns = page.locator("#patterns > li")
        self.bars = page.get_by_role("list", name="Matches over time").get_by_role("button")
        self.chips = page.locator(".chip:visible")

    async def open(self, url, **view):
        await self.page.goto(f"{url}/#{urlencode({'session': 's', **view})}")

    async def pick(self, name, data):
        await self.page.set_input_files("#files", file(name, data))

    async def drop(self, *paths):
        """As the operating system does it, so that a folder is a real folder."""
        devtools = await self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            event = {"type": step, "x": 600, "y": 400, "data": data}
            await devtools.send("Input.dispatchDragEvent", event)

    async def explore(self, url, document, **view):
        await self.open(url, **view)
        await self.button(f"Outline of {document}").click()

    def branch(self, name):
        return self.branches.filter(has=self.page.get_by_text(name, exact=True))

    async def go_to(self, node):
        field = self.page.get_by_role("textbox", name="Go to")
        await field.fill(node)
        await field.press("Enter")

    async def order(self, label):
        await self.page.get_by_label("Order").select_option(label=label)

    async def where(self, condition):
        field = self.page.get_by_label("Condition on a field")
        await field.fill(condition)
        await field.press("Enter")

    async def copied(self):
        await self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        await self.button("Copy").click()
        await self.page.get_by_text("Copied").wait_for()
        return await self.page.evaluate("navigator.clipboard.readText()")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def tab_to(self, target):
        await target.wait_for()
        for _ in range(40):
            await self.page.keyboard.press("Tab")
            if await target.evaluate("node => node === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {target}")


def file(name, data):
    return {
        "name": name,
        "mimeType": "",
        "buffer": data.encode() if isinstance(data, str) else data,
    }


@asynccontextmanager
async def relay(url, hold_at, cuts=False):
    """A way to a server that holds a client's bytes from `hold_at` on, until the event is set.

    If it `cuts`, it then drops the first request that it held, and answers it as a proxy would.
    """
    server, release, pumps = URL(url), asyncio.Event(), []

    async def pump(reader, writer, sender):
        nonlocal cuts
        with suppress(ConnectionError):
            try:
                while data := await reader.read(2**16):
                    before, mark, after = data.partition(hold_at)
                    writer.write(before)
                    if mark:
                        await release.wait()
                        if cuts:
                            cuts = False
                            sender.write(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")
                            return
                    writer.write(mark + after)
                    await writer.drain()
            finally:
                writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(server.host, server.port)
        both_ways = [pump(reader, far_writer, writer), pump(far_reader, writer, far_writer)]
        pumps.extend(map(asyncio.create_task, both_ways))

    listener = await asyncio.start_server(connect, "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}", release
    finally:
        listener.close()
        for task in pumps:
            task.cancel()
        await asyncio.gather(*pumps, return_exceptions=True)
