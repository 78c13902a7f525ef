"""The list and delete tools."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from ctxstream.errors import BadRequest
from ctxstream.model.replies import Receipt
from ctxstream.tools import wording
from ctxstream.tools.arguments import DEFAULT_SESSION, DeleteArguments, ListArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import best_that_fits, chars_needed, fits, only
from ctxstream.tools.results import Answer, Deletion, DocumentSummary, Listing, noted, with_notes

_DEFAULT_DOCUMENTS_SHOWN = 20
_INCOMPLETE = "An open or partial document is incomplete, so text may be missing."


class _Page(NamedTuple):
    heading: str
    lines: list[str]
    listing: Listing
    notes: list[str]

    @property
    def answer(self) -> Answer:
        return noted("\n".join([self.heading, *self.lines]), self.listing, self.notes)


async def list_names(backend: Backend, arguments: ListArguments) -> Answer:
    page_of: Callable[[int], Awaitable[_Page]]
    if arguments.session:
        page_of = partial(_documents, backend, arguments.session, arguments.cursor)
    else:
        page_of = partial(_sessions, backend, arguments.cursor)
    limit, max_chars = arguments.limit, arguments.max_chars
    while not fits((page := await page_of(limit)).answer, max_chars) and limit > 1:
        listed = max(len(page.listing["documents"]), len(page.listing.get("sessions", ())))
        limit = max(listed * 2 // 3, 1)
    cut = f"Cut: list again with max_chars={chars_needed(page.answer)}."
    fallback_text = wording.within(
        max_chars, "\n".join(page.lines) or page.heading, [cut, *page.notes]
    )
    return best_that_fits(max_chars, [only(page.answer)], fallback_text)


async def delete(backend: Backend, arguments: DeleteArguments) -> Answer:
    session, document = arguments.session, arguments.document
    deletion = Deletion(session=session, document=document)
    if node := arguments.node:
        if not document:
            raise BadRequest("bad_parameter", "node needs document: the one that has the node.")
        await backend.delete_node(document, node, session=session)
        deletion["node"] = node
        text = (
            f"Deleted node {wording.quoted(node)} and all below it from {wording.quoted(document)}."
        )
    elif document:
        await backend.delete_document(document, session=session)
        text = f"Deleted {wording.quoted(document)} from session {session}."
    elif "session" in arguments.model_fields_set:
        await backend.delete_session(session)
        text = f"Deleted session {session} and all its documents."
    else:
        raise BadRequest("bad_parameter", "Name a document, or a session to delete all of it.")
    return Answer(text, with_notes(deletion, [text]))


async def _documents(backend: Backend, session: str, cursor: str | None, limit: int) -> _Page:
    found = await backend.list_documents(session, limit=limit, cursor=cursor)
    documents, more = [_summary(each) for each in found["documents"]], found["next_cursor"]
    notes = [] if documents else ["No documents. Add one with ingest."]
    if any(each["state"] != "complete" for each in documents):
        notes.append(_INCOMPLETE)
    if more:
        notes.append(f'More documents: list(session="{session}", cursor="{more}").')
    lines = list(map(wording.document_line, documents))
    listing = Listing(documents=documents, next_cursor=more)
    return _Page(f"Documents in session {session}:", lines, listing, notes)


async def _sessions(backend: Backend, cursor: str | None, limit: int) -> _Page:
    """The sessions, and the first documents of `default`, the only session most agents use."""
    found = await backend.list_sessions(limit=limit, cursor=cursor)
    sessions, more = found["sessions"], found["next_cursor"]
    lines = list(map(wording.session_line, sessions))
    notes = [] if sessions else ["No sessions. The first ingest makes one."]
    if more:
        notes.append(f'More sessions: list(cursor="{more}").')
    listing = Listing(sessions=sessions, documents=[], next_cursor=more)
    if any(totals["session"] == DEFAULT_SESSION for totals in sessions):
        shown = min(limit, _DEFAULT_DOCUMENTS_SHOWN)
        default = await _documents(backend, DEFAULT_SESSION, None, shown)
        lines += ["", default.heading, *default.lines]
        notes += default.notes
        listing["documents"] = default.listing["documents"]
    return _Page("Sessions:", lines, listing, notes)


def _summary(receipt: Receipt) -> DocumentSummary:
    return {
        "session": receipt["session"],
        "document": receipt["document"],
        "state": receipt["state"],
        "passages": receipt["passages"],
        "bytes": receipt["bytes"],
    }
