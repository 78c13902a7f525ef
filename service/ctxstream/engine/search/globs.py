"""A `document` value with `*` is a glob, unless a document has just that name."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ctxstream.errors import BadRequest
from ctxstream.model.document import Address
from ctxstream.ranking.filters import Glob, InDocuments
from ctxstream.ranking.plan import Plan
from ctxstream.store.protocol import Store

_MAX_GLOBS = 100
"""Each is tried on the name of every document."""


async def with_globs(store: Store, plan: Plan) -> Plan:
    """The plan with its globs told from its names. That holds only while no document changes."""
    for index, rule in enumerate(plan.filters):
        if isinstance(rule, InDocuments) and (starred := rule.possible_globs):
            globs = await without_document(store, plan.sessions, starred)
            if len(globs) > _MAX_GLOBS:
                message = f"document has {len(globs)} globs. Send at most {_MAX_GLOBS}."
                raise BadRequest("bad_parameter", message)
            told = InDocuments(rule.names.difference(globs), (*rule.globs, *map(Glob, globs)))
            plan = replace(plan, filters=(*plan.filters[:index], told, *plan.filters[index + 1 :]))
    return plan


async def without_document(
    store: Store, sessions: Sequence[str], names: Collection[str]
) -> list[str]:
    """Those of the names that no document of these sessions has."""
    left = list(names)
    for session in sessions:
        if left:
            found = await store.documents([Address(session, name) for name in left])
            left = [name for name in left if Address(session, name) not in found]
    return left
