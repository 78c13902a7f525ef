"""docs/exporter.js, in a frame whose origin is null, as a Figma plugin's is."""

import asyncio

import pytest

from tests.api.console.pages import DOCS, SECRET, TOKENS, listing, sandboxed_frame

EXPORTER = (DOCS / "exporter.js").read_text(encoding="utf-8")

# As much of Figma as the manual's code.js uses.
RUN_PLUGIN = """([code, html, tree]) => new Promise((closePlugin) => {
  const below = (parent) =>
    (parent.children ?? []).flatMap((node) => [Object.assign(node, { parent }), ...below(node)]);
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts" });
  const loaded = new Promise((resolve) => (frame.onload = resolve));
  const post = (pluginMessage) => frame.contentWindow.postMessage({ pluginMessage }, "*");
  const figma = {
    currentPage: Object.assign(tree, { findAll: () => below(tree) }),
    showUI: (srcdoc) => document.body.append(Object.assign(frame, { srcdoc })),
    ui: { postMessage: (message) => loaded.then(() => post(message)) },
    closePlugin,
  };
  onmessage = ({ data }) => figma.ui.onmessage(data.pluginMessage);
  new Function("figma", "__html__", code)(figma, html);
})"""


def node(node_id, kind, name, *children, **fields):
    return {"id": node_id, "type": kind, "name": name, "children": children, **fields}


@pytest.fixture
async def api(serve):
    server = await serve(
        server={"allowed_origins": ["null"]},
        auth={"tokens": TOKENS},
        stream={"idle_timeout_s": 0.2},
    )
    return server.with_token(SECRET)


@pytest.fixture
async def frame(page, site):
    await page.goto(site.origin)
    frame = await sandboxed_frame(page)
    await frame.add_script_tag(content=EXPORTER)
    return frame


def export(frame, url, nodes, token=SECRET):
    """The receipt, or the error's message. `nodes` is JavaScript."""
    target = {"server": url, "session": "s", "document": "doc", "token": token}
    script = f"target => exportNodes({{ ...target, nodes: {nodes} }}).catch((e) => e.message)"
    return frame.evaluate(script, target)


async def test_the_manuals_plugin_exports_a_tree_with_trail_and_under(api, page, site):
    button = node("1:3", "INSTANCE", "Button", node("1:4", "TEXT", "Label", characters="Pay now"))
    help_text = node("2:2", "TEXT", "Answer", characters="You can pay by card")
    frames = node("1:2", "FRAME", "Checkout", button), node("2:1", "FRAME", "Help", help_text)
    html = listing("ui.html").replace("http://localhost:8765", api.url).replace("TOKEN", SECRET)
    html = html.replace("/* the text of exporter.js */", EXPORTER)
    await page.goto(site.origin)
    arguments = [listing("code.js"), html, node("0:1", "PAGE", "Shop / Web", *frames)]
    assert await page.evaluate(RUN_PLUGIN, arguments) == "Exported 6 passages."

    assert (await api.search("pay", "design"))["matches"] == 2
    (hit,) = (await api.search("pay", "design", under="1:2"))["hits"]
    assert hit["location"] == {"node_id": "1:4", "trail": ["Shop / Web", "Checkout", "Button"]}
    assert (hit["document"], hit["meta"]) == ("Shop / Web", {"type": "TEXT"})
    (hit,) = (await api.search("checkout", "design"))["hits"]
    assert hit["location"]["node_id"] == "1:2"


async def test_a_rejected_node_fails_the_export_and_the_earlier_one_stands(api, frame):
    await export(frame, api.url, "[{ id: '1', text: 'first whale' }]")
    message = await export(frame, api.url, "[{ id: '1', text: 'second whale' }, { id: 2 }]")
    assert "Message 2" in message and "node_id" in message
    assert await api.snippets("whale") == ["first whale"]
    await export(frame, api.url, "[{ id: '1', text: 'third whale' }]")
    assert await api.snippets("whale") == ["third whale"]


async def test_a_wrong_token_fails_the_export(api, frame):
    assert "Cannot connect" in await export(frame, api.url, "[]", token="wrong")


async def test_a_pause_does_not_end_the_export(api, frame):
    nodes = """(async function* () {
      const resumed = new Promise((resolve) => (window.resume = resolve));
      yield { id: "1" };
      await resumed;
      yield { id: "2" };
    })()"""
    exporting = asyncio.create_task(export(frame, api.url, nodes))
    await api.until(state="partial")
    await frame.evaluate("resume()")
    receipt = await exporting
    assert (receipt["state"], receipt["passages"]) == ("complete", 2)


async def test_a_large_design_does_not_pile_up_in_the_browser(api, frame):
    await frame.evaluate("""() => {
      const send = WebSocket.prototype.send;
      window.mostBuffered = 0;
      WebSocket.prototype.send = function (data) {
        send.call(this, data);
        mostBuffered = Math.max(mostBuffered, this.bufferedAmount);
      };
    }""")
    nodes = "Array.from({ length: 1000 }, (_, n) => ({ id: `${n}`, text: 'word '.repeat(1000) }))"
    assert (await export(frame, api.url, nodes))["passages"] == 1000
    assert await frame.evaluate("mostBuffered") < 2**20 + 10_000
