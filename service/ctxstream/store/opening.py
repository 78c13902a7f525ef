"""Choosing the store that `--db` names."""

from ctxstream.errors import CannotStart
from ctxstream.settings import Settings
from ctxstream.store.protocol import Store
from ctxstream.store.sqlite import lock
from ctxstream.store.sqlite.store import SqliteStore, database_path


async def open_store(settings: Settings, owner: str) -> Store:
    """`owner` is the URL that others are told to use instead of a database file that is taken."""
    if "://" in settings.store.db:
        scheme = settings.store.db.partition("://")[0]
        raise CannotStart("bad_settings", f"No store speaks {scheme}://. Give --db a file's path.")
    return await SqliteStore.open(settings, owner)


def owner_of(settings: Settings) -> str | None:
    """The URL of the server that has the database to itself, if one does."""
    return None if "://" in settings.store.db else lock.owner_of(database_path(settings))
