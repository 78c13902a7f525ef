"""Has source code split in other processes, which are started at need and then kept.

A few kilobytes of damaged code can make tree-sitter take gigabytes, or minutes in which it heeds
no request to stop. Only a process can be ended then. Starting one for each file would take fifty
times as long as a usual file does.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from ctxstream.errors import CtxstreamError
from ctxstream.formats.code.messages import Split, Window

COMMAND = [sys.executable, "-P", "-m", "ctxstream.formats.code.main"]
MAX_PROCESSES = 2

_BUFFER_BYTES = 256 * 1024
_OUT_OF_TIME = 1 if sys.platform == "win32" else -signal.SIGPROF
"""The status of a process that has ended itself."""


class _Process:
    def __init__(self) -> None:
        try:
            self._popen = subprocess.Popen(
                COMMAND,
                bufsize=_BUFFER_BYTES,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={k: v for k, v in os.environ.items() if not k.startswith("CTXSTREAM_")},
                process_group=0,  # Ctrl-C is for the server, which may let the upload end
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise _cannot_start(error.strerror) from None

    def split(self, window: Window) -> Split:
        """Raises `OSError` or `ValueError` if the process has ended."""
        assert self._popen.stdin and self._popen.stdout
        self._popen.stdin.write(window.dump())
        self._popen.stdin.flush()
        return Split.load(self._popen.stdout.readline())

    def end(self) -> int:
        """Returns its exit status."""
        with suppress(OSError), self._popen:  # it ends when its input does
            pass
        return self._popen.wait()


_slots = threading.Semaphore(MAX_PROCESSES)
_idle: list[_Process] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # or both would read the same answers


def split(window: Window) -> Split:
    """It blocks, and any thread may call it. What cannot be parsed is cut without definitions."""
    with _slots:
        result = _try(window, _take_process())
        if isinstance(result, int) and result != _OUT_OF_TIME:  # this window may not be the cause
            result = _try(window, _Process())
        if isinstance(result, int):
            result = _try(window._replace(language=None), _take_process())
    if isinstance(result, int):
        raise _cannot_start(f"it ended with status {result}")
    return result


@atexit.register
def end_idle_processes() -> None:
    while _idle:
        _idle.pop().end()


def _take_process() -> _Process:
    try:
        return _idle.pop()
    except IndexError:
        return _Process()


def _try(window: Window, process: _Process) -> Split | int:
    """The exit status, if the process ends instead of answering."""
    try:
        result = process.split(window)
    except (OSError, ValueError):
        return process.end()
    if len(_idle) < MAX_PROCESSES:
        _idle.append(process)
    else:
        process.end()
    return result


def _cannot_start(cause: object) -> CtxstreamError:
    return CtxstreamError(
        "worker_failed",
        f"The server cannot start the process that splits source code: {cause}. With format=text"
        " it needs none.",
    )
