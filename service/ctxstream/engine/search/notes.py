"""Notes on what in a search was not taken as meant: names that stand for nothing, and operators."""

from collections.abc import Collection, Sequence

from ctxstream.engine.reading.notes import is_from_earlier_release, upload_again
from ctxstream.engine.search.globs import with_globs, without_document
from ctxstream.engine.search.planning import Search
from ctxstream.model.replies import Note
from ctxstream.ranking.filters import Filter, Glob, InDocuments, Under
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.request.node_names import advice_on, is_link, names_in, readings
from ctxstream.request.options import SearchOptions
from ctxstream.store.protocol import Store
from ctxstream.text.boolean import lower_case_operators_in, operators_in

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
    return notes + _on_syntax(search.options)


def _on_syntax(options: SearchOptions) -> list[Note]:
    if options.syntax == "plain":
        words, advice = operators_in(options.q or ""), "set syntax=boolean"
    elif options.q:
        words, advice = lower_case_operators_in(options.q), "write it in capitals"
    else:
        return [{"code": "option_unused", "message": "syntax: there is no q, so it had no effect."}]
    if not words:
        return []
    message = f"Searched for as text: {', '.join(words)}. If you meant an operator, {advice}."
    return [{"code": "operators_as_text", "message": message}]


async def _on_documents(store: Store, search: Search, ranked: Ranked) -> list[Note]:
    seen = {hit.stored.document for hit in ranked.hits}
    names = [name for name in dict.fromkeys(search.options.document) if name not in seen]
    names = await without_document(store, search.plan.sessions, names)
    globs = [Glob(name) for name in names if "*" in name]
    unmatched = await _unmatched(store, search.plan.sessions, _matching_none(globs, seen))
    names = [name for name in names if "*" not in name or Glob(name) in unmatched]
    message = f"There is no document {_listed(names)}. List the documents to see their names."
    return [{"code": "unknown_document", "message": message}] if names else []


async def _unmatched(store: Store, sessions: Sequence[str], globs: list[Glob]) -> list[Glob]:
    """The globs that match no document. In a large session, a search is quicker than a list."""
    large = []
    for session in sessions:
        if globs:
            documents = await store.list_documents(session, "", _MAX_DOCUMENTS)
            globs = _matching_none(globs, [document.address.document for document in documents])
            if len(documents) == _MAX_DOCUMENTS:
                large.append(session)
    if not large:
        return globs
    return [
        glob
        for glob in globs[:_MAX_NAMED]
        if not await _admit_any(store, large, InDocuments(frozenset(), (glob,)))
    ]


def _matching_none(globs: list[Glob], names: Collection[str]) -> list[Glob]:
    return [glob for glob in globs if not any(map(glob.matches, names))]


async def _admit_any(store: Store, sessions: Sequence[str], *filters: Filter) -> bool:
    return bool((await store.rank(Plan(tuple(sessions), None, 1, filters=filters))).matches)


async def _on_nodes(store: Store, search: Search, ranked: Ranked) -> list[Note]:
    given = search.options.under
    names = list(dict.fromkeys(name for each in given for name in names_in(each) or [each]))
    if ranked.matches and len(names) == 1:
        return []
    plan = await with_globs(store, search.plan)
    documents = [rule for rule in plan.filters if isinstance(rule, InDocuments)]
    known = set()
    wanted = {*given, *(each for name in names for each in readings(name))}
    for session in search.plan.sessions:
        for stored in await store.named(session, wanted, _MAX_LOOKED_UP):
            if all(rule.admits(stored) for rule in documents):
                known.add(stored.passage.node_id)
    known.update(name for each in given if each in known for name in names_in(each))
    in_doubt = [name for name in names if known.isdisjoint(readings(name))][:_MAX_NAMED]
    # A search finds a JSON pointer too, and a parent that chunks name but that was never sent.
    unknown = [
        name
        for name in in_doubt
        if not await _admit_any(store, plan.sessions, *documents, Under(frozenset(readings(name))))
    ]
    if not unknown:
        return []
    advice = (
        advice_on(unknown[0]) if ranked.complete else "It may be in a part that is yet to come."
    )
    note: Note = {
        "code": "unknown_node",
        "message": f"There is no node {_listed(unknown)}. {advice}",
    }
    return [note, *await _on_earlier_release(store, plan.sessions, documents)]


async def _on_earlier_release(
    store: Store, sessions: Sequence[str], rules: list[InDocuments]
) -> list[Note]:
    for session in sessions[:_MAX_NAMED]:
        for document in await store.list_documents(session, "", _MAX_DOCUMENTS):
            name = document.address.document
            is_searched = all(rule.admits_name(name) for rule in rules)
            if is_searched and is_from_earlier_release(document.current):
                return [upload_again(name, "the ids of its folded shapes")]
    return []


def _listed(names: Sequence[str]) -> str:
    others = f", nor {len(names) - _MAX_NAMED} others" if len(names) > _MAX_NAMED else ""
    return ", ".join(repr(name[:200]) for name in names[:_MAX_NAMED]) + others
