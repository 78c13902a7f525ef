"""The list and delete tools."""

from collections.abc import Awaitable, Callable
from functools import partial

from ctxstream.errors import BadRequest
from ctxstream.model.replies import Receipt
from ctxstream.tools import wording
from ctxstream.tools.arguments import DEFAULT_SESSION, DeleteArguments, ListArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import fits
from ctxstream.tools.results import Answer, Deletion, DocumentSummary, Listing

_DEFAULT_DOCUMENTS_SHOWN = 20


async def list_names(backend: Backend, arguments: ListArguments) -> Answer:
    page: Callable[[int], Awaitable[Answer]]
    if arguments.session:
        page = partial(_documents, backend, arguments.session, arguments.cursor)
    else:
        page = partial(_sessions, backend, arguments.cursor)
    limit = arguments.limit
    while not fits(answer := await page(limit), arguments.max_chars) and limit > 1:
        listed = max(len(answer.data["documents"]), len(answer.data.get("sessions", ())))
        limit = max(listed * 2 // 3, 1)
    return answer._replace(text=wording.within(arguments.max_chars, answer.text, []))


async def delete(backend: Backend, arguments: DeleteArguments) -> Answer:
    session, document = arguments.session, arguments.document
    if document:
        await backend.delete_document(document, session=session)
        text = f"Deleted {wording.quoted(document)} from session {session}."
    elif "session" in arguments.model_fields_set:
        await backend.delete_session(session)
        text = f"Deleted session {session} and all its documents."
    else:
        raise BadRequest("bad_parameter", "Name a document, or a session to delete all of it.")
    return Answer(text, Deletion(session=session, document=document))


async def _documents(backend: Backend, session: str, cursor: str | None, limit: int) -> Answer:
    found = await backend.list_documents(session, limit=limit, cursor=cursor)
    documents, more = [_summary(each) for each in found["documents"]], found["next_cursor"]
    lines = [f"Documents in session {session}:", *map(wording.document_line, documents)]
    if not documents:
        lines.append("None. Add one with ingest.")
    if more:
        lines.append(f'More: list(session="{session}", cursor="{more}").')
    return Answer("\n".join(lines), Listing(documents=documents, next_cursor=more))


async def _sessions(backend: Backend, cursor: str | None, limit: int) -> Answer:
    """With the first documents of the default session, which is all that most agents use."""
    found = await backend.list_sessions(limit=limit, cursor=cursor)
    sessions, more = found["sessions"], found["next_cursor"]
    lines = ["Sessions:", *map(wording.session_line, sessions)]
    if not sessions:
        lines.append("None. The first ingest makes one.")
    if more:
        lines.append(f'More: list(cursor="{more}").')
    listing = Listing(sessions=sessions, documents=[], next_cursor=more)
    if any(totals["session"] == DEFAULT_SESSION for totals in sessions):
        shown = min(limit, _DEFAULT_DOCUMENTS_SHOWN)
        default = await _documents(backend, DEFAULT_SESSION, None, shown)
        lines += ["", default.text]
        listing["documents"] = default.data["documents"]
    return Answer("\n".join(lines), listing)


def _summary(receipt: Receipt) -> DocumentSummary:
    return {
        "session": receipt["session"],
        "document": receipt["document"],
        "state": receipt["state"],
        "passages": receipt["passages"],
        "bytes": receipt["bytes"],
    }
