"""The read tool, for a document's outline."""

from functools import partial

from ctxstream.model.replies import Outline
from ctxstream.tools import notes, wording
from ctxstream.tools.arguments import ReadArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import Candidates, best_that_fits, fits, largest_amount, only
from ctxstream.tools.results import Answer, Reading, noted

CURSOR_PREFIX = "o."
"""Tells an outline's cursor from that of a text, which the same arguments may also ask for."""
_MIN_ENTRY_CHARS = 40
_MAX_ENTRIES = 1000


async def read_outline(backend: Backend, arguments: ReadArguments, document: str) -> Answer | None:
    """None if the document has none. To drop entries it asks again, for their cursor."""
    cursor = arguments.cursor and arguments.cursor.removeprefix(CURSOR_PREFIX)
    ask = partial(
        backend.outline, document, session=arguments.session, depth=arguments.depth, cursor=cursor
    )
    max_chars = arguments.document_max_chars
    outline = await ask(limit=min(max_chars // _MIN_ENTRY_CHARS, _MAX_ENTRIES))
    if not (outline["entries"] or cursor):
        return None
    while (count := len(outline["entries"])) > 1:
        if fits(answer := _answer(outline, arguments, count), max_chars):
            return answer
        fewer = Candidates(range(1, count), partial(_answer, outline, arguments))
        outline = await ask(limit=largest_amount(fewer, partial(fits, max_chars=max_chars)) or 1)
    body = "".join(map(wording.entry_line, outline["entries"])).lstrip()
    fallback_text = wording.within(max_chars, body, _hints(outline, arguments))
    return best_that_fits(max_chars, [only(_answer(outline, arguments, count))], fallback_text)


def _answer(outline: Outline, arguments: ReadArguments, count: int) -> Answer:
    """With fewer than all its entries, it is only to be measured: the cursor is not theirs."""
    entries = outline["entries"][:count]
    reading = Reading(entries=entries, next_cursor=_next_cursor(outline))
    body = "\n".join(["Outline:", *map(wording.entry_line, entries)])
    return noted(body, reading, _hints(outline, arguments))


def _hints(outline: Outline, arguments: ReadArguments) -> list[str]:
    cursor = _next_cursor(outline)
    return [
        *([notes.read_on(cursor)] if cursor else []),
        *notes.as_sentences(outline["notes"], arguments.document_max_chars // 4),
        *notes.on_entries(outline["entries"], arguments.session),
    ]


def _next_cursor(outline: Outline) -> str | None:
    return outline["next_cursor"] and CURSOR_PREFIX + outline["next_cursor"]
