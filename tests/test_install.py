"""What pip or uv installs works outside the checkout."""

import os
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.process import clean_environment

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]

pytestmark = [
    pytest.mark.skipif(
        os.environ.get("CTXSTREAM_TEST_INSTALL") != "1",
        reason="it needs a package index; set CTXSTREAM_TEST_INSTALL=1",
    ),
    pytest.mark.timeout(900),
]


PLATFORMS = [
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"),
    *("x86_64-unknown-linux-musl", "aarch64-unknown-linux-musl"),
    *("x86_64-apple-darwin", "aarch64-apple-darwin"),
    *("x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"),
]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_platform_has_wheels_of_everything_and_the_sqlite_that_is_tested(platform, tmp_path):
    """By uv, since `pip download --platform` reads markers as those of the machine it runs on."""
    (tmp_path / "tested.txt").write_text(f"apsw=={version('apsw')}")
    resolve = [*UV, "pip", "compile", ROOT / "pyproject.toml"]
    options = ["--only-binary=:all:", f"--python-platform={platform}", "--constraint=tested.txt"]
    if platform == "aarch64-unknown-linux-musl":  # the one exception, which the README names
        options.append("--no-binary=tree-sitter")

    run = subprocess.run([*resolve, *options], cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0, run.stderr


def test_each_way_to_install_gives_a_working_command(tmp_path):
    """The wheel is built from the sdist, so the sdist must have the scanner's source."""
    subprocess.run([*UV, "build", "--out-dir", tmp_path, ROOT], check=True)
    (sdist,) = tmp_path.glob("ctxstream-*.tar.gz")
    (wheel,) = tmp_path.glob("ctxstream-*.whl")
    venv.create(tmp_path / "venv")
    target = ["--python", tmp_path / "venv/bin/python"]
    pip = [sys.executable, "-m", "pip", "--quiet", *target]

    for install, has_compiler in (
        ([*UV, "pip", "install", *target, wheel], True),
        ([*pip, "install", "--no-compile", f"git+{ROOT.as_uri()}"], True),
        ([*pip, "install", "--no-compile", "--no-cache-dir", sdist], False),
    ):
        compiler = {} if has_compiler else {"CC": str(tmp_path / "no-such-compiler")}
        subprocess.run(install, check=True, env=os.environ | compiler)
        log = assert_works_outside_the_checkout(tmp_path)
        assert log.count("without its compiled scanner") == (not has_compiler)
        subprocess.run([*pip, "uninstall", "--yes", "ctxstream"], check=True)
        for database in tmp_path.glob("test.db*"):
            database.unlink()


def assert_works_outside_the_checkout(tmp_path):
    """Returns the server's log."""
    python, ctxstream = tmp_path / "venv/bin/python", tmp_path / "venv/bin/ctxstream"
    outside = {"cwd": tmp_path, "env": clean_environment(PYTHONPATH=""), "text": True}

    def run(*command):
        return subprocess.check_output(command, **outside)

    where = run(python, "-c", "import ctxstream; ctxstream.Client; print(ctxstream.__path__[0])")
    package = Path(where.strip())
    assert package.is_relative_to(tmp_path) and (package / "py.typed").exists()

    (tmp_path / "app.log").write_text("fine\ndisk full\n")
    assert run(ctxstream, "sift", "app.log", "disk").startswith("app.log:2:disk")

    serve = [ctxstream, "serve", "--port", "0", "--db", "test.db"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(serve, **pipes, **outside) as server:
        try:
            url = server.stdout.readline().split()[-1]
            run(ctxstream, "push", "app.log", "--url", url)
            assert run(ctxstream, "search", "disk", "--url", url).startswith("app.log:2:disk")
            with build_opener(ProxyHandler({})).open(url) as console:
                assert console.headers.get_content_type() == "text/html"
        finally:
            server.terminate()
        return server.stderr.read()
