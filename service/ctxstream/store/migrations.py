"""What both stores' migrations share: format numbers, and which migrations are due.

A store's format is the layout of its stored data, numbered from 1; an empty store has format 0.
A migration is a function that turns format n into format n + 1. Each store lists its own in its
migrations.py, and runs those that are due when it is opened.
"""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, Self, TypeVar

from ctxstream.errors import CannotStart

log = logging.getLogger(__name__)

M = TypeVar("M")

_MIGRATING = 1_000_000
"""Added to the stored format number while a migration is unfinished.

Every release refuses a number above its own, so one that lacks the migration refuses the
half-changed data, even if it does not know of this offset.
"""


class StoredFormat(NamedTuple):
    """How far a store has been migrated. A later state compares as greater."""

    number: int
    is_migrating: bool = False
    """Whether the migration to `number + 1` has begun."""

    @classmethod
    def decode(cls, stored: int) -> Self:
        return cls(stored - _MIGRATING, True) if stored >= _MIGRATING else cls(stored)

    def encode(self) -> int:
        return self.number + _MIGRATING * self.is_migrating


def require_known(name: str, found: StoredFormat, latest: int) -> None:
    """Refuse a store that a later release has migrated, or begun to migrate."""
    if found > StoredFormat(latest):
        state = "is partly migrated to" if found.is_migrating else "has"
        raise CannotStart(
            "newer_format",
            f"{name} {state} format {found.number + found.is_migrating}, newer than this"
            f" ctxstream's {latest}. Upgrade ctxstream.",
        )


async def run_due(
    name: str,
    migrations: Sequence[M],
    read_format: Callable[[], Awaitable[StoredFormat]],
    run: Callable[[M, int], Awaitable[None]],
) -> None:
    """Run, in order, the migrations that the store called `name` has not finished.

    `run(migration, target)` finishes one and stores `target` as the format. The format is read
    again after each, because another process may be migrating too.
    """
    found = await read_format()
    is_new = not found.number
    while found.number < len(migrations):
        target = found.number + 1
        if not is_new:  # creating a store is not worth a warning
            log.warning("migrating %s from format %d to %d", name, found.number, target)
        await run(migrations[found.number], target)
        found = await read_format()
    require_known(name, found, len(migrations))
