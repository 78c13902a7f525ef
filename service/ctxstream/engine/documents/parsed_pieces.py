"""The operation that adds what has been parsed of a file in pieces."""

from dataclasses import dataclass, field, replace

from ctxstream.engine.documents.operations import Effect, Situation, with_passages, with_state
from ctxstream.engine.documents.version_choice import SameVersion
from ctxstream.errors import Unavailable
from ctxstream.model.document import PARSER_VERSION, Draft, Fault, Version
from ctxstream.model.file import Findings
from ctxstream.store.protocol import Entry


@dataclass(frozen=True, slots=True)
class AddParsedPieces:
    """Add the next passages, less any that another server has added. They replace the draft."""

    key: int
    next_chunk_id: int
    """The first piece that has not been parsed."""
    first_place: int
    entries: list[Entry]
    file_bytes: int | None = None
    """Set if the file ends here."""
    fault: Fault | None = None
    new_draft: list[Entry] = field(default_factory=list)
    old_draft: Draft | None = None
    old_draft_rows: list[int] = field(default_factory=list)
    findings: Findings | None = None
    line: int = 1
    """The line that the parser has come to."""

    def apply(self, situation: Situation) -> Effect:
        document, version = SameVersion(self.key).resolve(situation.address, situation.document)
        progress, old, now_us = version.pieces, version.draft, situation.now_us
        if progress is None or not version.is_spooling:
            return Effect(document, version)
        entries = self.entries[version.next_place - self.first_place :]
        drafted = self.new_draft if self._has_latest_draft(version) else []
        drafted = drafted if version.key == document.current.key else []  # none would search it
        if version.next_place < self.first_place:
            raise _out_of_step()
        if not (entries or drafted or self.fault or self.file_bytes is not None):
            return Effect(document, version)
        if old not in (None, self.old_draft):
            raise _out_of_step()

        draft = Draft(self.next_chunk_id, len(drafted)) if drafted else None
        grown = with_passages(version, entries)
        grown = replace(
            grown,
            passages=grown.passages + len(drafted) - (old.passages if old else 0),
            bytes=version.bytes if self.file_bytes is None else self.file_bytes,
            pieces=replace(progress, fault=self.fault, draft=draft, end_line=self.line),
            parser_version=version.parser_version if version.next_place else PARSER_VERSION,
            findings=self.findings or version.findings,
        )
        effect = Effect(document, grown, entries=entries + drafted)
        effect.removed_rows = self.old_draft_rows if old else []
        if self.fault:
            return with_state(effect, now_us, "partial", "error")
        if self.file_bytes is not None:
            return with_state(effect, now_us, "complete", progress.ended_by)
        return with_state(effect, now_us, version.state, version.reason)

    def _has_latest_draft(self, version: Version) -> bool:
        is_behind = version.next_place > self.first_place + len(self.entries)
        old = version.draft
        return not is_behind and (old is None or old.next_chunk_id < self.next_chunk_id)


def _out_of_step() -> Unavailable:
    return Unavailable("out_of_step", "The document moved on meanwhile. Send the last piece again.")
