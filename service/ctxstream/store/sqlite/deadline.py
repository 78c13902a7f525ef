"""A search's time limit. The search's thread checks it, and the event loop may cut it short."""

import math
import time

from ctxstream.errors import Unavailable
from ctxstream.store.protocol import too_slow


class Deadline:
    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self._at = time.monotonic() + seconds

    def expire(self) -> None:
        self._at = -math.inf

    def check(self, is_catching_up: bool = False) -> None:
        if time.monotonic() > self._at:
            raise _index_behind() if is_catching_up else too_slow()


def _index_behind() -> Unavailable:
    return Unavailable(
        "search_timeout",
        "The search ran past limits.search_timeout_s, because the index is far behind on this"
        " session. It is catching up: try again when the session's `unindexed` has fallen.",
    )
