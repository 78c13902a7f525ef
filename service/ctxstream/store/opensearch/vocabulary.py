"""Which of some terms the sessions have."""

from collections.abc import Collection, Sequence

from ctxstream.store.opensearch.cluster import Cluster
from ctxstream.store.opensearch.views import Views


async def term_frequencies(
    cluster: Cluster, views: Views, sessions: Sequence[str], terms: Collection[bytes]
) -> dict[bytes, int]:
    raise NotImplementedError
