"""Has a released commit fill both stores with text whose terms later analyzers change.

Run it once for each released analyzer: `python -m tests.upgrades.analyzer_sample COMMIT`. It needs
CTXSTREAM_TEST_OPENSEARCH.
"""

import asyncio
import gzip
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from ctxstream.settings import load_settings
from ctxstream.store.opensearch.cluster import Cluster, action
from ctxstream.store.opensearch.location import parse_location
from tests.api_calls import Api, ids
from tests.cluster import CLUSTER, ask, prefix_of, scratch_indexes
from tests.process import ServerProcess
from tests.upgrades.sample import FOLDER, install

TEXTS_AND_QUERIES = [
    ("2029-11-04T18:45:09Z backup ended", ['"2029-11-04"', '"18:45:09"', "2029-11-04T18:45:09Z"]),
    ("upgraded to v6.12.3 today", ['"6.12.3"', "v6.12.3"]),
    ("reverted 9be41c07d5aa28f3c6e1b0d47f9a3e52c8d6b1f4", ["9be41c0", "9be41c0*"]),
    ("an invoice of 7,420,000 yen", ["7420000", '"7,420,000"']),
    ("the E-Mail bounced", ["email", '"e-mail"']),
    ("parcel TRK90417 is lost", ["90417", "TRK90417"]),
    ("الباب والمفتاح", ["مفتاح", "والمفتاح", "الباب"]),
    ("ذهب إلى المقهى", ["المقهي", "المقهى"]),
    (r"reply=\u8ba2\u5355\u5931\u8d25 retry", ["订单", "retry"]),
    (r"\u001b[33mthrottled\u001b[0m by the gateway", ["throttled", "gateway"]),
    ("daemon: stalled#012restarting now", ['"stalled restarting"', "stalled"]),
    ("GET /menu/cr%C3%A8me.html", ["crème", "menu"]),
]
QUERIES = {q: number for number, (_, some) in enumerate(TEXTS_AND_QUERIES) for q in some}
"""Each with the id of the chunk that it is for."""
FILLERS = 2500
"""Enough for several batches of reading, and steps of reindexing."""

_INDEXES = ("records", "passages")
_KEPT_SETTINGS = ("analysis", "similarity", "max_terms_count", "refresh_interval")


async def fill(api):
    texts = [text for text, _ in TEXTS_AND_QUERIES]
    await api.fill(texts + ["all is quiet"] * FILLERS)
    await api.store("".join(f"{text}\n" for text in texts), "a.log", "small")


def dump_cluster(db):
    dump = {}
    for name in _INDEXES:
        (index,) = ask("GET", f"/{prefix_of(db)}-{name}").values()
        settings = {k: v for k, v in index["settings"]["index"].items() if k in _KEPT_SETTINGS}
        hits = ask("GET", f"/{prefix_of(db)}-{name}/_search?size=10000")["hits"]["hits"]
        rows = [(hit["_id"], hit["_routing"], hit["_source"]) for hit in hits]
        dump[name] = {"settings": settings, "mappings": index["mappings"], "rows": rows}
    return dump


async def restore_cluster(db, dump):
    cluster = Cluster(parse_location(db), load_settings(None, {}, environ={}))
    try:
        for name, index in dump.items():
            alias = f"{prefix_of(db)}-{name}"
            settings = index["settings"] | {"number_of_replicas": 0}
            body = {"aliases": {alias: {}}, "settings": settings, "mappings": index["mappings"]}
            await cluster.request("PUT", f"/{alias}-1", body)
            await cluster.bulk(action("index", alias, *row) for row in index["rows"])
    finally:
        await cluster.close()


async def write(server):
    """Returns the ids of the chunks that this release finds for each query."""
    server.start()
    try:
        async with aiohttp.ClientSession() as http:
            await fill(api := Api(server.url, http))
            return {q: ids(await api.search(q)) for q in QUERIES}
    finally:
        server.stop()


async def main(commit):
    with TemporaryDirectory() as name, scratch_indexes(CLUSTER) as db:
        folder = Path(name)
        command = install(commit, folder / "venv")
        server = ServerProcess(folder, command=command, store={"page_bytes": 4096})
        found = await write(server)
        assert await write(ServerProcess(folder, db=db, command=command)) == found
        database, cluster = server.db.read_bytes(), dump_cluster(db)
    analyzer = cluster["passages"]["mappings"]["_meta"]["ctxstream"]["analyzer"].partition("+")[0]
    rest = json.dumps({"found": found, "cluster": cluster}).encode()
    for suffix, data in ((".db.gz", database), (".json.gz", rest)):
        with gzip.open(FOLDER / f"analyzer-{analyzer}{suffix}", "xb") as file:
            file.write(data)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
