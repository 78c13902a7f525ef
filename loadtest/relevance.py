"""nDCG@10 over HTTP, for folders in BEIR layout: `python -m loadtest.relevance FOLDER...`."""

import asyncio
import csv
import math
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import click
import orjson

from tests.process import ServerProcess

DEPTH = 10
Grades = Mapping[str, int]
"""How relevant each judged document is to one query."""


def ndcg(found: Sequence[str], grades: Grades) -> float:
    """As trec_eval defines it: the gain is the grade."""

    def gain(ranked: Sequence[int]) -> float:
        return sum(max(grade, 0) / math.log2(n) for n, grade in enumerate(ranked[:DEPTH], 2))

    ideal = gain(sorted(grades.values(), reverse=True))
    return gain([grades.get(document, 0) for document in found]) / ideal if ideal else 0.0


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as lines:
        yield from (orjson.loads(line) for line in lines if line.strip())


def read_judged_queries(folder: Path) -> list[tuple[str, Grades]]:
    path = folder / "qrels.tsv"
    grades: dict[str, dict[str, int]] = defaultdict(dict)
    with (path if path.exists() else folder / "qrels/test.tsv").open(encoding="utf-8") as lines:
        for row in filter(None, csv.reader(lines, delimiter="\t")):
            query, document, grade = row
            if grade != "score":  # the header
                grades[query][document] = int(grade)
    texts = {str(query["_id"]): query["text"] for query in read_records(folder / "queries.jsonl")}
    return [(texts[query], judged) for query, judged in grades.items()]


async def chunks_of(folder: Path) -> AsyncIterator[bytes]:
    """A chunk for each document, and then the end marker."""
    count = 0
    for count, record in enumerate(read_records(folder / "corpus.jsonl"), 1):
        content = f"{record.get('title') or ''}\n{record['text']}"
        chunk = {"chunk_id": count - 1, "content": content, "meta": {"id": str(record["_id"])}}
        yield orjson.dumps(chunk) + b"\n"
    yield orjson.dumps({"chunk_id": count, "is_last": True})


async def post(http: aiohttp.ClientSession, path: str, **body: Any) -> Any:
    async with http.post(path, **body) as response:
        if not response.ok:
            raise click.ClickException(f"{response.status}: {await response.text()}")
        return await response.json()


async def measure(http: aiohttp.ClientSession, folder: Path, options: Mapping[str, bool]) -> str:
    queries = read_judged_queries(folder)
    session = f"relevance-{secrets.token_hex(4)}"
    scores = []
    try:
        path = f"/v1/sessions/{session}/documents/corpus/chunks"
        receipt = await post(http, path, data=chunks_of(folder))
        for text, grades in queries:
            # Twice the depth, since a long document is several passages and counts once.
            search = {"sessions": [session], "q": text, "k": 2 * DEPTH, **options}
            hits = (await post(http, "/v1/search", json=search))["hits"]
            scores.append(ndcg(list(dict.fromkeys(hit["meta"]["id"] for hit in hits)), grades))
    finally:
        await http.delete(f"/v1/sessions/{session}")
    return (
        f"{folder.resolve().name:<20} nDCG@{DEPTH} {fmean(scores):.4f}"
        f"  ({len(queries)} queries, {receipt['passages']} passages)"
    )


async def report(
    url: str, token: str | None, folders: Sequence[Path], options: Mapping[str, bool]
) -> None:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with aiohttp.ClientSession(url, headers=headers, timeout=aiohttp.ClientTimeout()) as http:
        for folder in folders:
            click.echo(await measure(http, folder, options))


@contextmanager
def server_at(url: str | None, db: str | None) -> Iterator[str]:
    if url:
        yield url
        return
    with TemporaryDirectory() as folder:
        server = ServerProcess(Path(folder), db=db).start()
        try:
            yield server.url
        finally:
            server.stop()


@click.command()
@click.argument(
    "folders", nargs=-1, required=True, type=click.Path(True, file_okay=False, path_type=Path)
)
@click.option("--url", help="A running server. Default: start one.")
@click.option("--token", envvar="CTXSTREAM_TOKEN", help="For that server.")
@click.option("--db", help="The store of the server that is started. Default: a temporary file.")
@click.option("--expand", is_flag=True, help="Search with expand=true.")
@click.option("--rerank", is_flag=True, help="Search with rerank=true.")
def main(
    folders: Sequence[Path], url: str | None, token: str | None, db: str | None, **options: bool
) -> None:
    """Print nDCG@10 for folders of corpus.jsonl, queries.jsonl and qrels.tsv or qrels/test.tsv."""
    if url and db:
        raise click.UsageError("Give --url or --db, not both.")
    try:
        with server_at(url, db) as address:
            asyncio.run(report(address, token, folders, options))
    except (OSError, aiohttp.ClientError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
