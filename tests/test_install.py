"""What pip installs works outside the checkout."""

import os
import subprocess
import sys
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.process import clean_environment

ROOT = Path(__file__).resolve().parents[1]

pytestmark = [
    pytest.mark.skipif(
        os.environ.get("CTXSTREAM_TEST_INSTALL") != "1",
        reason="it needs a package index; set CTXSTREAM_TEST_INSTALL=1",
    ),
    pytest.mark.timeout(900),
]


def wheel(folder):
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT]
    subprocess.run(command, check=True)
    (built,) = folder.glob("ctxstream-*.whl")
    return built


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_installed_command_works_outside_the_checkout(tmp_path, requirement):
    venv.create(tmp_path / "venv", with_pip=True)
    python, ctxstream = tmp_path / "venv/bin/python", tmp_path / "venv/bin/ctxstream"
    outside = {"cwd": tmp_path, "env": clean_environment(PYTHONPATH=""), "text": True}

    def run(*command):
        return subprocess.check_output(command, **outside)

    run(python, "-m", "pip", "install", "--quiet", "--no-compile", requirement(tmp_path))
    where = run(python, "-c", "import ctxstream; ctxstream.Client; print(ctxstream.__path__[0])")
    package = Path(where.strip())
    assert package.is_relative_to(tmp_path) and (package / "py.typed").exists()

    (tmp_path / "app.log").write_text("fine\ndisk full\n")
    assert run(ctxstream, "sift", "app.log", "disk").startswith("app.log:2 ")

    serve = [ctxstream, "serve", "--port", "0", "--db", "test.db"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **outside) as server:
        try:
            url = server.stdout.readline().split()[-1]
            run(ctxstream, "push", "app.log", "--url", url)
            assert run(ctxstream, "search", "disk", "--url", url).startswith("app.log:2 ")
            with build_opener(ProxyHandler({})).open(url) as console:
                assert console.headers.get_content_type() == "text/html"
        finally:
            server.terminate()
