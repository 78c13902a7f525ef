"""The parser of `json` and `figma`: Figma nodes go to `Layers`, and all else to `JsonPacker`.

The scanner gives a small value whole, so it can be told at once whether it is a node. A large
object comes member by member, and its id, name and type may come after its children. So the members
that a node's passage would need are held until the object ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ctxstream.errors import BadContent, CtxstreamError
from ctxstream.formats.figma.layers import Layers, Parent
from ctxstream.formats.figma.library import is_library_entry, library_passages
from ctxstream.formats.figma.schema import DROPPED_FIELDS, NODE_FIELDS, Node, is_node
from ctxstream.formats.json import journal
from ctxstream.formats.json.building import values_of
from ctxstream.formats.json.comments import CommentPacker
from ctxstream.formats.json.packing import JsonPacker
from ctxstream.formats.json.scanning import Event, JsonScanner, Open, Value
from ctxstream.formats.passage_text import readable
from ctxstream.formats.protocol import Parser, ParserSetup
from ctxstream.formats.text.data_uris import without_data_uris
from ctxstream.model.passage import Passage

_MAX_NODE_BYTES = 512 * 1024
"""The limit on one member of a node, and on the unknown ones together. The rest is plain JSON."""
_LONG_FIELDS = ("name", "characters")
"""These stay with the node at any size."""
_ONE_NUMBER_A_CHARACTER = ("characterStyleOverrides", "lineTypes", "lineIndentations")
"""These are dropped rather than packed."""


@dataclass(slots=True)
class _Container:
    """An array or object that is too large to parse whole, and is being read member by member."""

    key: str
    is_object: bool
    parent: Parent | None
    """Set if this is a node's `children` array, or an element of one: that node."""
    fields: Node = field(default_factory=dict)
    unpacked: list[str] = field(default_factory=list)
    """The keys of `fields` that must still be packed as plain JSON if this is not a node."""
    size_bytes: int = 0
    as_parent: Parent | None = None
    """Set once this object's own `children` have begun."""
    is_journal_record: bool = False


@dataclass(slots=True)
class _LargeMember:
    """An array or object in a node or a journal's record, whose events are held to its end."""

    key: str
    events: list[Event] = field(default_factory=list)
    depth: int = 0
    size_bytes: int = 0

    def add(self, event: Event) -> None:
        self.events.append(event)
        if isinstance(event, Value):
            self.size_bytes += event.size_bytes + len(event.key)
        else:
            self.size_bytes += len(event.key) + 1 if isinstance(event, Open) else 1
            self.depth += 1 if isinstance(event, Open) else -1


def new_parser(setup: ParserSetup) -> Parser:
    return JsonParser(setup.max_string_bytes, setup.max_depth, expect_figma=False)


def new_figma_parser(setup: ParserSetup) -> Parser:
    return JsonParser(setup.max_string_bytes, setup.max_depth, expect_figma=True)


