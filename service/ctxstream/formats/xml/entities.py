"""Decodes XML's references, with a bound on how much text the file's own entities can make."""

import html
import re
from html.entities import html5

from ctxstream.errors import BadContent, TooLarge

BREAK = "\f"
"""Starts a new line in a passage. Line feeds are kept for counting the lines of the source."""

_MAX_ALLOWANCE_CHARS = 1024 * 1024
_CHARS_PER_BYTE = 20
"""Entities use up an allowance of characters, and each byte of the file gives this many back."""
_MAX_STORED_CHARS = 8 * 1024 * 1024
_ENTRY_CHARS = 100
"""What an entity counts towards `_MAX_STORED_CHARS` besides its name and value."""
_MAX_NESTING = 32

_DECLARATION = re.compile(r"""<!ENTITY\s++([^\s%]++)\s++(?:"([^"]*+)"|'([^']*+)')""")
_REFERENCE = re.compile(r"&(?:#([0-9]{1,10})|#[xX]([0-9a-fA-F]{1,8})|([\w.:-]{1,128}));")
_TAG = re.compile(r"</?\w[^<>]*+>")


class Entities:
    """Knows the file's internal entities and HTML's. Any other reference stays as it is written."""

    def __init__(self) -> None:
        self._declared: dict[str, str] = {}
        self._expanded: dict[str, str] = {}
        self._stored_chars = 0
        self._allowance_chars = _MAX_ALLOWANCE_CHARS
        self._offset = 0
        self._line = 0

    def declare(self, declaration: str, line: int) -> None:
        """Take any declaration of a DTD. Only that of an internal, general entity has an effect."""
        self._line = line
        if (found := _DECLARATION.match(declaration)) and found[1] not in self._declared:
            value = _TAG.sub("", (found[2] or found[3] or "").replace("><", "> <"))
            self._store(len(found[1]) + len(value) + _ENTRY_CHARS)
            if found[1] not in ("amp", "lt"):  # their declarations are escaped twice
                self._declared[found[1]] = value.replace("\n", " ")

    def decode(self, text: str, line: int, offset: int) -> str:
        """`offset` is how many bytes of the file come before `text`."""
        earned = (offset - self._offset) * _CHARS_PER_BYTE
        self._allowance_chars = min(self._allowance_chars + earned, _MAX_ALLOWANCE_CHARS)
        self._offset, self._line = offset, line
        return self._decode(text, ())

    def _decode(self, text: str, outer: tuple[str, ...]) -> str:
        return _REFERENCE.sub(lambda found: self._value(found, outer), text)

    def _value(self, reference: re.Match[str], outer: tuple[str, ...]) -> str:
        decimal, hexadecimal, name = reference.groups()
        if not name:
            code = int(decimal) if decimal else int(hexadecimal, 16)
            value = chr(code) if code < ord(" ") else html.unescape(reference[0])
        elif name in self._declared:
            value = self._expansion(name, outer)
            self._allowance_chars -= len(value)
            if self._allowance_chars < 0:
                raise self._too_much()
        else:
            value = html5.get(f"{name};", reference[0])
        return value.replace("\n", BREAK)

    def _expansion(self, name: str, outer: tuple[str, ...]) -> str:
        if name not in self._expanded:
            if name in outer or len(outer) >= _MAX_NESTING:
                raise BadContent(
                    "bad_document",
                    f"The entity &{outer[0]}; at line {self._line} refers to itself, or through "
                    f"more than {_MAX_NESTING} others. Correct it, or send the file with "
                    "format=text.",
                )
            self._expanded[name] = self._decode(self._declared[name], (*outer, name))
            self._store(len(self._expanded[name]))
        return self._expanded[name]

    def _store(self, chars: int) -> None:
        self._stored_chars += chars
        if self._stored_chars > _MAX_STORED_CHARS:
            raise self._too_much()

    def _too_much(self) -> TooLarge:
        return TooLarge(
            "too_large",
            f"The entities at line {self._line} expand to too much text. Write their text out, "
            "or send the file with format=text.",
        )
