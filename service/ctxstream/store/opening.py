"""Choosing the store that `--db` names."""

from importlib.util import find_spec

from ctxstream.errors import CannotStart
from ctxstream.settings import Settings
from ctxstream.store.opensearch.location import parse_location
from ctxstream.store.protocol import Store
from ctxstream.store.sqlite import ownership
from ctxstream.store.sqlite.opening import database_path, open_file


async def open_store(settings: Settings, owner: str, is_scratch: bool = False) -> Store:
    """`owner` is this server's URL. A process that finds the database file locked is given it.

    A file that `is_scratch` will be searched a few times and deleted, so it is never indexed.
    """
    if not settings.store.is_cluster:
        return await open_file(settings, owner, is_scratch)
    location = parse_location(settings.store.db)
    if find_spec("opensearchpy") is None:
        raise CannotStart(
            "missing_extra",
            "An OpenSearch store needs its client. Run: pip install 'ctxstream[opensearch]'",
        )
    from ctxstream.store.opensearch.opening import open_cluster

    return await open_cluster(location, settings)


def owner_of(settings: Settings) -> str | None:
    """The URL of the server that has the database to itself, if one does."""
    return None if settings.store.is_cluster else ownership.owner_of(database_path(settings))
