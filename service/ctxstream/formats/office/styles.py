"""What styles say about the structure of a text, and how they inherit it."""

from typing import TypedDict

TITLE_LEVEL = 0


class Style(TypedDict, total=False):
    """What is left out is inherited."""

    level: int | None
    """Of a heading. None for body text."""
    is_bold: bool
    script: str
    """`sup`, `sub` or empty."""
    list_id: str
    list_depth: int
    has_header_row: bool


_BUILT_IN_LEVELS: dict[str, int | None] = {
    "title": TITLE_LEVEL,
    **{f"heading {level}": level for level in range(1, 10)},
    **dict.fromkeys(("subtitle", "author", "date")),  # these are often based on Title
}


def built_in_style(name: str) -> Style:
    """Files have the English names of built-in styles, in whatever language they are shown."""
    name = name.lower()
    return {"level": _BUILT_IN_LEVELS[name]} if name in _BUILT_IN_LEVELS else {}


def script_at(offset: str) -> str:
    """`offset` is how far text is above its line, such as `33%`, `-25000`, `super` or `sub`."""
    if offset.startswith(("sub", "-")):
        return "sub"
    return "sup" if offset.startswith(("super", *"123456789")) else ""


class Styles:
    def __init__(self) -> None:
        self._defined: dict[str, tuple[str, Style]] = {}
        self._resolved: dict[str, Style] = {"": {}}

    def define(self, name: str, parent: str, style: Style) -> None:
        self._defined[name] = parent, style

    def __getitem__(self, name: str) -> Style:
        lineage: dict[str, Style] = {}
        while name not in self._resolved and name in self._defined and name not in lineage:
            parent, lineage[name] = self._defined[name]
            name = parent
        style = self._resolved.get(name, {})
        for name, own in reversed(lineage.items()):
            style = self._resolved[name] = style | own
        return style
