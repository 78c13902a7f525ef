"""Has a released commit write a database with something of everything, and saves it as a fixture.

Run it once for each released format: `python -m tests.upgrades.sample COMMIT`.
"""

import asyncio
import gzip
import json
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from tests.api_calls import Api, chunk
from tests.formats.archives.building import PNG, zip_of
from tests.formats.pdf.building import pdf_of
from tests.process import ServerProcess

FOLDER = Path(__file__).parent
LOG = b"first walrus line\nsecond walrus line\n"


async def fill(api):
    code = {"file_path": "a.py", "line_number": 3, "syntax_tree": {"a": 1}, "annotations": ["note"]}
    chat = {"role": "user", "weight": 2, "meta": {"n": 1}}
    await api.fill(
        [{"content": "walrus 数据库", **code}, {"content": "a walrus", **chat}], "chunks"
    )
    await api.fill(["a long walrus " * 700], "split")
    await api.post([chunk(1, "walrus"), chunk(3, "end", is_last=True)], "gap", first_chunk_id=1)
    await api.fill(["old walrus"], "staged")
    await api.post([chunk(0, "new walrus")], "staged", replace=True)
    await api.put("# Guide\n\n## Feeding\n\nthe walrus\n", "a.md", "other")
    await api.put('{"zoo": {"animal": "walrus"}}', "a.json", "other")
    text = {"characters": "walrus", "id": "1:2", "name": "Label", "type": "TEXT"}
    frame = {"children": [text], "id": "1:1", "name": "Card", "type": "FRAME"}
    await api.put(json.dumps(frame), "design.json", "other")
    await api.post(
        [chunk(0, "# Wal"), chunk(2, "\n", is_last=True)], "b.md", "pieces", format="auto"
    )
    await api.put(json.dumps(frame), "changed.json", "pieces")
    await api.put_node("1:2", text | {"characters": "seal"}, "changed.json", "pieces")
    await api.put(zip_of({"a.pdf": pdf_of(["", "walrus"]), "b.png": PNG}), "a.zip", "documents")
    await api.put("deleted walrus", "gone")
    await api.delete("gone")
    async with api.open_put("a.log") as upload:
        await upload.send(LOG[:25])
        upload.drop()
    await api.until("a.log", state="partial")
    await api.send_in_turns(["w", "x", "y", "z"], ["walrus"] * 12, "turns")


async def contents(api):
    """All that a client can see, less the scores, which a later analyzer may change."""
    seen = {}
    for totals in (await api.request("GET", "/v1/sessions")).ok["sessions"]:
        path = f"/v1/sessions/{totals['session']}"
        hits = (await api.search(None, totals["session"], order="newest", k=1000))["hits"]
        replies = [await api.request("GET", f"{path}/passages/{h['passage_id']}") for h in hits]
        seen[totals["session"]] = {
            "totals": totals,
            "documents": (await api.request("GET", f"{path}/documents")).ok["documents"],
            "passages": [reply.ok["passages"][0] for reply in replies],
        }
    return seen


def install(commit, folder):
    """The command that runs ctxstream as of that commit."""
    venv.create(folder, with_pip=True)
    python, repository = folder / "bin/python", FOLDER.resolve().parents[1].as_posix()
    source = f"ctxstream[opensearch] @ git+file://localhost{repository}@{commit}"
    subprocess.run([python, "-m", "pip", "install", "--quiet", source], check=True)
    return [python, "-m", "ctxstream"]


async def main(commit):
    with TemporaryDirectory() as name:
        command = install(commit, Path(name) / "venv")
        server = ServerProcess(Path(name), command=command, store={"page_bytes": 4096}).start()
        async with aiohttp.ClientSession() as http:
            await fill(Api(server.url, http))
            server.stop()
            database = server.db.read_bytes()
            seen = await contents(Api(server.start().url, http))
        server.stop()
    stem = f"format-{int.from_bytes(database[60:64])}"  # SQLite's header has user_version there
    for suffix, data in ((".db.gz", database), (".json.gz", json.dumps(seen).encode())):
        with gzip.open(FOLDER / f"{stem}{suffix}", "xb") as file:
            file.write(data)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
