"""Text to load: a real corpus with its headings as queries, and generated logs and designs."""

import itertools
import random
import re
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import orjson
from platformdirs import user_cache_path

from ctxstream.formats.text.parser import split_text

_HEADING = re.compile(r"^(?:(\w[^\n]{5,70})\n[=~^-]{6,}|#+ (\w[^\n]{5,70}))$", re.MULTILINE)
_HAN = re.compile("[\u4e00-\u9fff]")

corpus_option = click.option(
    "--corpus",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of UTF-8 text files. Default: Debian's linux-doc-6.1, fetched once.",
)


@dataclass(frozen=True)
class Corpus:
    distinct: list[str]
    queries: list[str]

    def passages(self, count: int) -> list[str]:
        return list(itertools.islice(itertools.cycle(self.distinct), count))

    @property
    def chinese(self) -> list[str]:
        return [text for text in self.distinct if len(_HAN.findall(text)) > len(text) / 3]


def load_corpus(folder: Path | None, query_count: int = 200) -> Corpus:
    texts = []
    for path in sorted((folder or _linux_docs()).rglob("*")):
        if path.is_file() and b"\0" not in (data := path.read_bytes()):
            texts.append(data.decode(errors="replace"))
    passages = [passage.content for text in texts for passage in split_text(text)]
    # Words alone, so that no contender reads an operator into a query.
    found = (match[1] or match[2] for text in texts for match in _HEADING.finditer(text))
    queries = {" ".join(re.findall(r"[^\W_]+", each)) for each in found if each.isascii()}
    if len(queries) < query_count:  # a corpus with few headings lends its passages' first words
        queries |= {" ".join(re.findall(r"[^\W_]+", text)[:4]) for text in passages}
    ordered = sorted(filter(None, queries))
    if not ordered:
        raise click.ClickException("The corpus has no text.")
    return Corpus(passages, random.Random(1).sample(ordered, min(query_count, len(ordered))))


def _linux_docs() -> Path:
    folder = user_cache_path("ctxstream") / "linux-doc-6.1"
    if folder.exists():
        return folder
    with TemporaryDirectory() as scratch:
        fetch = "apt-get download linux-doc-6.1 && dpkg -x linux-doc-6.1*.deb all"
        if subprocess.run(fetch, shell=True, cwd=scratch, check=False).returncode:
            raise click.ClickException("Cannot fetch Debian's linux-doc-6.1. Give --corpus.")
        flat = Path(scratch, "flat")
        flat.mkdir()
        for n, path in enumerate(sorted(Path(scratch, "all").rglob("*.rst.txt"))):
            path.rename(flat / f"{n:05}-{path.name}")
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(flat, folder)
    return folder


def log_blocks(size_bytes: int) -> Iterator[bytes]:
    """An access log in which every line has an id of its own, and most an address of their own."""
    rng = random.Random(1)
    paths = ["/api/orders", "/api/users", "/static/app.js", "/healthz", "/api/search"]
    levels = ["INFO"] * 18 + ["WARN", "ERROR"]
    ticks = itertools.count()
    while size_bytes > 0:
        lines = []
        for tick in itertools.islice(ticks, 2000):
            second, request = tick // 50, uuid.UUID(int=rng.getrandbits(128))
            lines.append(
                f"2025-03-01T{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}Z"
                f" {rng.choice(levels)} request {request} from"
                f" 10.{rng.getrandbits(4)}.{rng.getrandbits(8)}.{rng.getrandbits(8)}"
                f" GET {rng.choice(paths)} answered 200 in {rng.getrandbits(9)} ms\n"
            )
        block = "".join(lines).encode()
        size_bytes -= len(block)
        yield block


def figma_export(node_count: int) -> Iterator[bytes]:
    """A file response in Figma's key order, minified, at about 810 bytes a node."""
    rng, ids = random.Random(1), itertools.count(1)
    nouns = "Button Card Header Footer Icon Label Input Avatar Badge Menu Price Banner".split()

    def node(kind: str, children: list[Any] | None = None) -> dict[str, Any]:
        n = next(ids)
        box = {key: round(rng.uniform(8, 900), 4) for key in ("x", "y", "width", "height")}
        color = {key: rng.randrange(16) / 15 for key in "rgb"} | {"a": 1}
        fields = {"id": f"{n // 999 + 1}:{n}", "name": f"{rng.choice(nouns)} {n}", "type": kind}
        outline = " ".join(f"L{rng.uniform(0, 99):.4f} {rng.uniform(0, 99):.4f}" for _ in range(13))
        text = {
            "characters": " ".join(rng.choices(nouns, k=8)).lower(),
            "style": {"fontFamily": "Inter", "fontWeight": 400, "fontSize": 14, "lineHeightPx": 20},
        }
        return {
            **fields,
            "scrollBehavior": "SCROLLS",
            **({"children": children, "layoutMode": "VERTICAL"} if children else {}),
            "blendMode": "PASS_THROUGH",
            "absoluteBoundingBox": box,
            "absoluteRenderBounds": box,
            "constraints": {"vertical": "TOP", "horizontal": "LEFT"},
            "fills": [{"blendMode": "NORMAL", "type": "SOLID", "color": color}],
            "fillGeometry": [{"path": f"M0 0{outline}Z", "windingRule": "NONZERO"}],
            "strokes": [],
            "effects": [],
            **(text if kind == "TEXT" else {"cornerRadius": n % 16}),
        }

    def screen() -> dict[str, Any]:
        kinds = ["TEXT", "RECTANGLE"] * 5
        return node("FRAME", [node("FRAME", [node(kind) for kind in kinds]) for _ in range(9)])

    yield b'{"document":{"id":"0:0","name":"Document","type":"DOCUMENT","children":['
    yield b'{"id":"0:1","name":"Screens","type":"CANVAS","children":['
    for index in range(node_count // 100):
        yield b"," * (index > 0) + orjson.dumps(screen())
    yield b']}]},"components":{},"styles":{},"name":"Generated"}'
