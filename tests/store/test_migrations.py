"""Which migrations are due, whatever the store."""

import pytest

from ctxstream.errors import CannotStart
from ctxstream.store.migrations import StoredFormat, run_due


async def migrations_run(found):
    ran = []

    async def read_format():
        return found

    async def run(migration, target):
        nonlocal found
        ran.append(migration)
        found = StoredFormat(target)

    await run_due("a.db", ["to 1", "to 2"], read_format, run)
    return ran


@pytest.mark.parametrize(
    ("found", "due"),
    [
        (StoredFormat(0), ["to 1", "to 2"]),
        (StoredFormat(1), ["to 2"]),
        (StoredFormat(1, is_migrating=True), ["to 2"]),
        (StoredFormat(2), []),
    ],
)
async def test_unfinished_migrations_run_in_order_and_all_but_creation_are_logged(
    found, due, caplog
):
    assert await migrations_run(found) == due
    assert caplog.messages == (
        ["migrating a.db from format 1 to 2"] if due and found.number else []
    )


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (StoredFormat(3), "has format 3"),
        (StoredFormat(2, is_migrating=True), "is partly migrated to format 3"),
    ],
)
async def test_a_later_releases_format_is_refused(found, message):
    with pytest.raises(CannotStart, match=f"a.db {message}, newer than this ctxstream's 2"):
        await migrations_run(found)


@pytest.mark.parametrize(
    ("found", "stored"), [(StoredFormat(1), 1), (StoredFormat(1, is_migrating=True), 1_000_001)]
)
def test_the_stored_form_of_a_format_never_changes(found, stored):
    assert (found.encode(), StoredFormat.decode(stored)) == (stored, found)
