"""The read tool."""

from collections.abc import Sequence

from ctxstream.model.replies import FullPassage
from ctxstream.tools import wording
from ctxstream.tools.arguments import ReadArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import data_chars, fits, most_that_fit
from ctxstream.tools.results import Answer, Reading


async def read(backend: Backend, arguments: ReadArguments) -> Answer:
    session, max_chars = arguments.session, arguments.max_chars
    found = await backend.read(
        arguments.passage_id, session=session, before=arguments.before, after=arguments.after
    )
    passages = found["passages"]
    receipt = await backend.get_document(passages[0]["document"], session=session)
    notes = [] if receipt["state"] == "complete" else ["This document is still incomplete."]

    def answer(shown: Sequence[FullPassage], cut: str | None = None) -> Answer:
        text = "\n".join([wording.passages_text(shown, session), *filter(None, [cut]), *notes])
        return Answer(text, Reading(passages=list(shown), truncated=cut is not None))

    whole = answer(passages)
    if fits(whole, max_chars):
        return whole
    advice = f"Read again with max_chars={max(len(whole.text), data_chars(whole.data))} for all."
    ids = [passage["passage_id"] for passage in passages]
    middle = ids.index(arguments.passage_id) if arguments.passage_id in ids else 0
    nearest = sorted(range(len(passages)), key=lambda place: abs(place - middle))

    def with_neighbours(count: int) -> Answer:
        left_out = wording.counted(len(passages) - count, "neighbour")
        shown = [passages[place] for place in sorted(nearest[:count])]
        return answer(shown, f"{left_out} left out. {advice}")

    def shortened(chars: int) -> Answer:
        return answer([_start_of(passages[middle], chars)], f"Cut short. {advice}")

    if count := most_that_fit(len(passages) - 1, with_neighbours, max_chars):
        return with_neighbours(count)
    if chars := most_that_fit(len(passages[middle]["content"]), shortened, max_chars):
        return shortened(chars)
    heading = wording.passages_text([_start_of(passages[middle], 0)], session)
    return shortened(0)._replace(text=wording.within(max_chars, heading, [advice, *notes]))


def _start_of(passage: FullPassage, chars: int) -> FullPassage:
    short: FullPassage = {**passage, "content": passage["content"][:chars], "meta": {}}
    short.pop("annotations", None)
    short.pop("syntax_tree", None)
    return short