class JsonParser:
    def __init__(self, max_string_bytes: int, max_depth: int, *, expect_figma: bool) -> None:
        self._expect_figma = expect_figma
        self._ready: list[Passage] = []
        self._comments = CommentPacker(self._ready.append)
        self._scanner = JsonScanner(max_string_bytes, max_depth, self._comments.add)
        self._packer = JsonPacker(self._ready.append)
        self._layers = Layers(self._ready)
        self._open: list[_Container] = []
        self._skipped_depth = 0
        self._large: _LargeMember | None = None

    @property
    def held_bytes(self) -> int:
        in_nodes = sum(container.size_bytes for container in self._open)
        return self._scanner.held_bytes + in_nodes + (self._large.size_bytes if self._large else 0)

    def feed(self, data: bytes) -> Iterator[Passage]:
        return self._read(self._scanner.feed(data))

    def close(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.close())
        yield from self._leave_all()
        if self._expect_figma and not self._layers.count:
            raise BadContent(
                "bad_document",
                "There is no Figma node in this JSON. Send a response of GET /v1/files/:key or of "
                "its /nodes route, or use format=json.",
            )

    def salvage(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.salvage())
        yield from self._leave_all()

    def _read(self, events: Iterator[Event]) -> Iterator[Passage]:
        try:
            for event in events:
                self._take(event)
                if self._ready:
                    yield from self._ready
                    self._ready.clear()
        except CtxstreamError:
            yield from self._leave_all()
            raise
        yield from self._ready  # comments after the last event
        self._ready.clear()

    def _take(self, event: Event) -> None:
        if self._skipped_depth:
            if not isinstance(event, Value):
                self._skipped_depth += 1 if isinstance(event, Open) else -1
        elif self._large:
            self._hold(self._large, event)
        elif isinstance(event, Value):
            self._member(event.key, event.value, event.size_bytes)
        elif isinstance(event, Open):
            self._enter(event)
        else:
            self._leave()

    def _hold(self, member: _LargeMember, event: Event) -> None:
        member.add(event)
        if not member.depth:
            self._large = None
            self._member(member.key, values_of(member.events)[0], member.size_bytes)
        elif member.size_bytes > _MAX_NODE_BYTES:
            self._release(member)

    def _release(self, member: _LargeMember) -> None:
        """Go on with it as with any other JSON."""
        self._large = None
        if member.key in _ONE_NUMBER_A_CHARACTER:
            self._skipped_depth = member.depth
            return
        opening, *others = member.events
        assert isinstance(opening, Open)
        self._open_container(opening, None)
        for event in others:
            self._take(event)

    def _enter(self, event: Open) -> None:
        key, outer = event.key, self._open[-1] if self._open else None
        parent = outer.parent if outer else None
        if outer and outer.is_object:
            if self._looks_like_node(outer):
                if key in DROPPED_FIELDS:
                    self._skipped_depth = 1
                    return
                if key != "children":
                    self._large = _LargeMember(key)
                    self._large.add(event)
                    return
            elif not event.is_object and self._is_journal_field(outer, key):
                self._pack_fields(outer)
                self._large = _LargeMember(key)
                self._large.add(event)
                return
            elif key not in NODE_FIELDS:
                self._pack_fields(outer)
            if key == "children":
                known = outer.fields if self._is_node(outer.fields, outer.parent) else None
                parent = outer.as_parent = self._layers.begin(known, outer.parent)
            else:
                parent = None
        self._open_container(event, parent)

    def _open_container(self, event: Open, parent: Parent | None) -> None:
        self._open.append(_Container(event.key, event.is_object, parent))
        self._packer.open(event.key, event.is_object)

    def _member(self, key: str, value: Any, size_bytes: int) -> None:
        if not self._open:
            self._add_value(key, value, "", None)
            return
        outer = self._open[-1]
        if not outer.is_object:
            self._add_value(key, value, outer.key, outer.parent)
            return
        if key.isupper() and self._is_journal_field(outer, key):
            value = journal.decoded_field(key, value)
        if key in outer.fields:
            self._pack_fields(outer)
        is_too_large = size_bytes > _MAX_NODE_BYTES and key not in _LONG_FIELDS
        if key not in NODE_FIELDS or is_too_large:
            if not self._looks_like_node(outer):
                self._pack_fields(outer)
            if not outer.unpacked or outer.size_bytes + size_bytes > _MAX_NODE_BYTES:
                self._add_value(key, value, outer.key, None)
                return
        if key not in outer.fields:
            outer.size_bytes += size_bytes + len(key)
        outer.fields[key] = value
        outer.unpacked.append(key)

    def _leave(self) -> None:
        container = self._open.pop()
        if self._is_node(container.fields, container.parent):
            self._layers.add(container.fields, container.parent, container.as_parent)
        else:
            self._pack_fields(container)
            if container.as_parent:
                self._layers.end_other(container.as_parent, container.parent)
        self._packer.close()

    def _leave_all(self) -> Iterator[Passage]:
        while self._large:
            self._release(self._large)
        while self._open:
            self._leave()
        self._comments.flush()
        yield from self._ready
        self._ready.clear()

    def _add_value(self, key: str, value: Any, outer_key: str, parent: Parent | None) -> None:
        if isinstance(value, str):
            self._packer.add(
                key, without_data_uris(value, "dropped") if ";base64," in value else value
            )
        elif not value or value is True:
            shape = readable(value) if isinstance(value, dict | list) else None
            self._packer.add(key, readable(value), shape)
        elif isinstance(value, list):
            self._packer.open(key, is_object=False)
            for index, item in enumerate(value):
                self._add_value(str(index), item, key, None)
            self._packer.close()
        elif self._is_node(value, parent):
            self._scanner.keys_may_repeat = False  # Figma never repeats a key
            self._layers.add(value, parent)
        elif is_library_entry(outer_key, key, value):
            self._ready += library_passages(outer_key, key, value)
        else:
            if journal.is_record(value):
                value = {name: journal.decoded_field(name, item) for name, item in value.items()}
            self._packer.open(key, is_object=True)
            for name, item in value.items():
                self._add_value(name, item, key, None)
            self._packer.close()

    def _pack_fields(self, container: _Container) -> None:
        for key in container.unpacked:
            self._add_value(key, container.fields[key], container.key, None)
        container.unpacked.clear()

    def _is_journal_field(self, container: _Container, key: str) -> bool:
        if not key.isupper():
            return False
        container.is_journal_record = container.is_journal_record or journal.marks_record(key)
        return container.is_journal_record

    def _is_node(self, fields: Node, parent: Parent | None) -> bool:
        return is_node(fields, expected=self._expect_figma or bool(parent and parent.is_known))

    def _looks_like_node(self, container: _Container) -> bool:
        return (
            "absoluteBoundingBox" in container.fields
            or self._is_node(container.fields, container.parent)
            or bool(container.as_parent and container.as_parent.contents.children)
        )
