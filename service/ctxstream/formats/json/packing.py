"""JSON of any shape as passages: `key: value` text, with small siblings packed together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ctxstream.formats.passage_text import without_surrogates
from ctxstream.formats.text.parser import passage_contents
from ctxstream.formats.titles import MAX_TITLE_CHARS, TRAIL_SEPARATOR, shortened
from ctxstream.model.passage import Passage

_PACK_CHARS = 1000
_LONGEST_GAP_CHARS = 4096
_MAX_POINTER_CHARS = 2048
"""In place of a longer JSON pointer, a passage gets that of the nearest ancestor that fits."""


@dataclass(slots=True)
class _Place:
    """Where a value is in the file: its JSON pointer, and its path of keys as a title."""

    pointer: str = ""
    title: str = ""
    is_exact: bool = True
    """False if `pointer` is an ancestor's, because the value's own is too long."""

    def within(self, key: str, *, is_name: bool) -> "_Place":
        title = self.title
        if is_name and len(title) <= MAX_TITLE_CHARS:
            title += (TRAIL_SEPARATOR if title else "") + key[: MAX_TITLE_CHARS + 1]
        if not self.is_exact or len(self.pointer) + len(key) > _MAX_POINTER_CHARS:
            return _Place(self.pointer, title, is_exact=False)
        return _Place(f"{self.pointer}/{escaped(key)}", title)


@dataclass(slots=True)
class _Container:
    key: str
    is_object: bool
    place: _Place | None = None
    """Worked out once the container is too large to be packed into its parent."""
    keys: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    chars: int = 0

    @property
    def shape(self) -> str:
        return ("{%s}" if self.is_object else "[%s]") % ",".join(self.shapes)


class JsonPacker:
    """Is told of containers and values in file order, and emits a passage whenever one is full."""

    def __init__(self, emit: Callable[[Passage], None]) -> None:
        self._emit = emit
        self._open: list[_Container] = []

    def open(self, key: str, is_object: bool) -> None:
        self._open.append(_Container(key, is_object))

    def add(self, key: str, text: str, shape: str | None = None) -> None:
        """`shape` is that of an array or object, as shapes.py defines it."""
        if not self._open:
            self._write(text, _Place())
            return
        parent = self._open[-1]
        if parent.is_object:
            text, shape = f"{key}: {text}", f"{len(key)}:{shape or len(text)}"
        if parent.chars + len(text) > _PACK_CHARS:
            self._flush(len(self._open) - 1)
        parent.keys.append(key)
        parent.texts.append(text)
        parent.shapes.append(shape or str(len(text)))
        parent.chars += len(text) + 2
        if parent.chars > _PACK_CHARS:
            self._flush(len(self._open) - 1)

    def close(self) -> None:
        container = self._open[-1]
        if container.place or len(self._open) == 1:
            self._flush(len(self._open) - 1)
        self._open.pop()
        if container.texts:
            text = ", ".join(container.texts)
            text = f"{{{text}}}" if container.is_object else f"[{text}]"
            self.add(container.key, text, container.shape)

    def _flush(self, depth: int) -> None:
        """Emit the members held for the container at `depth`, after its ancestors' earlier ones."""
        first = depth
        while first and not self._open[first].place:
            first -= 1
        place = self._open[first].place or _Place()
        for index in range(first, depth + 1):
            container = self._open[index]
            container.place = place
            self._write_members(container, place)
            if index < depth:
                key = self._open[index + 1].key
                place = place.within(key, is_name=container.is_object)
                if container.is_object and len(place.title) > MAX_TITLE_CHARS:
                    self._write(key, place)  # the title is too long to show this key

    def _write_members(self, container: _Container, place: _Place) -> None:
        text = ("\n" if container.is_object else ",\n").join(container.texts)
        if len(container.keys) == 1:
            place = place.within(container.keys[0], is_name=container.is_object)
            self._write(text, place, None, container.shape)
        elif container.keys:
            members = [escaped(key) for key in container.keys]
            self._write(text, place, members if place.is_exact else None, container.shape)
        container.keys, container.texts, container.shapes, container.chars = [], [], [], 0

    def _write(
        self, text: str, place: _Place, members: list[str] | None = None, shape: str | None = None
    ) -> None:
        title = without_surrogates(shortened(place.title))
        contents = passage_contents(text)
        for content, gap in zip(contents, _gaps(text, contents), strict=True):
            passage = Passage(content, title, line_rest=gap, pointer=place.pointer, members=members)
            if place.is_exact and len(content) == len(text):  # neither cut, nor rid of colour codes
                passage.shape = shape
            self._emit(passage)


def _gaps(text: str, contents: list[str]) -> Iterator[str | None]:
    """What was trimmed at each cut of a long string, and None after its last part."""
    end = len(contents[0]) + max(text.find(contents[0]), 0) if len(contents) > 1 else 0
    for content in contents[1:]:
        start = text.find(content, end, end + len(content) + _LONGEST_GAP_CHARS)
        gap = text[end:start]
        yield gap if start >= 0 and not gap.strip() else " "  # it has lost a \r or a colour code
        end = (start if start >= 0 else end) + len(content)
    if contents:
        yield None


def escaped(key: str) -> str:
    return without_surrogates(key).replace("~", "~0").replace("/", "~1")
