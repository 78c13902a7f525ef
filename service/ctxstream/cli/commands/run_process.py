"""The process of `ctxstream run`: starting it, reading its output, and passing signals on."""

import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

_READ_BYTES = 2**20
"""As much as a pipe can hold, so that one read empties it."""
_POLL_S = 0.1
_GRACE_S = 0.5
"""How long output is read after the command has ended, for a `tee` that it started, say."""
_DISCARD = "import os\nwhile os.read(0, 65536): pass"


class Process:
    """It shares our standard input, environment and process group. OSError if it cannot start."""

    def __init__(self, command: Sequence[str]) -> None:
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            close_fds=False,  # it may need one, such as the jobserver of a `make` above us
        )
        self._pipe = cast(IO[bytes], self._process.stdout)
        self.left_a_writer = False
        """Whether a process that it started still had its output open after it had ended."""

    def read_to_end(self, take: Callable[[bytes], None]) -> int:
        """Block until it ends. Returns its exit status, or minus the signal that killed it."""
        with self._pipe:
            if sys.platform == "win32":  # a pipe cannot be polled there
                while data := self._pipe.read(_READ_BYTES):
                    take(data)
            elif not self._read_while_it_runs(take):
                self.left_a_writer = True
                self._discard_the_rest()
        return self._process.wait()

    def send(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def _read_while_it_runs(self, take: Callable[[bytes], None]) -> bool:
        """Whether the pipe's end was reached."""
        deadline = None
        with selectors.DefaultSelector() as selector:
            selector.register(self._pipe, selectors.EVENT_READ)
            while True:
                is_last = deadline is not None and time.monotonic() > deadline
                if selector.select(_POLL_S):
                    if not (data := self._pipe.read(_READ_BYTES)):
                        return True
                    take(data)
                if is_last:
                    return False
                if deadline is None and self._process.poll() is not None:
                    deadline = time.monotonic() + _GRACE_S

    def _discard_the_rest(self) -> None:
        """A daemon would die of SIGPIPE if nobody read the pipe. This reader ends when it does."""
        with suppress(OSError):
            subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _DISCARD],
                cwd="/",
                stdin=self._pipe,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )


def is_from_keyboard(number: signal.Signals) -> bool:
    """Whether a terminal is likely to have sent this signal, and so to the command as well."""
    if number.name not in ("SIGINT", "SIGQUIT"):
        return False
    if sys.platform == "win32":
        return True
    with suppress(OSError), Path(os.ctermid()).open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
