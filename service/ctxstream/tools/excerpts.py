"""The read tool, for a place in a document."""

from collections.abc import Sequence
from functools import partial

from ctxstream.errors import BadRequest
from ctxstream.model.replies import Excerpt, Note
from ctxstream.tools import notes
from ctxstream.tools.arguments import ReadArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import OVER_BUDGET, data_chars, fits, text_chars
from ctxstream.tools.results import Answer, Reading, noted, with_notes
from ctxstream.tools.shortening import FEWEST_CHARS

PLACES = ("lines", "page", "cell", "sheet", "member", "node")


async def read_place(
    backend: Backend, arguments: ReadArguments, document: str, said: Sequence[Note] = ()
) -> Answer:
    """To shorten the text it asks again for less: only the engine can make the cursor."""
    place = arguments.model_dump(include={*PLACES, "depth", "cursor"})
    ask = partial(backend.read_document, document, session=arguments.session, **place)
    max_chars = asked_chars = arguments.document_max_chars
    while True:
        excerpt = await ask(max_chars=asked_chars)
        answer = _answer(excerpt, said, max_chars)
        if fits(answer, max_chars):
            return answer
        chars = min(len(excerpt["text"]), asked_chars)
        asked_chars = _chars_that_fit(excerpt["text"], answer, max_chars)
        if asked_chars >= chars or chars <= 1:
            break
    if (needed := text_chars(answer.text)) > max_chars:
        message = f"max_chars leaves no room for text. Raise it to {needed + FEWEST_CHARS} or more."
        raise BadRequest("bad_parameter", message)
    return Answer(answer.text, with_notes(answer.data, [OVER_BUDGET]))


def _answer(excerpt: Excerpt, said: Sequence[Note], max_chars: int) -> Answer:
    text, cursor = excerpt["text"], excerpt["next_cursor"]
    hints = notes.as_sentences([*said, *excerpt["notes"]], max_chars // 4)
    if cursor:
        hints.append(notes.read_on(cursor))
    elif not (text or hints):
        hints.append(notes.NO_TEXT)
    reading = Reading(text=text, truncated=excerpt["truncated"], next_cursor=cursor)
    return noted(text.removesuffix("\n"), reading, hints)


def _chars_that_fit(text: str, answer: Answer, max_chars: int) -> int:
    """An estimate, which takes escapes and emoji to be spread evenly.

    The data may stay too long, rather than hold less text than is of use.
    """

    def scaled(own_chars: int, all_chars: int) -> int:
        return len(text) * (max_chars - all_chars + own_chars) // max(own_chars, 1)

    for_text = scaled(text_chars(text), text_chars(answer.text))
    for_data = scaled(data_chars(text), data_chars(answer.data))
    return max(min(for_text, max(for_data, FEWEST_CHARS)), 1)
