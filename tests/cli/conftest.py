import asyncio
import signal
import subprocess
from contextlib import suppress
from typing import NamedTuple

import orjson
import pytest

from tests.process import COMMAND, clean_environment


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def ok(self):
        assert self.code == 0, self.err
        return self.out

    @property
    def json(self):
        return orjson.loads(self.ok)

    @property
    def error(self):
        """The one line of a failure."""
        assert self.code != 0 and len(self.err.splitlines()) == 1, self.err
        return self.err


class Shell:
    """Runs the real command, in a folder of its own and with a temporary folder of its own."""

    def __init__(self, root):
        self.folder, self.temporary = root / "home", root / "temporary"
        self.folder.mkdir()
        self.temporary.mkdir()
        self.environment = clean_environment(TMPDIR=str(self.temporary), TERM="xterm", NO_COLOR="")
        self.processes = []

    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)

    async def start(self, *arguments, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        process = await asyncio.create_subprocess_exec(
            *COMMAND, *arguments, cwd=self.folder, env=self.environment, **streams
        )
        self.processes.append(process)
        return process

    async def modules_loaded_by(self, *arguments):
        self.environment["PYTHONPROFILEIMPORTTIME"] = "1"
        result = await self(*arguments)
        del self.environment["PYTHONPROFILEIMPORTTIME"]
        assert result.ok
        return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}

    async def __call__(self, *arguments, stdin=b""):
        process = await self.start(*arguments)
        out, err = await process.communicate(stdin)
        return Result(process.returncode, out.decode(), err.decode())


@pytest.fixture
def interruptible():
    """A shell's background job ignores SIGINT, and the commands would inherit that from pytest."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
async def shell(tmp_path, interruptible):
    shell = Shell(tmp_path)
    yield shell
    for process in shell.processes:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@pytest.fixture
def cli(shell, api):
    """The same, with a server."""
    shell.environment["CTXSTREAM_URL"] = api.url
    return shell
