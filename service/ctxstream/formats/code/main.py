"""The process that splits source code. It ends itself if a window takes too much time or memory."""

import faulthandler
import os
import signal
import sys
from contextlib import suppress

from ctxstream.formats.code.messages import Window
from ctxstream.formats.code.splitting import split

_MAX_MEMORY_BYTES = 512 * 2**20
_LEAST_TIME_S, _TIME_S_PER_BYTE = 2.0, 6 / 2**20
"""Usual code takes a twentieth of that."""


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # there is a lower limit, or the system has none
            resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))


def _limit_time(limit_s: float) -> None:
    """Zero lifts the limit. It counts processor time, so that a busy machine changes no result."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, limit_s)
    elif limit_s:
        faulthandler.dump_traceback_later(4 * limit_s, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among the answers
    _limit_memory()
    while window := Window.read(sys.stdin.buffer):
        _limit_time(_LEAST_TIME_S + _TIME_S_PER_BYTE * len(window.source))
        answer = split(window).dump()
        _limit_time(0)
        output.write(answer)
        output.flush()


if __name__ == "__main__":
    main()
