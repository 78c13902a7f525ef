"""The answer to an ingest of a folder or a glob: counts, and as much else as fits."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from ctxstream.errors import NotFound
from ctxstream.folders.outcomes import Outcome, Tally
from ctxstream.tools import wording
from ctxstream.tools.arguments import LOWEST_MAX_CHARS, IngestArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import (
    Candidates,
    best_that_fits,
    chars_needed,
    clipped,
    fits,
    largest_amount,
    only,
)
from ctxstream.tools.changes import MOST_NAMED, reason_of, with_reasons, writable
from ctxstream.tools.ingesting import search_of
from ctxstream.tools.pages import Page
from ctxstream.tools.results import Answer, FileCounts, noted, with_notes

_MAX_NOTE_CHARS = 400


@dataclass
class FolderSummary:
    earlier: set[str]
    """The names of the documents that were there before."""
    tally: Tally = field(default_factory=Tally)
    files_done: int = 0
    _updated: int = 0
    _skipped: Counter[str] = field(default_factory=Counter)
    _failures: dict[str, str] = field(default_factory=dict)

    def add(self, outcome: Outcome) -> None:
        self.tally.add(outcome)
        self.files_done += bool(outcome.receipt or outcome.error)
        if outcome.kind == "sent" and outcome.receipt:
            self._updated += outcome.receipt["document"] in self.earlier
        elif outcome.kind == "skipped":
            self._skipped[outcome.cause] += 1
        elif outcome.error:
            self._failures[outcome.path] = reason_of(outcome.error)

    def answer(self, session: str, most_named: int) -> Answer:
        counts = self.tally.counts
        files = FileCounts(
            added=counts["sent"] - self._updated,
            updated=self._updated,
            unchanged=counts["unchanged"],
            removed=counts["removed"],
            failed=counts["failed"],
            skipped=dict(self._skipped),
        )
        parts = [f"{n:,} {kind}" for kind, n in files.items() if n and isinstance(n, int)]
        text = (
            f"Files in session {session}: {', '.join(parts) or 'none'}. {self.tally.skipped_text}"
        )
        notes = with_reasons("failed: Could not add {}.", self._failures, most_named)
        for code, message in self.tally.notes(most_named) if most_named else ():
            notes.append(clipped(writable(f"{code}: {message}"), _MAX_NOTE_CHARS))
        return noted(text.rstrip(), {"session": session, "files": files, "ranking": None}, notes)


async def folder_answer(
    backend: Backend, arguments: IngestArguments, summary: FolderSummary
) -> Answer:
    """With a query, the summary gets a third of the room."""
    session, max_chars = arguments.session, arguments.max_chars
    forms = Candidates(range(MOST_NAMED + 1), lambda named: summary.answer(session, named))
    shortest, ranking = summary.answer(session, 0), None
    if arguments.q:
        with suppress(NotFound):  # an empty folder makes no session
            ranking = await search_of(backend, arguments)()
    if ranking is None:
        return best_that_fits(max_chars, [forms], clipped(shortest.text, max_chars))
    head = forms.answer_of(largest_amount(forms, lambda form: fits(form, max_chars // 3)) or 0)
    room = max_chars - chars_needed(head) - len(',"notes":')
    if room >= LOWEST_MAX_CHARS:
        page = Page(arguments.model_copy(update={"max_chars": room}), session)
        text, data = await page.fit(ranking, search_of(backend, arguments))
        fields = {name: value for name, value in data.items() if name != "notes"}
        data = with_notes({**head.data, "ranking": fields}, data.get("notes", ()))
        if fits(whole := Answer(f"{head.text}\n{text}", data), max_chars):
            return whole
    found = [f"{wording.counted(ranking['matches'], 'match')}: call search."]
    fallback_text = wording.within(max_chars, shortest.text, found)
    return best_that_fits(max_chars, [only(noted(head.text, head.data, found))], fallback_text)
