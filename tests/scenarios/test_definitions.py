"""A query that is an identifier finds its definition."""

import io
import zipfile

import pytest

from tests.agent_calls import over_http

COMMENT = "".join(f"// Parse reads part {n} of a text, as Parse always has.\n" for n in range(9))
FILES = {
    "web/sessions.py": """\
TIMEOUT = 5
timeout = None

class Session:
    def send(self, request):
        return request

    def get(self):
        return self.send(1)

def session():
    return Session()

def _session():
    return session()

def sessions():
    return [session(), _session()]
""",
    "web/adapters.py": """\
class HTTPAdapter:
    def send(self, request):
        return Session().send(request).send()

    def json(self):
        pass

    def timeout(self):
        pass

def get_user():
    pass

def action():
    pass
""",
    "ui/events.ts": "export class Bus {\n  on(a: A) {}\n  do() {}\n}\nfunction $(id) {}\n",
    "ui/a.ts": "const draw = () => draw(draw);\nclass A {\n  draw() {}\n}\n",
    "ui/b.ts": "function draw(canvas, shape) {}\n",
    "url/url.go": f"package url\n\n{COMMENT}func Parse(s string) {{\n\tparse(s)\n}}\n\n"
    "func parse(s string) {}\n\nfunc (u *URL) Parse() {}\n\nfunc Index() {}\n",
    "bytes/find.go": "package bytes\n\nfunc Index() { url.Index(); url.Index() }\n",
    "notes.md": "# Session\nSession session sessions send Parse get do on\n\n"
    "# Law\nA class action is in package.json.\n",
}
FIRST = {
    "class Session:": ["Session", '"Session"', "class Session", "Session()", "+Session -law"],
    "def session():": ["session", "def session"],
    "def _session():": ["_session"],
    "def sessions():": ["sessions"],
    "    def get(self):": ["get", "def get", "self.get"],
    "class HTTPAdapter:": ["httpadapter", "HttpAdapter", "adapters.HTTPAdapter"],
    "def get_user():": ["getUser", "getuser"],
    "    def timeout(self):": ["timeout"],
    "TIMEOUT = 5": ["TIMEOUT"],
    "    def json(self):": ["json", "HTTPAdapter.json", "response.json()"],
    "  on(a: A) {}": ["on", "Bus#on"],
    "  do() {}": ["do", "Bus::do"],
    "function $(id) {}": ["$"],
    "function draw(canvas, shape) {}": ["draw"],
    "func Parse(s string) {": ["Parse", "func Parse", "url.Parse"],
    "func parse(s string) {}": ["parse"],
    "func (u *URL) Parse() {}": ["URL.Parse", "func (u *URL) Parse"],
}


@pytest.fixture
async def project(api):
    for name, text in FILES.items():
        await api.store(text, name)


async def places(api, q, **options):
    return [(hit["document"], hit["title"]) for hit in (await api.search(q, **options))["hits"]]


async def test_each_way_to_ask_starts_at_the_definitions_own_line(api, project):
    for line, queries in FIRST.items():
        for q in queries:
            ranking = await api.search(q, typos=True)
            hit = ranking["hits"][0]
            assert hit["snippet"].split("\n")[0] == line, q
            assert FILES[hit["document"]].split("\n")[hit["snippet_line"] - 1] == line
            assert hit["highlights"] and ranking["did_you_mean"] is None


async def test_a_class_or_a_module_tells_namesakes_apart(api, project):
    for q, document in [
        ("Session.send", "web/sessions.py"),
        ("session.send()", "web/sessions.py"),
        ("HTTPAdapter.send", "web/adapters.py"),
        ("url.Index", "url/url.go"),
        ("bytes.Index", "bytes/find.go"),
    ]:
        whole = (await api.search(q, k=100))["hits"]
        assert (whole[0]["document"], whole[0]["title"]) == (document, q.strip("()").split(".")[1])
        assert await api.all_hits(q, k=1) == whole


async def test_prose_and_file_names_ask_for_no_definition(api, project):
    for q in ("class action", "package.json"):
        assert (await places(api, q))[0] == ("notes.md", "Law")


async def test_a_name_is_found_by_its_words(api, project):
    await api.store("The user may get what a user can get.", "a.txt")
    assert (await places(api, "get user"))[0] == ("web/adapters.py", "get_user")


async def test_other_options_keep_their_meaning(api, project):
    definition, note = ("web/sessions.py", "Session"), ("notes.md", "Session")
    assert (await places(api, "Session NOT law", syntax="boolean"))[0] == definition
    assert (await places(api, "Session", expand=True))[0] == definition
    assert (await places(api, "Sessoin", typos=True))[0] == definition
    assert definition not in await places(api, "Session -class")
    assert await places(api, "Session", document="notes.md") == [note]
    assert await places(api, "$", title_weight=0) == await places(api, "$", by="line") == []
    by_line = await api.snippets("get_user", by="line", k=1)
    assert by_line[0].startswith("def get_user")


async def test_a_definition_is_first_among_many_passages_without_titles(api):
    await api.fill(["retry " * 20, *["nothing"] * 2000])
    await api.store("def retry():\n    pass\n", "a.py")
    assert (await places(api, "retry"))[0] == ("a.py", "retry")


async def test_a_watch_moves_to_a_definition_that_arrives(api):
    await api.store("retry retry retry", "a.txt")
    async with api.watch("retry") as events:
        await events.next("ranking")
        await api.store("def retry():\n    pass\n", "a.py")
        event = await events.next("ranking", matches=2)
    assert event["hits"][0]["document"] == "a.py"


async def test_definitions_are_found_in_an_archive(api):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in FILES.items():
            archive.writestr(name, text)
    await api.store(data.getvalue(), "all.zip")
    for q, member in [("url.Index", "url/url.go"), ("Session.send", "web/sessions.py")]:
        assert (await api.search(q))["hits"][0]["location"]["member"] == member


@pytest.mark.one_store
async def test_an_agent_is_shown_the_file_lines_trail_and_name(api, project):
    async with over_http(api) as agent:
        text, _ = await agent.call("search", q="Session.send", session="s", k=1)
    assert "web/sessions.py lines 5-6 | Session > send\n    def send(self, request):\n" in text
