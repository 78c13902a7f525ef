"""The main paths of the console and of /client.js in WebKit."""

import pytest
import requests

from tests.api_calls import PATIENCE_S, document_path
from tests.browsers.engines import chosen_engines
from tests.browsers.webkit import Tab, webkit_driver

pytestmark = [
    pytest.mark.skipif("webkit" not in chosen_engines(), reason="not in CTXSTREAM_TEST_ENGINES"),
    pytest.mark.filterwarnings("ignore:setting remote_server_addr"),  # Selenium's own call
]

QUERY = "[aria-label=Query]"
SNIPPETS = "[aria-label=Hits] .snippet"
STATE = "#ranking-state"
FILLER = "".join(f"routine entry number {n} with nothing to report\n" for n in range(20_000))


@pytest.fixture(scope="module")
def driver(tmp_path_factory, closed_port):
    with webkit_driver(tmp_path_factory.mktemp("webkit"), closed_port) as driver:
        yield driver


@pytest.fixture
def server(driver, spawn):
    """Each has a new port, and so an origin with no stored state."""
    return spawn()


@pytest.fixture
def tab(driver, server):
    tab = Tab(driver)
    yield tab
    failures = tab.failures()
    driver.get("about:blank")
    assert not failures


def put(server, document, text):
    url = server.url + document_path(document)
    requests.put(url, text.encode(), timeout=PATIENCE_S).raise_for_status()


def test_a_file_is_uploaded_searched_and_read_and_back_returns_to_the_hits(server, tab, tmp_path):
    book = tmp_path / "voyage.txt"
    book.write_text(f"{FILLER}\n🐋 the whale blows\n", encoding="utf-8")
    tab.open(f"{server.url}/#session=s&by=passage")
    tab.find("input[type=file]").send_keys(str(book))
    tab.expect("#documents .badge", ["complete"])
    tab.find(QUERY).send_keys("whale")
    tab.expect(f"{SNIPPETS} mark", ["whale"])
    tab.expect(STATE, ["final"])

    tab.find("[aria-label=Hits] button").click()
    tab.expect("dialog[open] mark", ["whale"])
    tab.driver.back()
    tab.expect("dialog[open]", [])
    tab.expect(f"{SNIPPETS} mark", ["whale"])


def test_the_hits_follow_other_writers_across_a_restart(server, tab):
    put(server, "a.txt", "a whale far off")
    tab.open(f"{server.url}/#session=s&q=whale")
    tab.expect(SNIPPETS, ["a whale far off"])
    put(server, "b.txt", "whale whale")
    tab.expect(SNIPPETS, ["whale whale", "a whale far off"])

    server.kill()
    tab.expect(STATE, ["reconnecting"])
    server.start()
    put(server, "c.txt", "whale whale whale")
    tab.expect(SNIPPETS, ["whale whale whale", "whale whale", "a whale far off"])


def test_a_log_is_shown_by_line(server, tab):
    lines = [f"2026-03-01T10:0{n}:00Z {word}" for n, word in enumerate(["ok", "full", "ok"])]
    put(server, "app.log", "\n".join(lines) + "\n")
    tab.open(f"{server.url}/#session=s&q=full&by=line")
    tab.expect("[aria-label=Lines] .number", [":2"])
    tab.expect("[aria-label=Lines] mark", ["full"])


@pytest.mark.parametrize("source", ["text", "new File([text], 'a')", "new Blob([text]).stream()"])
def test_the_client_uploads(server, tab, source):
    text = f"{FILLER}\n🐋 the whale blows\n"
    tab.open(f"{server.url}/#session=s")
    script = f"""async (text) => {{
      const {{ Client }} = await import(`${{origin}}/client.js`);
      const client = new Client({{ url: origin }});
      const receipt = await client.upload({source}, {{ session: "s", document: "a.txt" }});
      const {{ hits }} = await client.search("whale", {{ session: "s", by: "line" }});
      client.close();
      return [receipt.state, hits.map((hit) => hit.location.line)];
    }}"""
    assert tab.run(script, text) == ["complete", [text.count("\n")]]


def test_the_client_watches_with_a_changing_query(server, tab):
    put(server, "a.txt", "a squid")
    tab.open(f"{server.url}/#session=s")
    script = """async () => {
      const { Client } = await import(`${origin}/client.js`);
      const client = new Client({ url: origin });
      const watch = client.watch("whale", { session: "s" });
      const seen = [];
      for await (const { event, hits } of watch) {
        if (event !== "ranking") continue;
        const snippets = hits.map((hit) => hit.snippet).join();
        if (snippets === seen.at(-1)) continue;
        seen.push(snippets);
        if (seen.length === 1) await client.upload("a whale", { session: "s", document: "b.txt" });
        else if (seen.length === 2) watch.change("squid");
        else break;
      }
      client.close();
      return seen;
    }"""
    assert tab.run(script) == ["", "a whale", "a squid"]
