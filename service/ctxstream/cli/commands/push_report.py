"""What `ctxstream push` prints: a few lines for a person, or every receipt for a program."""

from collections.abc import Iterable

from ctxstream.cli.display import layout
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.results import tell_what_was_not_read
from ctxstream.cli.display.terminal import harmless, show, show_json, tell
from ctxstream.folders.outcomes import Outcome, Tally
from ctxstream.model.replies import Receipt

_MOST_LINES = 20
"""Of each sort, for the files in folders."""
_WHY_SKIPPED = {
    "ignored": "It is ignored by git. Name it, or add --no-ignore.",
    "hidden": "It is hidden. Name it to push it.",
    "link": "It is a symbolic link. Name it to push it.",
    "special": "It is not a regular file.",
}


class Report:
    def __init__(self, named: Iterable[str], *, as_json: bool, is_verbose: bool) -> None:
        self.as_json = as_json
        self.tally = Tally()
        self.last_receipt: Receipt | None = None
        self.held: list[Receipt] | None = None
        """If a list, it takes the receipts in JSON, which are then not printed."""
        self._named = set(named)
        self._is_named = False
        """Whether the last receipt is of a file that was named outright."""
        self._is_verbose = is_verbose
        self._lines = dict.fromkeys(("sent", "removed", "remarks"), 0)
        self._is_watching = False
        self._told: dict[str, str] = {}
        """For a path, the trouble that it was last reported with."""

    def add(self, outcome: Outcome) -> None:
        if not self._is_news(outcome) and self._is_watching:
            return
        self.tally.add(outcome)
        kind, path, receipt, cause, error = outcome
        if receipt:
            self._add_receipt(outcome, receipt)
        elif kind == "removed" and self._has_room("removed"):
            tell(f"Removed {path}") if self.as_json else show(f"{harmless(path)}: removed")
        elif kind == "failed" and error:
            tell(f"Error: {path}: {explain(error)}")
        elif kind == "skipped" and self._is_verbose:
            why = explain(error).partition(" Accepted are ")[0] if error else _WHY_SKIPPED[cause]
            tell(f"Skipped {path}: {why}")

    def sum_up(self) -> None:
        tally, counts = self.tally, self.tally.counts
        for _, text in tally.notes(None) if self._is_verbose else tally.notes():
            tell(f"Note: {text}")
        is_cut = not self._is_verbose and max(self._lines.values()) > _MOST_LINES
        is_one_file = counts.total() - counts["note"] == 1
        is_one_line = is_one_file and (counts["sent"] or counts["failed"] or self._is_named)
        if is_cut or not (self._is_watching or is_one_line):
            tell(tally.files_text + " --verbose lists them all." * is_cut)
        if counts["skipped"] and not (self._is_verbose or self._is_watching):
            tell(f"{tally.skipped_text} --verbose lists them.")

    def begin_round(self) -> None:
        """From now on only news is told: not what is unchanged, nor the same trouble again."""
        self._is_watching = True
        self.tally, self._lines = Tally(), dict.fromkeys(self._lines, 0)

    def _is_news(self, outcome: Outcome) -> bool:
        if outcome.kind in ("sent", "unchanged", "removed"):
            self._told.pop(outcome.path, None)
            return outcome.kind != "unchanged"
        # A note is about a document, whose name may also be its file's path.
        key = f"\0{outcome.path}" if outcome.kind == "note" else outcome.path
        before, self._told[key] = self._told.get(key), outcome.cause or str(outcome.error)
        return before != self._told[key]

    def _add_receipt(self, outcome: Outcome, receipt: Receipt) -> None:
        self.last_receipt = receipt
        self._is_named = is_named = outcome.path in self._named
        if self.held is not None:
            self.held.append(receipt)
        elif self.as_json:
            show_json(receipt)
        elif outcome.kind == "unchanged":
            if is_named or self._is_verbose:
                show(f"{layout.receipt_text(receipt)}, unchanged")
        else:
            if is_named or self._has_room("sent"):
                show(layout.receipt_text(receipt))
            if "notes" in receipt and (is_named or self._has_room("remarks")):
                tell_what_was_not_read(receipt)

    def _has_room(self, sort: str) -> bool:
        self._lines[sort] += 1
        return self._is_verbose or self._lines[sort] <= _MOST_LINES
