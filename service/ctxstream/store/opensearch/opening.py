"""Opening a cluster as the store: connect, migrate the indexes, and start any reindexing."""

from contextlib import AsyncExitStack

from ctxstream.errors import CannotStart, Unavailable
from ctxstream.settings import Settings
from ctxstream.store.opensearch import migrations
from ctxstream.store.opensearch.cluster import Cluster
from ctxstream.store.opensearch.location import Location
from ctxstream.store.opensearch.store import OpenSearchStore


async def open_cluster(location: Location, settings: Settings) -> OpenSearchStore:
    cluster = Cluster(location, settings)
    try:
        async with AsyncExitStack() as on_failure:
            on_failure.push_async_callback(cluster.close)
            await migrations.migrate(cluster, settings.opensearch)
            await cluster.detect_replication_type()
            store = OpenSearchStore(cluster, settings)
            await store.start_reindexing_if_outdated()
            on_failure.pop_all()
            return store
    except Unavailable as error:
        raise CannotStart(error.code, error.message) from None
