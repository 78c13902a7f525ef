"""Uploads through nginx against direct ones: `python -m loadtest.proxy`."""

import subprocess
import sys
import time
from collections import defaultdict
from contextlib import nullcontext
from operator import truediv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from loadtest.corpus import log_blocks
from loadtest.harness import MB, fresh_server, hardware, report
from tests.client.proxy.nginx import ANY_SIZE, documented, make_certificate, nginx_before
from tests.process import COMMAND, clean_environment

_SEND_CHUNKS = """
import asyncio, sys, ctxstream

async def main():
    lines = sys.stdin.readlines()
    async with ctxstream.Client() as client:
        await client.upload(["".join(lines[n : n + 8]) for n in range(0, len(lines), 8)])

asyncio.run(main())
"""


def upload_s(
    command: list[str], stdin: bytes, lines: str | None, certificate: Path | None
) -> float:
    """On a server of its own. Without `lines` there is no nginx."""
    with fresh_server() as server:
        route = nginx_before(server.url, lines, certificate) if lines else nullcontext(server.url)
        with route as url:
            trust = {"SSL_CERT_FILE": str(certificate)} if certificate else {}
            environment = clean_environment(CTXSTREAM_URL=url, **trust)
            began = time.perf_counter()
            subprocess.run(
                command, input=stdin, env=environment, stdout=subprocess.PIPE, check=True
            )
            return time.perf_counter() - began


@click.command()
@click.option("--size-mb", default=18, show_default=True)
@click.option("--runs", default=3, show_default=True)
def main(size_mb: int, runs: int) -> None:
    """Send a generated log as a file, a pipe and chunks. The routes take turns."""
    click.echo(hardware())
    data = b"".join(log_blocks(size_mb * MB))
    with TemporaryDirectory() as folder:
        log = Path(folder, "a.log")
        log.write_bytes(data)
        routes = {
            "direct": (None, None),
            "nginx, defaults but for the size": (ANY_SIZE, None),
            "nginx as documented": (documented(), None),
            "nginx as documented, with TLS": (documented(), make_certificate(Path(folder))),
        }
        ways = {
            "file": ([*COMMAND, "push", str(log)], b""),
            "pipe with -q": ([*COMMAND, "push", "-", "-q", "error orders"], data),
            "chunks": ([sys.executable, "-c", _SEND_CHUNKS], data),
        }
        for way, (command, stdin) in ways.items():
            times = defaultdict(list)
            for route in list(routes) * runs:
                times[route].append(upload_s(command, stdin, *routes[route]))
            for route, taken in times.items():
                ratio = median(map(truediv, taken, times["direct"]))
                report(f"{size_mb} MB {way}: {route}", f"{median(taken):.1f} s, {ratio:.2f} x")


if __name__ == "__main__":
    main()
