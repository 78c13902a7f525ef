"""Settings of the interpreter and the allocator that suit a process that only serves."""

import ctypes
import gc
import platform
import sys

_SWITCH_INTERVAL_S = 0.001
_M_ARENA_MAX = -8  # of glibc's mallopt


def tune_process() -> None:
    """Call it after the imports, and before any thread starts."""
    # SQLite's threads need the GIL between statements, and by default wait 5 ms for it each time.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    # Collect cycles rarely: uploads make many objects, and reference counts free them all.
    gc.freeze()
    gc.set_threshold(50_000)
    if platform.libc_ver()[0] == "glibc":
        # With a heap for each thread, a cache that several fill would take its size in each.
        # With only one, the two threads that index would keep waiting for its lock. Threads get
        # the heaps in turn as they start, and `open_file` starts those two an odd number apart.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
