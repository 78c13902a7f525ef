"""Passages, the units that are indexed and ranked, and their ids."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import orjson

MAX_PASSAGE_BYTES = 8 * 1024
"""The most UTF-8 bytes in a passage's content."""

FROM_BEFORE = -1
"""In `Passage.literals`, the start of a range that began in an earlier passage."""

Role = Literal["user", "assistant", "system"]
Kind = Literal["document", "chat", "event"]


@dataclass(slots=True)
class Passage:
    """A part of a document, as a parser makes it. Its strings hold no lone surrogates."""

    content: str
    title: str = ""
    keywords: str = ""
    """Text that is searchable but not shown or counted in the length, such as ancestors' names."""

    line: int | None = None
    end_line: int | None = None
    line_rest: str | None = None
    """What was trimmed from the end of `end_line`, unless a line feed directly follows the text.

    In JSON it is set only where a long string goes on in the next passage.
    """
    heading: list[Any] | None = None
    """In the first passage of a section: its depth, from 1, and its own heading."""
    empty_sections: list[list[Any]] | None = None
    """Sections just before this passage that have no text: each one's depth, heading and page."""
    defines: list[str] | None = None
    """In source code: the names whose definitions start in this passage, as they are written.

    It is empty, and not None, in the rest of a definition, whose title is then taken as a name.
    """
    outline: list[list[Any]] | None = None
    """Of those that an outline lists: each one's depth, name, first line, last line and trail."""
    member: str | None = None
    """The path of the file in an archive or a mail. The other places are then within that file."""
    page: int | None = None
    sheet: str | None = None
    cell: int | None = None
    time: str | None = None
    """When a subtitle's text begins, as `00:01:02.500`."""
    end_time: str | None = None
    pointer: str | None = None
    """The JSON pointer of the value that the passage comes from."""
    members: list[str] | None = None
    """If the passage has only some members of that value: their keys, escaped as in a pointer."""
    shape: str | None = None
    """Where each JSON value is in `content`. See formats/json/shapes.py."""

    node_id: str | None = None
    link: str | None = None
    """The name that this node's children have as `parent_link`.

    It is not always `node_id`, because a file may give a node's id after its children.
    """
    parent_link: str | None = None
    trail: list[str] | None = None
    """Ancestors' titles if known when parsed; otherwise they are found through the links."""
    component_id: str | None = None
    layer: str | None = None
    """What is kept of a Figma node for reading and changing it. See formats/figma/stored.py."""
    is_hidden: bool | None = None
    """True if the layer or one of its ancestors is known to be hidden."""
    may_be_hidden_by: list[str] | None = None
    """The links of ancestors that had not ended, and so could still turn out to be hidden."""
    is_unlisted: bool | None = None
    """True for a passage that has no text, and only holds a place in a tree.

    It is not searched, counted or shown. A store gives it only where a method says so.
    """

    chunk_id: int | None = None
    weight: float = 1.0
    role: Role | None = None
    file_path: str | None = None
    meta: dict[str, Any] | None = None
    syntax_tree: Any = None
    annotations: Any = None

    literals: list[int] | None = None
    """In records and rows: the ranges of `content` that are data, though they look like syntax.

    Each one's start and then its end, in bytes of UTF-8. See lines/literals.py.
    """

    @property
    def kind(self) -> Kind:
        if self.meta and self.meta.get("kind") == "event":
            return "event"
        return "chat" if self.role else "document"


def dump_details(passage: Passage) -> str:
    """The stored form of every field but `content`. A change to it needs a migration.

    It is written out because it runs for each passage, and a loop takes four times as long.
    """
    details: dict[str, object] = {}
    if passage.title:
        details["title"] = passage.title
    if passage.keywords:
        details["keywords"] = passage.keywords
    if passage.line is not None:
        details["line"] = passage.line
    if passage.end_line is not None:
        details["end_line"] = passage.end_line
    if passage.line_rest is not None:
        details["line_rest"] = passage.line_rest
    if passage.heading is not None:
        details["heading"] = passage.heading
    if passage.empty_sections is not None:
        details["empty_sections"] = passage.empty_sections
    if passage.defines is not None:
        details["defines"] = passage.defines
    if passage.outline is not None:
        details["outline"] = passage.outline
    if passage.member is not None:
        details["member"] = passage.member
    if passage.page is not None:
        details["page"] = passage.page
    if passage.sheet is not None:
        details["sheet"] = passage.sheet
    if passage.cell is not None:
        details["cell"] = passage.cell
    if passage.time is not None:
        details["time"] = passage.time
    if passage.end_time is not None:
        details["end_time"] = passage.end_time
    if passage.pointer is not None:
        details["pointer"] = passage.pointer
    if passage.members is not None:
        details["members"] = passage.members
    if passage.shape is not None:
        details["shape"] = passage.shape
    if passage.node_id is not None:
        details["node_id"] = passage.node_id
    if passage.link is not None:
        details["link"] = passage.link
    if passage.parent_link is not None:
        details["parent_link"] = passage.parent_link
    if passage.trail is not None:
        details["trail"] = passage.trail
    if passage.component_id is not None:
        details["component_id"] = passage.component_id
    if passage.layer is not None:
        details["layer"] = passage.layer
    if passage.is_hidden is not None:
        details["is_hidden"] = passage.is_hidden
    if passage.may_be_hidden_by is not None:
        details["may_be_hidden_by"] = passage.may_be_hidden_by
    if passage.is_unlisted is not None:
        details["is_unlisted"] = passage.is_unlisted
    if passage.chunk_id is not None:
        details["chunk_id"] = passage.chunk_id
    if passage.weight != 1:
        details["weight"] = passage.weight
    if passage.role is not None:
        details["role"] = passage.role
    if passage.file_path is not None:
        details["file_path"] = passage.file_path
    if passage.meta is not None:
        details["meta"] = passage.meta
    if passage.syntax_tree is not None:
        details["syntax_tree"] = passage.syntax_tree
    if passage.annotations is not None:
        details["annotations"] = passage.annotations
    if passage.literals is not None:
        details["literals"] = passage.literals
    return orjson.dumps(details).decode()


def load_passage(content: str, details: str | bytes) -> Passage:
    return Passage(content, **orjson.loads(details))


class PassageId(NamedTuple):
    """A passage's id. Within a version, ids sort in reading order."""

    version: int
    """The version's `key`."""
    place: int
    """The chunk's id, or the passage's number in its file."""
    part: int = 0
    """Tells apart the passages at one place: those of a split chunk, or of a changed node."""

    def __str__(self) -> str:
        return f"{self.version:x}.{self.place}" + (f".{self.part}" if self.part else "")

    @classmethod
    def parse(cls, text: str) -> "PassageId | None":
        match = re.fullmatch(r"([0-9a-f]{1,16})\.([0-9]{1,19})(?:\.([0-9]{1,9}))?", text)
        if match is None:
            return None
        parsed = cls(int(match[1], 16), int(match[2]), int(match[3] or 0))
        return parsed if max(parsed) < 2**63 else None


@dataclass(slots=True)
class StoredPassage:
    id: PassageId
    session: str
    document: str
    arrived_us: int
    passage: Passage
    row: int = field(default=0, compare=False)
    """The store's own number for it, by which a commit can remove it."""
