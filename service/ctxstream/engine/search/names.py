"""The names in a plan's filters that only the store can spell out."""

from ctxstream.engine.search.folded_shapes import with_folded_shapes
from ctxstream.engine.search.globs import with_globs
from ctxstream.ranking.plan import Plan
from ctxstream.store.protocol import Store


async def with_names_found(store: Store, plan: Plan) -> Plan:
    """Call it for each ranking, since what a name stands for changes with the session."""
    return await with_folded_shapes(store, await with_globs(store, plan))
