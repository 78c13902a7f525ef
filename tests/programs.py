"""Real programs that write or read documents. A test that needs one skips without it."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest


def needs(*programs):
    """With CTXSTREAM_TEST_PROGRAMS=1, as in CI, a missing program fails the test instead."""
    missing = [name for name in programs if not shutil.which(name)]
    is_skipped = bool(missing) and os.environ.get("CTXSTREAM_TEST_PROGRAMS") != "1"
    return pytest.mark.skipif(is_skipped, reason=f"install {' and '.join(missing)}")


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


def libreoffice(target, *sources):
    """Convert files with one start of LibreOffice. `target` is as `--convert-to` takes it."""
    with TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation=file://{folder}/profile"
        run("soffice", profile, "--headless", "--convert-to", target, "--outdir", folder, *sources)
        extension = target.partition(":")[0]
        return [Path(folder, f"{source.stem}.{extension}").read_bytes() for source in sources]
