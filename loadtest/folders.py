"""How fast a folder of source files is pushed, and kept in step: `python -m loadtest.folders`."""

import random
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

from loadtest.harness import MB, Http, fresh_server, hardware, report, seconds
from tests.process import COMMAND, clean_environment

FILES = 10_000
MIN_SHARE_OF_ONE_FILE = 0.5
MAX_SECOND_OVER_FIRST = 0.1
MAX_SEARCHABLE_S = 1.0

_FILES_A_FOLDER = 20
_SAVES = 20
_PATIENCE_S = 120
_SESSION = "/v1/sessions/default"


class Times(NamedTuple):
    """In seconds. Those of a push include the command's start."""

    as_text: float
    """For the same bytes as one file of plain text."""
    as_code: float
    """For the same bytes as one source file."""
    first: float
    first_as_text: float
    """For the folder with `--format text`, which leaves only what each file costs."""
    second: float
    median_save: float
    worst_save: float


def sources(folder: Path | None, suffix: str, count: int = FILES) -> list[bytes]:
    """Files with text in UTF-8, by default of this Python's libraries, repeated if too few."""
    folders = [folder] if folder else map(sysconfig.get_path, ("stdlib", "purelib"))
    paths = sorted({path for each in folders for path in Path(each).rglob(f"*{suffix}")})
    random.Random(1).shuffle(paths)
    contents = (path.read_bytes() for path in paths if path.is_file())
    usable = (data for data in contents if data.strip() and _is_utf8(data))
    return list(islice(cycle(usable), count))


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data and 0 not in data


def measure(contents: Sequence[bytes], suffix: str = ".py", db: str | None = None) -> Times:
    with TemporaryDirectory(prefix="ctxstream-load-") as scratch:
        project, text, code = (Path(scratch, name) for name in ("project", "a.txt", f"a{suffix}"))
        paths = _write_project(project, contents, suffix)
        text.write_bytes(b"\n".join(contents))
        shutil.copy(text, code)
        as_text, as_code = _alone(db, text), _alone(db, code)
        first_as_text = _alone(db, project, "--format", "text")
        with _server(db) as url:
            http = Http(url)
            first = seconds(_push, url, project)
            assert http.call("GET", _SESSION)["documents"] == len(contents)
            while http.call("GET", _SESSION)["unindexed"]:
                time.sleep(0.2)
            second = median(seconds(_push, url, project) for _ in range(3))
            saves = _saves_while_watching(url, project, paths)
    return Times(as_text, as_code, first, first_as_text, second, median(saves), max(saves))


def _alone(db: str | None, path: Path, *flags: str) -> float:
    with _server(db) as url:
        return seconds(_push, url, path, *flags)


@contextmanager
def _server(db: str | None) -> Iterator[str]:
    with fresh_server(db=db) as server:
        yield server.url
        Http(server.url).call("DELETE", _SESSION)


def _write_project(project: Path, contents: Sequence[bytes], suffix: str) -> list[Path]:
    paths = []
    for number, data in enumerate(contents):
        folder = number // _FILES_A_FOLDER
        path = project / f"part{folder // _FILES_A_FOLDER}/folder{folder}/file{number}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        paths.append(path)
    (project / ".gitignore").write_text("node_modules/\n/build\n*.o\n*.py[cod]\n!keep.o\n")
    return paths


def _start_push(url: str, path: Path, *flags: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*COMMAND, "push", "--url", url, path, *flags],
        env=clean_environment(PYTHONDONTWRITEBYTECODE=""),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _push(url: str, path: Path, *flags: str) -> None:
    assert _start_push(url, path, *flags).wait() == 0, f"{path.name} was not pushed"


def _saves_while_watching(url: str, project: Path, paths: Sequence[Path]) -> list[float]:
    """The first save is not counted, since it waits for the command to start."""
    http, rng = Http(url), random.Random(1)
    watching = _start_push(url, project, "--watch")
    try:
        return [_save_until_found(http, rng.choice(paths), rng) for _ in range(_SAVES + 1)][1:]
    finally:
        watching.terminate()
        watching.wait()


def _save_until_found(http: Http, path: Path, rng: random.Random) -> float:
    """It saves as editors do, by renaming a new file over the old."""
    time.sleep(rng.uniform(0.2, 0.6))
    word = "".join(rng.choices("bcdfghjklmnpqrtvwxz", k=12))
    draft = path.with_name(f"{path.name}.tmp")
    draft.write_bytes(path.read_bytes() + f"\n{word}\n".encode())
    draft.replace(path)
    began = time.perf_counter()
    while not http.call("GET", f"{_SESSION}/search?q={word}")["matches"]:
        assert time.perf_counter() - began < _PATIENCE_S, f"{path.name} never became searchable"
        time.sleep(0.02)
    return time.perf_counter() - began


@click.command(help=__doc__)
@click.argument("folder", required=False, type=click.Path(True, file_okay=False, path_type=Path))
@click.option("--suffix", default=".py", show_default=True, help="Which of its files to take.")
@click.option("--db", help="The store of the servers that are started. Default: a temporary file.")
def main(folder: Path | None, suffix: str, db: str | None) -> None:
    click.echo(hardware())
    if not (contents := sources(folder, suffix)):
        raise click.UsageError(f"There is no {suffix} file in {folder}.")
    size_mb, found = sum(map(len, contents)) / MB, measure(contents, suffix, db)
    report(f"A first push of {FILES:,} files, {size_mb:.0f} MB", f"{found.first:.1f} s")
    for what, alone, together in (
        ("its rate over that of one source file", found.as_code, found.first),
        ("its rate over that of one text file", found.as_text, found.first),
        ("with --format text, over one text file", found.as_text, found.first_as_text),
    ):
        figure = f"{alone / together:.2f} ({alone:.1f}/{together:.1f} s)"
        report(f"  {what}", figure, alone / together >= MIN_SHARE_OF_ONE_FILE)
    share = found.second / found.first
    figure = f"{share:.3f} ({found.second:.2f} s)"
    report("A second push, over the first", figure, share < MAX_SECOND_OVER_FIRST)
    figure = f"{found.median_save:.2f} {found.worst_save:.2f} s"
    is_met = found.worst_save <= MAX_SEARCHABLE_S
    report("With --watch, from a save until searchable: median, worst", figure, is_met)


if __name__ == "__main__":
    main()
