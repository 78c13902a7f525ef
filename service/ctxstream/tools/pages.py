"""How a ranking is made to fit `max_chars`: fewer hits, and then less of the one that is left."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from ctxstream.model.replies import Hit, Ranking, Receipt
from ctxstream.ranking.sources import aggregate
from ctxstream.request.modes import mode_named
from ctxstream.text.surroundings import found_in, size_of, with_surroundings
from ctxstream.tools import line_wording, notes, wording
from ctxstream.tools.arguments import HIGHEST_MAX_CHARS, IngestArguments, SearchArguments
from ctxstream.tools.budget import (
    Candidates,
    best_that_fits,
    chars_needed,
    clipped,
    data_chars,
    fits,
    largest_amount,
    only,
)
from ctxstream.tools.results import Answer, noted, with_notes
from ctxstream.tools.shortening import (
    BULKY_META_CHARS,
    FEWEST_CHARS,
    MAX_LABEL_CHARS,
    bare_pattern,
    fields_cut,
    short_hit,
    with_context,
)

Search = Callable[..., Awaitable[Ranking]]
"""The same search again, with some options changed."""

_BRIEF_BELOW_CHARS = 100
"""Before a snippet is cut shorter than this, the heading and the longer notes are dropped."""
_CURSOR_CHARS: dict[str | None, int] = {"line": 96, "pattern": 8}
"""Enough for a cursor. An estimate that is too low costs one more search, which may be a scan."""
_NOTE_CHARS = range(FEWEST_CHARS, MAX_LABEL_CHARS + 1)
"""The lengths to which the service's notes are clipped, once all else is at its shortest."""


