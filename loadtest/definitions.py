"""How often a name finds its definition: `python -m loadtest.definitions FOLDER...`.

The labels come from `ast` for Python and from Universal Ctags for the rest, never from our parser.
"""

import ast
import asyncio
import re
import secrets
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import orjson

from ctxstream import Client
from loadtest.relevance import server_at

MUCH_USED_LINES = 20
"""A name that is on so many lines is much used."""
_TAGGED_SUFFIXES = {".ts", ".tsx", ".js", ".go", ".rs", ".java", ".c", ".h", ".cc", ".cpp", ".hpp"}
_TAGGED_KINDS = {"function", "generator", "method", "func", "class", "struct", "interface"}
_NAME = re.compile(r"[\w$]+")


class Label(NamedTuple):
    name: str
    path: str
    line: int
    is_signature: bool = False
    """A member of an interface is not asked for, but it is one more definition of its name."""


def source_files(folder: Path) -> dict[str, bytes]:
    """By their paths within the folder."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix in {".py", *_TAGGED_SUFFIXES})
    found = {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}
    return {path: data for path, data in found.items() if data.strip()}


def python_labels(path: str, source: bytes) -> Iterator[Label]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield Label(node.name, path, node.lineno)


def tagged_labels(folder: Path, paths: Sequence[str]) -> Iterator[Label]:
    if not paths:
        return
    if not shutil.which("ctags"):
        raise click.ClickException("Code that is not Python needs Universal Ctags. Install it.")
    command = ["ctags", "--output-format=json", "--fields=+n", "--map-TypeScript=+.tsx"]
    command += ["--sort=no", "--extras=-{anonymous}", "-f", "-", "-L", "-"]
    listed = "\n".join(paths).encode()
    tags = subprocess.run(command, cwd=folder, input=listed, capture_output=True, check=True)
    for tag in map(orjson.loads, tags.stdout.splitlines()):
        if tag.get("kind") in _TAGGED_KINDS and _NAME.fullmatch(tag["name"]):
            yield Label(tag["name"], tag["path"], tag["line"], tag.get("scopeKind") == "interface")


def defined_once(folder: Path, files: dict[str, bytes]) -> list[Label]:
    labels = list(tagged_labels(folder, [path for path in files if not path.endswith(".py")]))
    for path, source in files.items():
        labels += python_labels(path, source) if path.endswith(".py") else ()
    counts = Counter(label.name for label in labels)
    return [label for label in labels if counts[label.name] == 1 and not label.is_signature]


def lines_with_each_name(files: dict[str, bytes]) -> Counter[str]:
    lines = (line for data in files.values() for line in data.decode(errors="replace").split("\n"))
    return Counter(name for line in lines for name in set(_NAME.findall(line)))


def is_right(hit: Any, label: Label) -> bool:
    location = hit["location"]
    return hit["document"] == label.path and location["line"] <= label.line <= location["end_line"]


async def ranks_of(
    client: Client, files: dict[str, bytes], labels: Sequence[Label]
) -> dict[Label, int | None]:
    """Each definition's place among the top 3 for its name, from 1."""
    session, ranks = f"definitions-{secrets.token_hex(4)}", {}
    try:
        for path, data in files.items():
            await client.upload(data, document=path, session=session)
        for label in labels:
            hits = (await client.search(label.name, session=session, k=3))["hits"]
            ranks[label] = next((n for n, hit in enumerate(hits, 1) if is_right(hit, label)), None)
    finally:
        await client.delete_session(session)
    return ranks


def summary(ranks: Sequence[int | None]) -> str:
    if not ranks:
        return "0 names"
    first, found = ranks.count(1) / len(ranks), 1 - ranks.count(None) / len(ranks)
    return f"{len(ranks)} names, first {first:.1%}, top 3 {found:.1%}"


async def report(url: str, token: str | None, folders: Sequence[Path], misses: bool) -> None:
    async with Client(url, token=token) as client:
        for folder in folders:
            files = source_files(folder)
            if not (labels := defined_once(folder, files)):
                raise click.ClickException(f"{folder} has no function or class.")
            ranks, uses = await ranks_of(client, files, labels), lines_with_each_name(files)
            much_used = [n for label, n in ranks.items() if uses[label.name] >= MUCH_USED_LINES]
            click.echo(f"{folder}: {summary([*ranks.values()])}; much used: {summary(much_used)}")
            for (name, path, line, _), rank in ranks.items():
                if misses and rank != 1:
                    click.echo(f"  {name} {path}:{line} {rank or 'not in the top 3'}")


@click.command()
@click.argument(
    "folders", nargs=-1, required=True, type=click.Path(True, file_okay=False, path_type=Path)
)
@click.option("--url", help="A running server. Default: start one.")
@click.option("--token", envvar="CTXSTREAM_TOKEN", help="For that server.")
@click.option("--misses", is_flag=True, help="List the definitions that are not first.")
def main(folders: Sequence[Path], url: str | None, token: str | None, misses: bool) -> None:
    """Search each folder for every function and class that it defines once, by name."""
    with server_at(url, None) as address:
        asyncio.run(report(address, token, folders, misses))


if __name__ == "__main__":
    main()
