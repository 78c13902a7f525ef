"""A search's time limit. The search's thread checks it, and the event loop may cut it short."""

import math
import time

from ctxstream.store.protocol import too_slow


class Deadline:
    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self._at = time.monotonic() + seconds

    def expire(self) -> None:
        self._at = -math.inf

    def check(self) -> None:
        if time.monotonic() > self._at:
            raise too_slow()
