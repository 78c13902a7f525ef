"""Printing a ranking as results, and the notes of any answer as remarks."""

from collections.abc import Iterable

from ctxstream.cli.display import layout, lines
from ctxstream.cli.display.failures import reworded
from ctxstream.cli.display.suggestions import Suggestions
from ctxstream.cli.display.terminal import is_interactive, show, tell
from ctxstream.model.replies import Hit, Note, Ranking, Receipt
from ctxstream.tools.rows import groups_of, has_context

_MAX_SKIPPED_SHOWN = 10


class Results:
    """Prints the pages of one search as they come, and at the `end` what they leave out."""

    def __init__(
        self, *, corrects_typos: bool = False, with_ids: bool = True, with_sessions: bool = False
    ) -> None:
        self._suggestions = Suggestions(corrects_typos)
        self._with_ids = with_ids
        self._with_sessions = with_sessions
        self._first: Ranking | None = None
        self._shown = 0
        self._has_more = False
        self._held: list[Hit] = []
        """Hits with context. One on a later page may touch them, or be a line of that context."""

    def add(self, page: Ranking) -> None:
        self._first = self._first or page
        if has_context(page["hits"]) and page.get("by") == "line":
            self._held += page["hits"]
        elif page["hits"]:
            gap = "\n" if self._shown and "by" not in page else ""
            show(gap + hits_text(page, with_ids=self._with_ids, with_sessions=self._with_sessions))
        self._shown += len(page["hits"])
        self._has_more = page["next_cursor"] is not None

    def end(self) -> None:
        assert self._first
        ranking = self._first
        for index, group in enumerate(groups_of(self._held)):
            show(lines.group_text(group, is_apart=index > 0, with_sessions=self._with_sessions))
        show_histogram(ranking)
        is_cut = self._has_more and "by" in ranking  # whoever counts lines in a pipe must know
        if is_interactive() and self._shown:
            tell("")
        if is_interactive() or is_cut or not (self._shown and ranking["complete"]):
            rest = " Add --all for all of them, or -k N." if is_cut else ""
            tell(layout.ranking_summary(ranking, self._shown) + rest)
        if self._shown and ranking.get("by") == "pattern":
            tell("For a pattern's lines, keep the query and filters: --by line --pattern-id ID")
        tell_notes(ranking.get("notes", ()))  # an older server sends none
        self._suggestions.tell(ranking)


def hits_text(ranking: Ranking, *, with_ids: bool = True, with_sessions: bool = False) -> str:
    if ranking.get("by") == "line":
        return lines.entries_text(ranking["hits"], with_sessions)
    if ranking.get("by") == "pattern":
        return lines.patterns_text(ranking, with_sessions)
    return layout.ranking_text(ranking, with_ids=with_ids, with_sessions=with_sessions)


def show_histogram(ranking: Ranking) -> None:
    if histogram := ranking.get("histogram"):
        show("\n".join(["", *lines.histogram_rows(histogram)]))
    elif "histogram" in ranking and ranking["matches"]:
        tell("There is no histogram: no match has a time.")


def tell_what_was_not_read(receipt: Receipt) -> None:
    skipped = receipt.get("skipped", [])
    for part in skipped[:_MAX_SKIPPED_SHOWN]:
        cause = reworded(part["code"], part["message"])
        tell(f"Skipped {part['name']} in {receipt['document']}: {cause}")
    is_all_shown = len(skipped) <= _MAX_SKIPPED_SHOWN
    for note in receipt.get("notes", ()):
        if not (note["code"] == "skipped" and is_all_shown):
            more = " `push --json` names them." * (note["code"] == "skipped")
            tell(f"Note: {receipt['document']}: {reworded(note['code'], note['message'])}{more}")


def tell_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        tell(f"Note: {reworded(note['code'], note['message'])}")