@dataclass(frozen=True, slots=True)
class Page:
    """Builds the answer for one page of hits, for search and for ingest with a query."""

    arguments: SearchArguments | IngestArguments
    session: str | None
    """The session searched, or None for several."""
    receipt: Receipt | None = None
    """For ingest, the receipt of the upload that the ranking came with."""
    on_file: Sequence[str] = ()
    """The notes of that receipt."""
    is_cut: bool = False
    """Whether hits were left out."""
    suggested: notes.Suggested | None = None

    @property
    def max_chars(self) -> int:
        return self.arguments.max_chars

    async def fit(self, ranking: Ranking, again: Search) -> Answer:
        """To drop hits it searches again: only the engine can make their cursor and context_ref."""
        page = replace(self, suggested=notes.suggested_by(ranking))
        while len(hits := ranking["hits"]) > 1:
            if fits(answer := page._all_hits(ranking), self.max_chars):
                return answer
            page = replace(page, is_cut=True)
            fewer = Candidates(range(1, len(hits)), partial(page._first_hits, ranking))
            count = largest_amount(fewer, partial(fits, max_chars=self.max_chars))
            ranking = await again(k=count or 1)
            page = replace(page, suggested=notes.suggested_by(ranking))
        return page._one_hit(ranking) if hits else page._no_hits(ranking)

    def _all_hits(self, ranking: Ranking) -> Answer:
        """Data that is too long loses large `meta`, a long query's end and patterns' examples."""
        whole = self._answer(ranking)
        if data_chars(whole.data) <= self.max_chars:
            return whole
        if ranking.get("by") == "pattern":
            return self._without_examples(whole)
        hits = [_without_large_meta(hit) for hit in ranking["hits"]]
        lean = self._answer(_with_hits(ranking, hits, MAX_LABEL_CHARS)).data
        return Answer(whole.text, with_notes(lean, [notes.LARGE_META] * (hits != ranking["hits"])))

    def _without_examples(self, answer: Answer) -> Answer:
        ranking = cast(Ranking, answer.data["ranking"] if self.receipt else answer.data)
        hits = [bare_pattern(hit, self.session) for hit in ranking["hits"]]
        bare = {**_with_short_query(ranking, MAX_LABEL_CHARS), "hits": hits}
        data = {**answer.data, "ranking": bare} if self.receipt else bare
        return Answer(answer.text, with_notes(data, [notes.BARE_PATTERNS]))

    def _first_hits(self, ranking: Ranking, count: int) -> Answer:
        """A mock answer with the first hits, only to be measured: its cursor and ref are fake."""
        hits, ref = ranking["hits"][:count], ranking["context_ref"]
        part: Ranking = {
            **ranking,
            "hits": hits,
            "sources": aggregate(hits),
            "next_cursor": ranking["next_cursor"] or "…" * _CURSOR_CHARS.get(ranking.get("by"), 1),
            "context_ref": ref[: len(ref) * count // len(ranking["hits"])],
        }
        return self._all_hits(part)

    def _no_hits(self, ranking: Ranking) -> Answer:
        body, hints = (
            line_wording.ranking_text(ranking, None),
            [*_warnings(ranking), notes.OTHER_WORDS],
        )
        lean = _with_hits(ranking, [], FEWEST_CHARS)
        preferred = [
            only(self._all_hits(ranking)),
            only(self._noted(body, lean, hints)),
            Candidates(_NOTE_CHARS, partial(self._noted, body, lean, _warnings(ranking))),
        ]
        preferred = preferred if self._said(ranking, self.max_chars) else preferred[:2]
        return best_that_fits(self.max_chars, preferred, self._fallback_text(ranking, body, hints))

    def _one_hit(self, ranking: Ranking) -> Answer:
        (hit,) = ranking["hits"]
        related = hit.get("related", [])
        is_near = "related" in hit and _asks_for_near(self.arguments)
        whole = self._all_hits(ranking)
        advice = self._advice(chars_needed(self._answer(ranking) if "pattern" in hit else whole))
        cursor = ranking["next_cursor"]
        brief_notes = [*_warnings(ranking), *([notes.next_page(cursor)] if cursor else [])]
        refs = [] if "by" in ranking else [f"context_ref={wording.quoted(ranking['context_ref'])}"]
        context_lines = max(len(hit.get("before", ())), len(hit.get("after", ())))

        def with_related(count: int) -> Answer:
            part = _with_hits(ranking, [{**hit, "related": related[:count]}], MAX_LABEL_CHARS)
            left_out = notes.left_out(len(related) - count, "related passage")
            return self._answer(part, f"{left_out} {advice}")

        def with_nearest(chars: int) -> Answer:
            near = with_surroundings(hit, found_in(hit), chars, chars)
            part = _with_hits(ranking, [near], MAX_LABEL_CHARS)
            return self._answer(part, f"{notes.cut(fields_cut(hit, near))} {advice}")

        def with_less_context(lines: int) -> Answer:
            part = _with_hits(ranking, [with_context(hit, lines)], MAX_LABEL_CHARS)
            return self._answer(part, f"{notes.cut(['context'])} {advice}")

        def shortened(chars: int) -> Answer:
            short = short_hit(hit, chars, is_near)
            cuts = [f"{notes.cut(fields)} {advice}"] if (fields := fields_cut(hit, short)) else []
            return self._answer(_with_hits(ranking, [short], min(chars, MAX_LABEL_CHARS)), *cuts)

        def brief(chars: int, note_chars: int = MAX_LABEL_CHARS) -> Answer:
            short = short_hit(hit, chars, is_near)
            part = _with_hits(ranking, [short], min(chars, MAX_LABEL_CHARS))
            is_cut = part.pop("histogram", None) or short != hit
            hints = [f"Cut: {advice}"] * bool(is_cut) + brief_notes
            body = line_wording.hit_text(ranking, short, self.session)
            answer = self._noted(body, part, hints, note_chars)
            text, data = self._without_examples(answer) if "pattern" in hit else answer
            return Answer("\n".join([text, *refs]), data)

        longest = max(len(hit["snippet"]), MAX_LABEL_CHARS)
        all_chars = len(hit["snippet"]) + sum(map(size_of, related))
        preferred = [
            only(whole),
            Candidates(range(_BRIEF_BELOW_CHARS, all_chars), with_nearest)
            if is_near
            else Candidates(range(len(related)), with_related),
            Candidates(range(context_lines), with_less_context),
            Candidates(range(_BRIEF_BELOW_CHARS, longest + 1), shortened),
            only(brief(longest)),  # it has no "Cut" note, so it may fit where a cut one does not
            Candidates(range(FEWEST_CHARS, longest), brief),
            Candidates(_NOTE_CHARS, partial(brief, FEWEST_CHARS)),
        ]
        body = line_wording.hit_text(ranking, short_hit(hit, FEWEST_CHARS), self.session)
        fallback_text = self._fallback_text(ranking, body, [f"Cut: {advice}", *brief_notes, *refs])
        return best_that_fits(self.max_chars, preferred, fallback_text)

    def _advice(self, needed: int) -> str:
        """How to get the whole hit. Never by repeating an ingest, which might append twice."""
        if needed > HIGHEST_MAX_CHARS:
            return "Call read for more."
        return f"{'A search with ' if self.receipt else ''}max_chars={needed} gives it whole."

    def _answer(self, ranking: Ranking, *cuts: str) -> Answer:
        hints = notes.on_ranking(ranking, self.session, self.is_cut, self.arguments)
        return self._noted(
            line_wording.ranking_text(ranking, self.session), ranking, [*cuts, *hints]
        )

    def _noted(
        self, body: str, ranking: Ranking, hints: Sequence[str], note_chars: int = HIGHEST_MAX_CHARS
    ) -> Answer:
        """The service's notes, which are objects, become the first of the answer's sentences."""
        hints = [*self._said(ranking, note_chars), *hints]
        fields = {name: value for name, value in ranking.items() if name != "notes"}
        if self.receipt is None:
            return noted(body, fields, hints)
        body = f"{wording.receipt_text(self.receipt)}\n{body}"
        return noted(body, {**self.receipt, "ranking": fields}, [*self.on_file, *hints])

    def _said(self, ranking: Ranking, note_chars: int) -> list[str]:
        """The service's notes as sentences, after its suggestion in the form of one."""
        suggestion = notes.on_suggestion(self.suggested, self.arguments.typos, note_chars)
        return notes.as_sentences([*suggestion, *ranking.get("notes", ())], note_chars)

    def _fallback_text(self, ranking: Ranking, body: str, hints: Sequence[str]) -> str:
        if self.receipt:
            found = wording.counted(ranking["matches"], "match")
            body = wording.receipt_text(self.receipt)
            hints = [f"{found}: call search." if ranking["hits"] else "No matches."]
            hints += [*_warnings(ranking), *self.on_file]
        said = self._said(ranking, self.max_chars // 3)
        return wording.within(self.max_chars, body, [*said, *hints])


def _asks_for_near(arguments: SearchArguments | IngestArguments) -> bool:
    if not isinstance(arguments, SearchArguments):
        return False
    related: str = mode_named(arguments.mode).fixed.get("related", arguments.related)
    return related == "near"


def _warnings(ranking: Ranking) -> list[str]:
    return [] if ranking["complete"] else [notes.INCOMPLETE_IN_BRIEF]


def _with_hits(ranking: Ranking, hits: list[Hit], query_chars: int) -> Ranking:
    """The ranking with these shortened hits, and its query clipped."""
    return {**_with_short_query(ranking, query_chars), "hits": hits, "sources": aggregate(hits)}


def _with_short_query(ranking: Ranking, max_chars: int) -> Ranking:
    short: Ranking = {**ranking, "query": clipped(ranking["query"], max_chars)}
    if suggestion := ranking.get("did_you_mean"):
        short["did_you_mean"] = clipped(suggestion, max_chars)
    return short


def _without_large_meta(hit: Hit) -> Hit:
    return {**hit, "meta": {}} if data_chars(hit["meta"]) > BULKY_META_CHARS else hit
