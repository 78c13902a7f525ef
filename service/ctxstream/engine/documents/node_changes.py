"""A node change as an operation: which passages go, and which ids the new ones get."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from xxhash import xxh32_intdigest

from ctxstream.engine.documents.operations import Effect, Situation, with_state
from ctxstream.engine.documents.version_choice import named_version
from ctxstream.engine.refusals import document_too_large, no_such_document
from ctxstream.errors import Conflict
from ctxstream.model.document import Address, Document, Version
from ctxstream.model.passage import Passage, StoredPassage
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import analyze

_DELETIONS_KEPT = 256


class Overtaken(Conflict):
    """The version has changed since the change was worked out."""

    def __init__(self) -> None:
        super().__init__("contended", "The document is being changed by others. Try again.")


def version_to_change(
    address: Address, document: Document | None, generation: str | None
) -> Version:
    if (version := named_version(document, generation)) is None:
        raise no_such_document(address)
    if version.state != "complete":
        raise Conflict(
            "unfinished_upload",
            "An upload of this document is unfinished. Change its nodes once it is complete.",
        )
    return version


def was_deleted(version: Version, node_ids: Sequence[str]) -> bool:
    return any(_hash(node_id) in version.deleted_nodes for node_id in node_ids)


def _hash(node_id: str) -> int:
    return xxh32_intdigest(node_id.encode(errors="replace"))


@dataclass(slots=True)
class Edit:
    """Collects what a change adds to a version and removes from it."""

    version: Version
    next_place: int = field(init=False)
    added: list[tuple[Passage, int, int]] = field(default_factory=list)
    """Each with its place and part."""
    removed_rows: list[int] = field(default_factory=list)
    more_passages: int = 0
    more_bytes: int = 0
    deleted_node: str | None = None

    def __post_init__(self) -> None:
        last_chunk_id = None if self.version.spec else self.version.last_chunk_id
        self.next_place = max(self.version.next_place, (last_chunk_id or 0) + 1)

    def new_place(self) -> int:
        self.next_place += 1
        return self.next_place - 1

    def remove(self, stored: StoredPassage) -> None:
        self.removed_rows.append(stored.row)
        self._count(stored.passage, -1)

    def rewrite(
        self,
        old: Sequence[StoredPassage],
        new: Sequence[Passage],
        place: int,
        *,
        keeps_ids: bool = False,
    ) -> None:
        """Give one node other passages, at this place.

        Unless it moves, they keep their ids if its text stays, or with `keeps_ids` in any case.
        """
        stays = bool(old) and old[0].id.place == place
        if stays and _without_placeholder([stored.passage for stored in old]) == list(new):
            return
        for stored in old:
            self.remove(stored)
        listed = [stored for stored in old if stays and not stored.passage.is_unlisted]
        if not keeps_ids and [_text(each.passage) for each in listed] != [
            _text(each) for each in new if not each.is_unlisted
        ]:
            listed = []
        parts = count(max(stored.id.part for stored in old) + 1 if stays else 0)
        for passage in new:
            before = None if passage.is_unlisted or not listed else listed.pop(0)
            if before is None:
                self._add(passage, place, next(parts))
                continue
            if passage.layer and before.id.place != place:  # its place orders it among its siblings
                self._add(_placeholder(passage), place, next(parts))
            self._add(passage, before.id.place, before.id.part)

    def operation(self, generation: str | None) -> "ChangeNodes":
        passages = [passage for passage, _, _ in self.added]
        entries = [
            Entry(passage, terms, place, part)
            for (passage, place, part), terms in zip(self.added, analyze(passages), strict=True)
        ]
        return ChangeNodes(self, entries, generation)

    def _add(self, passage: Passage, place: int, part: int) -> None:
        self.added.append((passage, place, part))
        self._count(passage, +1)

    def _count(self, passage: Passage, sign: int) -> None:
        self.more_passages += sign * (not passage.is_unlisted)
        self.more_bytes += sign * len((passage.layer or passage.content).encode())


def _text(passage: Passage) -> tuple[str, str]:
    return passage.title, passage.content


def _placeholder(passage: Passage) -> Passage:
    return Passage(
        "",
        node_id=passage.node_id,
        link=passage.link,
        parent_link=passage.parent_link,
        layer=passage.layer,
        is_unlisted=True,
    )


def _without_placeholder(passages: list[Passage]) -> list[Passage]:
    has_placeholder = sum(bool(passage.layer) for passage in passages) > 1
    return passages[1:] if has_placeholder else passages


@dataclass(frozen=True, slots=True)
class ChangeNodes:
    edit: Edit
    entries: list[Entry]
    generation: str | None

    def apply(self, situation: Situation) -> Effect:
        edit, document = self.edit, situation.document
        version = version_to_change(situation.address, document, self.generation)
        if version.revision != edit.version.revision:
            raise Overtaken
        if not (self.entries or edit.removed_rows):
            return Effect(document, version)
        deleted = [_hash(edit.deleted_node)] if edit.deleted_node else []
        changed = replace(
            version,
            passages=version.passages + edit.more_passages,
            bytes=max(version.bytes + edit.more_bytes, 0),
            next_place=edit.next_place,
            node_changes=version.node_changes + 1,
            deleted_nodes=(*version.deleted_nodes, *deleted)[-_DELETIONS_KEPT:],
            origin=None,
        )
        if changed.bytes > max(situation.limits.max_document_bytes, version.bytes):
            raise document_too_large(situation.limits)
        effect = Effect(document, changed, entries=self.entries, removed_rows=edit.removed_rows)
        effect = with_state(effect, situation.now_us, "complete", version.reason)
        effect.ends_version = False  # it had ended before
        return effect
