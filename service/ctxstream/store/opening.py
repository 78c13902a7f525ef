"""Choosing the store that `--db` names."""

from importlib.util import find_spec

from ctxstream.errors import CannotStart
from ctxstream.settings import Settings
from ctxstream.store.opensearch.location import parse_location
from ctxstream.store.protocol import Store
from ctxstream.store.sqlite import lock
from ctxstream.store.sqlite.store import SqliteStore, database_path


async def open_store(settings: Settings, owner: str) -> Store:
    """`owner` is the URL that others are told to use instead of a database file that is taken."""
    if "://" not in settings.store.db:
        return await SqliteStore.open(settings, owner)
    location = parse_location(settings.store.db)
    if find_spec("opensearchpy") is None:
        raise CannotStart(
            "missing_extra",
            "An OpenSearch store needs its client. Run: pip install 'ctxstream[opensearch]'",
        )
    from ctxstream.store.opensearch.store import OpenSearchStore

    return await OpenSearchStore.open(location, settings)


def owner_of(settings: Settings) -> str | None:
    """The URL of the server that has the database to itself, if one does."""
    return None if "://" in settings.store.db else lock.owner_of(database_path(settings))
