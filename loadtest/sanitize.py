"""Fuzz the compiled scanner against the reference, under AddressSanitizer and its kin.

`python -m loadtest.sanitize` needs GCC on Linux. A failure names the seed that repeats it.
"""

import importlib.util
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import ctxstream.text.compiled
from tests.lines.patterns.shape_checks import check_shapes
from tests.text.filter_checks import check_filter
from tests.text.scanner_checks import check

_SOURCE = Path(ctxstream.text.compiled.__file__).with_name("extension.pyx")
_FLAGS = "-shared -fPIC -g -O1 -fwrapv -fsanitize=address,undefined -fno-sanitize-recover=all"


def build(folder: Path) -> Path:
    source, library = folder / "extension.c", folder / "extension.so"
    subprocess.run([sys.executable, "-m", "cython", _SOURCE, "-o", source], check=True)
    headers = f"-I{sysconfig.get_path('include')}"
    subprocess.run(["gcc", *_FLAGS.split(), headers, source, "-o", library], check=True)
    return library


def sanitizing_environment() -> dict[str, str]:
    """Python itself is built without the sanitizer, and frees little at its exit."""
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    options = "detect_leaks=0:quarantine_size_mb=64:hard_rss_limit_mb=1500"
    return os.environ | {"LD_PRELOAD": runtime, "PYTHONMALLOC": "malloc", "ASAN_OPTIONS": options}


def run_checks(library: Path, seeds: range) -> None:
    spec = importlib.util.spec_from_file_location("extension", library)
    assert spec and spec.loader
    compiled = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(compiled)
    for seed in seeds:
        library.with_name("seed").write_text(str(seed))  # a sanitizer ends the process at once
        check(compiled, seed)
        check_shapes(compiled, seed)
        check_filter(compiled, seed)


@click.command(help=__doc__)
@click.option("--seed", default=0, help="The first run's seed; each run has the next.")
@click.option("--runs", default=5000)
@click.option("--library", type=click.Path(path_type=Path), hidden=True)
def main(seed: int, runs: int, library: Path | None) -> None:
    if library:
        run_checks(library, range(seed, seed + runs))
        return
    with TemporaryDirectory() as folder:
        options = [f"--seed={seed}", f"--runs={runs}", f"--library={build(Path(folder))}"]
        command = [sys.executable, "-m", "loadtest.sanitize", *options]
        if subprocess.run(command, env=sanitizing_environment(), check=False).returncode:
            failed = next((each.read_text() for each in Path(folder).glob("seed")), seed)
            raise click.ClickException(f"Repeat it with --seed {failed} --runs 1")
    click.echo(f"{runs} runs agreed with the reference, and the sanitizers found nothing.")


if __name__ == "__main__":
    main()
