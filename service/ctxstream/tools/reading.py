"""The read tool: which of its forms a call asks for, and the one for a passage."""

from collections.abc import Sequence

from ctxstream.errors import BadRequest
from ctxstream.model.replies import FullPassage
from ctxstream.tools import notes, wording
from ctxstream.tools.arguments import HIGHEST_MAX_CHARS, ReadArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import Candidates, best_that_fits, chars_needed, only
from ctxstream.tools.excerpts import PLACES, read_place
from ctxstream.tools.outlines import CURSOR_PREFIX, read_outline
from ctxstream.tools.results import Answer, Reading, noted
from ctxstream.tools.shortening import FEWEST_CHARS, fields_cut, short_passage

_FOR_A_DOCUMENT = (*PLACES, "depth", "cursor")


async def read(backend: Backend, arguments: ReadArguments) -> Answer:
    passage_id, document = arguments.passage_id, arguments.document
    if passage_id and document:
        problem = "Give passage_id or document, not both."
    elif document and (arguments.before or arguments.after):
        problem = "before and after are for passage_id. With document, use lines or node."
    elif document:
        return await _read_document(backend, arguments, document)
    elif given := [name for name in _FOR_A_DOCUMENT if getattr(arguments, name) is not None]:
        problem = f"{given[0]} needs document{', in place of passage_id' * bool(passage_id)}."
    elif passage_id:
        return await _read_passage(backend, arguments, passage_id)
    else:
        problem = "Give the passage_id of a hit, or a document."
    raise BadRequest("bad_parameter", problem)


async def _read_document(backend: Backend, arguments: ReadArguments, document: str) -> Answer:
    cursor = arguments.cursor
    is_text_cursor = cursor and not cursor.startswith(CURSOR_PREFIX)
    if is_text_cursor or any(getattr(arguments, name) for name in PLACES):
        return await read_place(backend, arguments, document)
    if arguments.depth is None or cursor:
        outline = await read_outline(backend, arguments, document)
        return outline or await read_place(backend, arguments, document, [notes.NO_OUTLINE])
    try:
        return await read_place(backend, arguments, document)
    except BadRequest:  # only a design or JSON reads by levels, but headings have them too
        if arguments.depth and (outline := await read_outline(backend, arguments, document)):
            return outline
        raise


async def _read_passage(backend: Backend, arguments: ReadArguments, passage_id: str) -> Answer:
    session, max_chars = arguments.session, arguments.max_chars
    found = await backend.read(
        passage_id, session=session, before=arguments.before, after=arguments.after
    )
    passages = found["passages"]
    receipt = await backend.get_document(passages[0]["document"], session=session)
    warnings = notes.on_state(receipt)

    def answer(shown: Sequence[FullPassage], *cuts: str) -> Answer:
        reading = Reading(passages=list(shown), truncated=bool(cuts))
        return noted(wording.passages_text(shown, session), reading, [*cuts, *warnings])

    whole = answer(passages)
    if (needed := chars_needed(whole)) <= max_chars:
        return whole
    advice = f"max_chars={needed} gives all."
    if needed > HIGHEST_MAX_CHARS:
        advice = "No max_chars holds it all." + " Ask for fewer." * (len(passages) > 1)
    ids = [passage["passage_id"] for passage in passages]
    middle = ids.index(passage_id) if passage_id in ids else 0
    wanted = passages[middle]
    nearest = sorted(range(len(passages)), key=lambda place: abs(place - middle))

    def with_neighbours(count: int) -> Answer:
        shown = [passages[place] for place in sorted(nearest[:count])]
        return answer(shown, f"{notes.left_out(len(passages) - count, 'neighbour')} {advice}")

    def shortened(chars: int) -> Answer:
        short = short_passage(wanted, chars)
        cuts = [notes.cut(fields)] if (fields := fields_cut(wanted, short)) else []
        if len(passages) > 1:
            cuts.append(notes.left_out(len(passages) - 1, "neighbour"))
        return answer([short], " ".join([*cuts, advice])) if cuts else whole

    preferred = [
        only(whole),
        Candidates(range(1, len(passages)), with_neighbours),
        Candidates(range(FEWEST_CHARS, max(len(wanted["content"]), FEWEST_CHARS) + 1), shortened),
    ]
    body = wording.passages_text([wanted], session)
    fallback_text = wording.within(max_chars, body, [f"Cut: {advice}", *warnings])
    return best_that_fits(max_chars, preferred, fallback_text)
