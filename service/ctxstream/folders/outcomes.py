"""What became of each file of a push, and the sum of it."""

from collections import Counter
from typing import Literal, NamedTuple

from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import Receipt

Kind = Literal["sent", "unchanged", "skipped", "failed", "removed", "note"]

SKIPPED_AS = {
    "ignored": "ignored by git",
    "hidden": "hidden",
    "link": "linked",
    "special": "special",
    "binary_file": "binary",
    "no_text": "without text",
    "encrypted_document": "locked",
}
"""How a summary words each cause. The last three are codes of errors."""


class Outcome(NamedTuple):
    kind: Kind
    path: str
    """As the caller spelled it; a skipped folder's ends in `/`. Of a removal or a note, the name of
    the document."""
    receipt: Receipt | None = None
    """Of a file that was sent or unchanged."""
    cause: str = ""
    """Of a skipped file, a key of `SKIPPED_AS`. Of a note, a key of `NOTES`."""
    error: CtxstreamError | OSError | None = None
    """Of a failure, and of a file that was skipped for its content."""


NOTES = {
    "cannot_list": "This token cannot list documents, so every file was sent.",
    "displaced": "Documents of other files had the same names, and were replaced: {}."
    " To keep both, give each folder its own name or session.",
    "duplicate": "These second copies of files, under other spellings, were not updated: {}."
    " Remove them.",
    "moved": "The folder has moved. Its documents keep their names, such as {}.",
    "old_server": "The server is of an earlier release, which cannot say what has changed or gone."
    " Every file was sent.",
    "unclaimed": "These are named like files that are gone or left out, but no push of the folder"
    " is known to have made them, so they stay: {}.",
}
"""`{}` stands for the documents that a note is about."""
_MOST_NAMED = 3


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[Kind] = Counter()
        self._causes: Counter[str] = Counter()
        self._skipped_folders: Counter[str] = Counter()
        self._noted: dict[str, list[str]] = {}

    def add(self, outcome: Outcome) -> None:
        self.counts[outcome.kind] += 1
        if outcome.kind == "skipped":
            self._causes[outcome.cause] += 1
            self._skipped_folders[outcome.cause] += outcome.path.endswith("/")
        elif outcome.kind == "note":
            self._noted.setdefault(outcome.cause, []).append(outcome.path)

    @property
    def files_text(self) -> str:
        """Such as "2 files pushed, 98 unchanged, 3 skipped, 0 failed."."""
        counts = self.counts
        parts = [f"{counts['sent']:,} {'file' if counts['sent'] == 1 else 'files'} pushed"]
        parts += [f"{counts[kind]:,} {kind}" for kind in ("unchanged", "removed") if counts[kind]]
        return f"{', '.join(parts)}, {counts['skipped']:,} skipped, {counts['failed']:,} failed."

    @property
    def skipped_text(self) -> str:
        """Such as "Skipped: 3 ignored by git (1 folder), 2 binary.". Empty if nothing was."""
        parts = []
        for cause, words in SKIPPED_AS.items():
            folders = self._skipped_folders[cause]
            among = f" ({folders:,} {'folder' if folders == 1 else 'folders'})" * bool(folders)
            parts += [f"{self._causes[cause]:,} {words}{among}"] * (cause in self._causes)
        return f"Skipped: {', '.join(parts)}." if parts else ""

    def notes(self, most_named: int | None = _MOST_NAMED) -> list[tuple[str, str]]:
        """Each note's code and text, with the first few of its documents."""
        notes = []
        for code, names in self._noted.items():
            shown = names[:most_named]
            more = f" and {len(names) - len(shown):,} more" * (shown != names)
            notes.append((code, NOTES[code].format(", ".join(shown) + more)))
        return notes
