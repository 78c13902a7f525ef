"""Each contender, used as its own users would use it."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol
from urllib.parse import quote

import apsw
import orjson
import tantivy

from ctxstream.text.english import STOP_WORDS
from loadtest.harness import MB, Http, chunk_lines, fresh_server, pieces
from tests.process import ServerProcess

BATCH = 1000


class Contender(Protocol):
    def prepare(self, texts: Sequence[str]) -> Callable[[], None]:
        """Encode now, as a client would. The result loads the texts until they are searchable."""

    def wait_for_index(self) -> None:
        """Return once all that was loaded is in the index on disk. For most, it already is."""

    def search(self, query: str) -> list[tuple[int, str]]:
        """The top 10, each as its text's number and a snippet."""

    def add_one(self, number: int, text: str) -> None:
        """Return once it is searchable."""

    def count(self) -> int: ...


def key_words(query: str) -> list[str]:
    words = re.findall(r"\w+", query.lower())
    return [word for word in words if word not in STOP_WORDS] or words


def batches(texts: Sequence[str]) -> list[list[tuple[int, str]]]:
    return [list(enumerate(texts[n : n + BATCH], n)) for n in range(0, len(texts), BATCH)]


class Ctxstream(Contender):
    def __init__(self, server: ServerProcess, session: str = "bench") -> None:
        self.server = server
        self.http = Http(server.url)
        self.path = f"/v1/sessions/{session}"

    def prepare(self, texts: Sequence[str], document: str = "corpus") -> Callable[[], None]:
        body = chunk_lines(texts)
        return lambda: self.http.call(
            "POST", f"{self.path}/documents/{document}/chunks", pieces(body)
        )

    def wait_for_index(self) -> None:
        while self.http.call("GET", self.path).get("unindexed"):
            time.sleep(0.05)

    def search(self, query: str) -> list[tuple[int, str]]:
        ranking = self.http.call("GET", f"{self.path}/search?q={quote(query)}")
        return [(hit["chunk_id"], hit["snippet"]) for hit in ranking["hits"]]

    def add_one(self, number: int, text: str) -> None:
        body = chunk_lines([text], number, is_last=False)
        self.http.call("POST", f"{self.path}/documents/small/chunks", body)

    def count(self) -> int:
        return int(self.http.call("GET", self.path)["passages"])

    def size_mb(self) -> float:
        """After a clean stop, which folds the log into the file."""
        self.server.stop()
        return float(self.server.db.stat().st_size / MB)


class StockFts5(Contender):
    def __init__(self, folder: Path) -> None:
        self._db = apsw.Connection(str(folder / "stock.db"))
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("CREATE VIRTUAL TABLE t USING fts5(content, tokenize='porter unicode61')")

    def prepare(self, texts: Sequence[str]) -> Callable[[], None]:
        ready = batches(texts)

        def load() -> None:
            for rows in ready:
                with self._db:
                    self._db.executemany("INSERT INTO t (rowid, content) VALUES (?, ?)", rows)

        return load

    def search(self, query: str) -> list[tuple[int, str]]:
        match = " OR ".join(f'"{word}"' for word in key_words(query))
        sql = "SELECT rowid, snippet(t, 0, '[', ']', '…', 40) FROM t(?) ORDER BY rank LIMIT 10"
        return self._db.execute(sql, (match,)).fetchall()

    def add_one(self, number: int, text: str) -> None:
        with self._db:
            self._db.execute("INSERT INTO t (content) VALUES (?)", (text,))

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM t").fetchone()[0])


class Tantivy(Contender):
    def __init__(self, folder: Path) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("number", stored=True)
        builder.add_text_field("content", stored=True, tokenizer_name="en_stem")
        self._schema = builder.build()
        self._index = tantivy.Index(self._schema, str(folder))
        self.writer = self._index.writer()

    def prepare(self, texts: Sequence[str]) -> Callable[[], None]:
        return lambda: self._add(list(enumerate(texts)))

    def search(self, query: str) -> list[tuple[int, str]]:
        searcher = self._index.searcher()
        parsed = self._index.parse_query(" ".join(key_words(query)), ["content"])
        snippets = tantivy.SnippetGenerator.create(searcher, parsed, self._schema, "content")
        found = (searcher.doc(address) for _, address in searcher.search(parsed, 10).hits)
        return [(doc["number"][0], snippets.snippet_from_doc(doc).fragment()) for doc in found]

    def add_one(self, number: int, text: str) -> None:
        self._add([(number, text)])

    def count(self) -> int:
        return self._index.searcher().num_docs

    def _add(self, rows: list[tuple[int, str]]) -> None:
        for number, text in rows:
            self.writer.add_document(tantivy.Document(number=number, content=text))
        self.writer.commit()
        self._index.reload()


class OpenSearch(Contender):
    """One shard, no replica and the `english` analyzer. Repeated answers are not cached."""

    def __init__(self, url: str) -> None:
        self.http = Http(url)
        self.path = f"/ctxstream-bench-{time.time_ns()}"
        content = {"type": "text", "analyzer": "english"}
        layout = {
            "settings": {"number_of_shards": 1, "number_of_replicas": 0},
            "mappings": {"properties": {"content": content}},
        }
        self.http.call("PUT", self.path, layout)

    def prepare(self, texts: Sequence[str]) -> Callable[[], None]:
        line = b'{"index":{"_id":"%d"}}\n%s\n'
        bodies = [
            b"".join(line % (n, orjson.dumps({"content": text})) for n, text in rows)
            for rows in batches(texts)
        ]

        def load() -> None:
            for body in bodies:
                self.http.call("POST", f"{self.path}/_bulk?filter_path=errors", body)
            self.http.call("POST", f"{self.path}/_refresh")

        return load

    def search(self, query: str) -> list[tuple[int, str]]:
        marks = {"fields": {"content": {"fragment_size": 300, "number_of_fragments": 1}}}
        body = {"query": {"match": {"content": query}}, "highlight": marks, "_source": False}
        hits = self.http.call("POST", f"{self.path}/_search", body)["hits"]["hits"]
        return [(int(hit["_id"]), hit.get("highlight", {}).get("content", [""])[0]) for hit in hits]

    def add_one(self, number: int, text: str) -> None:
        self.http.call("PUT", f"{self.path}/_doc/{-1 - number}?refresh=true", {"content": text})

    def count(self) -> int:
        return int(self.http.call("GET", f"{self.path}/_count")["count"])


@contextmanager
def ctxstream(**options: Any) -> Iterator[Ctxstream]:
    with fresh_server(**options) as server:
        yield Ctxstream(server)


@contextmanager
def stock_fts5() -> Iterator[StockFts5]:
    with TemporaryDirectory() as folder:
        yield StockFts5(Path(folder))


@contextmanager
def tantivy_index() -> Iterator[Tantivy]:
    with TemporaryDirectory() as folder:
        index = Tantivy(Path(folder))
        yield index
        index.writer.wait_merging_threads()


@contextmanager
def opensearch_index(url: str) -> Iterator[OpenSearch]:
    index = OpenSearch(url)
    try:
        yield index
    finally:
        index.http.call("DELETE", index.path)
