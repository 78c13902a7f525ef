"""Reads the styles and the list styles that an OpenDocument file defines."""

import re

from ctxstream.formats.office.elements import Element, attribute, child, children, integer, name_of
from ctxstream.formats.office.numbering import BULLET, MAX_DEPTH, Level, Levels
from ctxstream.formats.office.styles import TITLE_LEVEL, Style, Styles, built_in_style, script_at

_BOLD = re.compile(r"bold|[6-9]00")


class StyleSheet:
    def __init__(self, *roots: Element | None) -> None:
        """Later parts override earlier ones."""
        self.outline: Levels = {}
        """How headings are numbered."""
        self.lists: dict[str, Levels] = {}
        self._styles = Styles()
        for root in roots:
            for group in (*children(root, "styles"), *children(root, "automatic-styles")):
                for element in group:
                    self._define(element)

    def of(self, element: Element, family: str) -> Style:
        """A built-in style may be used without being defined."""
        name = attribute(element, "style-name")
        return self._styles[f"{family}/{name}"] or _built_in(name, family)

    def _define(self, element: Element) -> None:
        name = attribute(element, "name")
        match name_of(element):
            case "style":
                family, parent = (
                    attribute(element, "family"),
                    attribute(element, "parent-style-name"),
                )
                self._styles.define(f"{family}/{name}", f"{family}/{parent}", _style(element))
            case "list-style":
                self.lists[name] = _levels(element)
            case "outline-style":
                self.outline = _levels(element)


def _built_in(name: str, family: str) -> Style:
    return built_in_style(name.replace("_20_", " ")) if family == "paragraph" else {}


def _style(element: Element) -> Style:
    style = _built_in(attribute(element, "name"), attribute(element, "family"))
    is_title = style.get("level") == TITLE_LEVEL
    if attribute(element, "default-outline-level", "unset") != "unset" and not is_title:
        style["level"] = integer(element, "default-outline-level", 0) or None
    if (list_id := attribute(element, "list-style-name", "unset")) != "unset":
        style["list_id"] = list_id
    properties = child(element, "text-properties")
    if weight := attribute(properties, "font-weight"):
        style["is_bold"] = bool(_BOLD.match(weight))
    if position := attribute(properties, "text-position"):
        style["script"] = script_at(position)
    return style


def _levels(element: Element) -> Levels:
    depths = ((min(integer(each, "level", 1) - 1, MAX_DEPTH), each) for each in element)
    return {depth: _level(each, depth) for depth, each in depths}


def _level(element: Element, depth: int) -> Level:
    if name_of(element) in ("list-level-style-bullet", "list-level-style-image"):
        return BULLET
    format = attribute(element, "num-format")
    first = max(depth + 1 - integer(element, "display-levels", 1), 0)
    counts = ".".join(f"%{shown + 1}" for shown in range(first, depth + 1)) if format else ""
    template = attribute(element, "num-prefix") + counts + attribute(element, "num-suffix")
    # LibreOffice adds the exact form, such as `%1%(%2%)`, where the standard cannot express it.
    exact = re.sub(r"(%\d+)%", r"\1", attribute(element, "num-list-format")) if format else ""
    return Level(exact or template, format, integer(element, "start-value", 1))
