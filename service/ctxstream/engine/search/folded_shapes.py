"""A folded shape has no passage to find, so `under` takes the one that it was folded into."""

from dataclasses import replace

from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.ranking.filters import Under
from ctxstream.ranking.plan import Plan
from ctxstream.store.protocol import Store

_MAX_PASSAGES = 5000


async def with_folded_shapes(store: Store, plan: Plan) -> Plan:
    filters = list(plan.filters)
    for index, rule in enumerate(filters):
        if isinstance(rule, Under) and (node_ids := rule.names.difference(rule.pointers)):
            hosts: set[PassageId] = set()
            for session in plan.sessions:
                hosts |= await _hosts(store, await store.named(session, node_ids, _MAX_PASSAGES))
            filters[index] = replace(rule, passages=frozenset(hosts))
    return replace(plan, filters=tuple(filters)) if filters else plan


async def _hosts(store: Store, named: list[StoredPassage]) -> set[PassageId]:
    """The passages of the nearest ancestors that have any, for those layers that have none."""
    hosts: set[PassageId] = set()
    for session, version in {(stored.session, stored.id.version) for stored in named}:
        level = [stored for stored in named if stored.id.version == version]
        while links := _parents_of_folded(level):
            level = await store.linked(
                session, version, "link", links, _MAX_PASSAGES, with_unlisted=True
            )
            hosts.update(stored.id for stored in level if not stored.passage.is_unlisted)
    return hosts


def _parents_of_folded(level: list[StoredPassage]) -> set[str]:
    passages = [stored.passage for stored in level]
    listed = {passage.link for passage in passages if not passage.is_unlisted}
    return {each.parent_link for each in passages if each.parent_link and each.link not in listed}
