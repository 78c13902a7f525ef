"""The package that `npm pack` makes, as a project of its own uses it."""

import asyncio
import json
import os
import re
import tarfile
import tomllib

import pytest

from tests.javascript.comparing import log
from tests.javascript.running import ROOT, give_up
from tests.programs import run

TSC = ROOT / "node_modules/.bin/tsc"
CONSUMER = """
import { Client, CtxstreamError, type Hit } from "ctxstream";

const client = new Client({ url: new URL("http://localhost:1"), token: null });
const receipt = await client.upload(new Blob(["a"]).stream(), { on_progress: (p) => p.bytes + 1 });
await client.upload(["a", { content: "b", ticket: 7 }], { replaces: [receipt.generation] });
export const hits: Hit[] = (await client.search("a", { session: ["s", "t"], by: "line" })).hits;
for await (const event of client.watch(null, { order: "newest" })) {
  if (event.event === "ranking") hits.push(...event.hits);
  if (event.event === "disconnected") (event.error satisfies CtxstreamError).code.trim();
  // @ts-expect-error: only a ranking has hits
  event.hits;
}
// @ts-expect-error: no such option
client.search("a", { top: 3 });
"""


@pytest.fixture
def project(node_22, tmp_path):
    """A folder in which the package is installed."""
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "package.json").write_text('{"type": "module"}')
    offline = {"npm_config_offline": "true", "npm_config_cache": str(tmp_path / "cache")}
    options = {"cwd": folder, "env": os.environ | offline, "text": True}
    run("npm", "install", "--no-audit", run("npm", "pack", ROOT, **options).split()[-1], **options)
    return folder


def test_it_holds_only_the_client_and_has_the_servers_version(project):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with tarfile.open(project / f"ctxstream-{version}.tgz") as package:
        names = {name.rpartition("/")[2] for name in package.getnames()}
    assert names == {"client.js", "client.d.ts", "package.json", "README.md", "LICENSE"}
    assert [each.name for each in project.glob("node_modules/[!.]*")] == ["ctxstream"]


def test_typescript_checks_a_consumer(project):
    if not TSC.exists():
        give_up("no tsc; run `npm install`")
    (project / "consumer.ts").write_text(CONSUMER)
    options = {"strict": True, "noEmit": True, "module": "nodenext", "target": "es2022"}
    (project / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    assert run(TSC, cwd=project) == b""


async def test_the_listings_of_the_manual_run(project, api):
    listings = re.findall(r"```js\n(.*?)```", (ROOT / "docs/javascript.md").read_text(), re.S)
    (project / "main.js").write_text("".join(listings).replace("http://localhost:8765", api.url))
    size = (project / "app.log").write_bytes((log(1000) + "disk full\n").encode())
    printed = await asyncio.to_thread(run, "node", "main.js", cwd=project, text=True, timeout=60)
    assert [line for line in printed.splitlines() if not line.endswith("so far")] == [
        "boot.log 2 disk full",
        f"0 of {size} bytes",
        *[f"{size} of {size} bytes"] * (printed.count(f"{size} of") or 1),
        "complete 1",
        "cancelled kept",
        "disk 1",
        "boot 1",
    ]
