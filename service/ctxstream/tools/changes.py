"""What a refresh of a session's files did, as notes that fit an answer. No I/O."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from ctxstream.errors import CtxstreamError
from ctxstream.request.options import Options
from ctxstream.tools.budget import clipped, data_chars, end_of
from ctxstream.tools.wording import counted, quoted

MOST_NAMED = 5
_VERSION = re.compile(r"[0-9a-f]{8,16}(?=[._])")
_MAX_NAME_CHARS = 120
_MAX_REASON_CHARS = 240
SHIFTED_PAGES = "The cursor is from before that, so hits may be missed or repeated. Start anew."
_IN_BRIEF = "Files have changed."
_OLD_IN_BRIEF = "Some text is old."


@dataclass
class Changes:
    """Lists of documents' names."""

    updated: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    old: dict[str, str] = field(default_factory=dict)
    """Those whose files have changed and were not sent, each with the reason."""
    not_added: dict[str, str] = field(default_factory=dict)
    """The same for new files."""

    @property
    def has_written(self) -> bool:
        return bool(self.updated or self.added or self.removed)

    def extend(self, other: "Changes") -> None:
        self.updated += other.updated
        self.added += other.added
        self.removed += other.removed
        self.old |= other.old
        self.not_added |= other.not_added

    def give_up(self, changed: Iterable[str], new: Iterable[str], reason: str) -> None:
        """On those of these that it has not dealt with."""
        done = {*self.updated, *self.added, *self.removed}
        self.old |= {name: reason for name in changed if name not in done}
        self.not_added |= {name: reason for name in new if name not in done}

    def notes(self, max_chars: int, warnings: Sequence[str] = ()) -> list[str]:
        """With as many names as fit, and at the least one short note."""
        for most_named in range(MOST_NAMED, -1, -1):
            notes = [*self._notes(most_named), *warnings]
            if data_chars(notes) <= max_chars or not notes:
                return notes
        return [_OLD_IN_BRIEF if self.old else _IN_BRIEF]

    def _notes(self, most_named: int) -> Iterable[str]:
        done = {"updated": self.updated, "added": self.added, "removed as deleted": self.removed}
        if parts := [f"{verb} {some_of(each, most_named)}" for verb, each in done.items() if each]:
            yield f"refreshed: Files changed on disk: {'; '.join(parts)}."
        yield from with_reasons("old_text: The text is old for {}.", self.old, most_named)
        yield from with_reasons("not_added: Could not add {}.", self.not_added, most_named)


def on_references(arguments: Options, replaced: Mapping[str, str]) -> list[str]:
    """A warning if the call names passages of a generation that a refresh has ended.

    A file's passage ids start with its generation, and so do the parts of a `context_ref`.
    """
    given = arguments.model_dump(include={"passage_id", "context_ref"})
    versions = (each.lstrip("0") for each in _VERSION.findall(str(given)))
    if not (names := list(dict.fromkeys(replaced[each] for each in versions if each in replaced))):
        return []
    changed = some_of(names, 1)
    return [f"stale_id: Those passages of {changed} are from before it changed. Search again."]


def reason_of(error: CtxstreamError | OSError) -> str:
    if isinstance(error, OSError):
        return writable(f"It cannot be read: {error.strerror or error}.")
    return clipped(error.message.partition(" Accepted are ")[0], _MAX_REASON_CHARS)


def writable(text: str) -> str:
    """A file's name may hold bytes that JSON cannot."""
    return text.encode(errors="replace").decode()


def _label(name: str) -> str:
    return quoted(end_of(writable(name), _MAX_NAME_CHARS))


def some_of(names: Sequence[str], most_named: int) -> str:
    if not (shown := [_label(name) for name in names[:most_named]]):
        return counted(len(names), "file")
    return ", ".join(shown) + f" and {len(names) - len(shown):,} more" * (len(names) > len(shown))


def with_reasons(sentence: str, reasons: dict[str, str], most_named: int) -> list[str]:
    """A note for each of the first reasons, with its names at the `{}`, and one for the rest."""
    groups: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        groups.setdefault(reason, []).append(name)
    notes = [
        f"{sentence.format(some_of(groups.pop(reason), most_named))} {reason}"
        for reason in list(groups)[:most_named]
    ]
    if rest := [*chain(*groups.values())]:
        notes.append(sentence.format(counted(len(rest), "more file" if notes else "file")))
    return notes
