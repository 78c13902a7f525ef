"""What the browser tests do to pages."""

from urllib.parse import urlencode

from ctxstream.engine.access.grants import digest_of

SECRET = "a-secret_of-the-test"
TOKENS = [{"name": "page", "sha256": digest_of(SECRET)}]
FILLER = "".join(f"routine entry number {n} with nothing to report\n" for n in range(2000))
NOTE_THE_CHOOSER = """() => {
  window.chooser = null;
  document.onclick = (click) => {
    if (click.target.type !== "file") return;
    click.preventDefault();
    chooser = `#${click.target.id}`;
  };
}"""
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, data] of files) dataTransfer.items.add(new File([new Uint8Array(data)], name));
  document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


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

    async def pick_with(self, button, name, data):
        """Firefox's driver can answer an input's file chooser only once, so none is opened."""
        await self.page.evaluate(NOTE_THE_CHOOSER)
        await button.click()
        await self.page.set_input_files(await self.page.evaluate("chooser"), file(name, data))

    async def exhaust_retries(self):
        """From now on, the client takes each failure for one that has lasted a minute."""
        await self.page.evaluate("() => { let now = 0; performance.now = () => (now += 60_000); }")

    async def drop(self, files):
        await self.page.evaluate(DROP, [(name, list(data)) for name, data in files.items()])

    async def drop_paths(self, *paths):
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
