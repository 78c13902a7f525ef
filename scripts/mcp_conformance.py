"""Run the MCP conformance scenarios that apply to a tools-only server, on a throwaway one.

    python scripts/mcp_conformance.py

It needs `npm` from Node 22 on the PATH.
"""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ctxstream.api.process.server import running
from ctxstream.settings import load_settings

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
SCENARIOS = {
    "2025-06-18": ["server-initialize", "ping", "tools-list"],
    "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
    "2026-07-28": [
        "server-stateless",
        "tools-list",
        "http-header-validation",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
        "caching",
    ],
}
# Within those scenarios, these checks need prompts, resources or the suite's own test tools.
NOT_APPLICABLE = {
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}


def install_suite(folder: str) -> Path:
    """Returns its command. `npx` would look the package up again for each scenario."""
    options = [
        "--prefix",
        folder,
        "--prefer-offline",
        "--no-audit",
        "--no-fund",
        "--loglevel=error",
    ]
    subprocess.run(["npm", "install", *options, SUITE], check=True)
    return Path(folder, "node_modules/.bin/conformance")


async def checks_of(command: Path, url: str, revision: str, scenario: str) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        suite = await asyncio.create_subprocess_exec(
            *(command, "server", "--url", url),
            *("--scenario", scenario, "--spec-version", revision, "--output-dir", folder),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await suite.communicate()
        reports = [json.loads(path.read_bytes()) for path in Path(folder).rglob("checks.json")]
    if not reports:
        print(output.decode(errors="replace"))
    return [check for report in reports for check in report if check["id"] not in NOT_APPLICABLE]


async def passes(command: Path, url: str, revision: str, scenario: str) -> bool:
    checks = await checks_of(command, url, revision, scenario)
    passed = sum(check["status"] == "SUCCESS" for check in checks)
    failed = [check for check in checks if check["status"] == "FAILURE"]
    print(f"{revision} {scenario}: {passed} passed, {len(failed)} failed")
    for check in failed:
        print(f"  {check['id']}: {check.get('errorMessage')}")
    return passed > 0 and not failed


async def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = install_suite(folder)
        flags = {"server": {"port": 0}, "store": {"db": f"{folder}/ctxstream.db"}}
        async with running(load_settings(None, flags, environ={})) as server:
            results = [
                await passes(command, f"{server.url}/mcp", revision, scenario)
                for revision, scenarios in SCENARIOS.items()
                for scenario in scenarios
            ]
    return all(results)


if __name__ == "__main__":
    if not shutil.which("npm"):
        sys.exit("npm is not on the PATH. Install Node 22.")
    sys.exit(0 if asyncio.run(main()) else 1)
