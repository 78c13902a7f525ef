"""The wall clock, in the unit that stored records use."""

import time


def now_us() -> int:
    return time.time_ns() // 1000
