"""How many commands a socket may send. No clock."""

from ctxstream.errors import Overloaded

SAVED_UP_S = 5
"""A client that has been quiet may send this many seconds' commands at once."""


class CommandRate:
    """A token bucket. A command that is refused uses up nothing."""

    def __init__(self, per_s: int, now_s: float) -> None:
        self._per_s = per_s
        self._left = self._most = float(SAVED_UP_S * per_s)
        self._counted_at_s = now_s

    def admit(self, now_s: float) -> None:
        self._left = min(self._left + (now_s - self._counted_at_s) * self._per_s, self._most)
        self._counted_at_s = now_s
        if self._left < 1:
            raise Overloaded(
                "too_many_commands",
                f"A socket may send {self._per_s} commands a second, and {self._most:.0f} at once."
                " This one was not run. Send it again in a moment.",
            )
        self._left -= 1
