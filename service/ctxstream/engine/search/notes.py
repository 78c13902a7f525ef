"""Notes on the names in a search that stand for nothing, which would pass for "no matches"."""

from collections.abc import Sequence

from ctxstream.engine.reading.notes import is_from_earlier_release, upload_again
from ctxstream.engine.search.planning import Search
from ctxstream.model.document import Address
from ctxstream.model.replies import Note
from ctxstream.ranking.filters import Filter, InDocuments, Under
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.request.node_names import advice_on, is_link, names_in, readings
from ctxstream.store.protocol import Store

_MAX_NAMED = 10
"""A note names at most this many, and no more are looked up one by one."""
_MAX_LOOKED_UP = 5000
_MAX_DOCUMENTS = 1000


async def on_unknown_names(store: Store, search: Search, ranked: Ranked) -> list[Note]:
    notes = await _on_documents(store, search, ranked) if search.options.document else []
    if any(isinstance(rule, Under) for rule in search.plan.filters) and not (
        notes and not ranked.matches and len(search.options.document) == 1
    ):
        notes += await _on_nodes(store, search, ranked)
    if is_link(search.options.q or ""):
        message = "The link was searched for as words. For its layer, pass it as under, or read it."
        notes.append({"code": "link_as_text", "message": message})
    return notes


async def _on_documents(store: Store, search: Search, ranked: Ranked) -> list[Note]:
    seen = {hit.stored.document for hit in ranked.hits}
    names = [name for name in dict.fromkeys(search.options.document) if name not in seen]
    for session in search.plan.sessions:
        if names:
            found = await store.documents([Address(session, name) for name in names])
            names = [name for name in names if Address(session, name) not in found]
    message = f"There is no document {_listed(names)}. List the documents to see their names."
    return [{"code": "unknown_document", "message": message}] if names else []


async def _on_nodes(store: Store, search: Search, ranked: Ranked) -> list[Note]:
    given, documents = search.options.under, frozenset(search.options.document)
    names = list(dict.fromkeys(name for each in given for name in names_in(each) or [each]))
    if ranked.matches and len(names) == 1:
        return []
    known = set()
    wanted = {*given, *(each for name in names for each in readings(name))}
    for session in search.plan.sessions:
        for stored in await store.named(session, wanted, _MAX_LOOKED_UP):
            if not documents or stored.document in documents:
                known.add(stored.passage.node_id)
    known.update(name for each in given if each in known for name in names_in(each))
    in_doubt = [name for name in names if known.isdisjoint(readings(name))][:_MAX_NAMED]
    unknown = [name for name in in_doubt if not await _has_any_under(store, search, name)]
    if not unknown:
        return []
    advice = (
        advice_on(unknown[0]) if ranked.complete else "It may be in a part that is yet to come."
    )
    note: Note = {
        "code": "unknown_node",
        "message": f"There is no node {_listed(unknown)}. {advice}",
    }
    return [note, *await _on_earlier_release(store, search)]


async def _has_any_under(store: Store, search: Search, name: str) -> bool:
    """For a JSON pointer, and for a parent that chunks name but that was never sent."""
    in_documents = [rule for rule in search.plan.filters if isinstance(rule, InDocuments)]
    filters: tuple[Filter, ...] = (*in_documents, Under(frozenset(readings(name))))
    return bool((await store.rank(Plan(search.plan.sessions, None, 1, filters=filters))).matches)


async def _on_earlier_release(store: Store, search: Search) -> list[Note]:
    for session in search.plan.sessions[:_MAX_NAMED]:
        for document in await store.list_documents(session, "", _MAX_DOCUMENTS):
            name = document.address.document
            is_searched = not search.options.document or name in search.options.document
            if is_searched and is_from_earlier_release(document.current):
                return [upload_again(name, "the ids of its folded shapes")]
    return []


def _listed(names: Sequence[str]) -> str:
    others = f", nor {len(names) - _MAX_NAMED} others" if len(names) > _MAX_NAMED else ""
    return ", ".join(repr(name[:200]) for name in names[:_MAX_NAMED]) + others
