"""Reads the styles and the lists that a Word document defines."""

from collections import defaultdict

from ctxstream.formats.office.elements import Element, attribute, child, children, integer, name_of
from ctxstream.formats.office.numbering import BULLET, Level, ListCounter
from ctxstream.formats.office.ooxml.parts import is_on, setting
from ctxstream.formats.office.styles import TITLE_LEVEL, Style, Styles, built_in_style, script_at

_BODY_TEXT_LEVEL = 9
_NUMBER_FORMATS = {
    "none": "",
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
}


def read_styles(root: Element | None) -> Styles:
    styles = Styles()
    for each in children(root, "style"):
        style = built_in_style(setting(each, "name")) | _own_style(child(each, "rPr"))
        is_title = style.get("level") == TITLE_LEVEL
        style |= {} if is_title else _own_style(child(each, "pPr"))
        if any(attribute(part, "type") == "firstRow" for part in children(each, "tblStylePr")):
            style["has_header_row"] = True
        styles.define(attribute(each, "styleId"), setting(each, "basedOn"), style)
    return styles


def style_of(properties: Element | None, styles: Styles) -> Style:
    """What a `w:pPr` or a `w:rPr` comes to, with the style that it names."""
    if properties is None or not len(properties):
        return {}
    name = setting(properties, "pStyle" if name_of(properties) == "pPr" else "rStyle")
    return styles[name] | _own_style(properties)


def _own_style(properties: Element | None) -> Style:
    style: Style = {}
    for each in () if properties is None else properties:
        match name_of(each):
            case "b":
                style["is_bold"] = is_on(attribute(each, "val", "on"))
            case "vertAlign":
                style["script"] = script_at(attribute(each, "val"))
            case "outlineLvl":
                level = integer(each, "val", _BODY_TEXT_LEVEL)
                style["level"] = level + 1 if level < _BODY_TEXT_LEVEL else None
            case "numPr":
                if list_id := setting(each, "numId"):
                    style["list_id"] = list_id
                if (depth := child(each, "ilvl")) is not None:
                    style["list_depth"] = integer(depth, "val", 0)
    return style


class Lists:
    """Lists (`w:num`) with one definition (`w:abstractNum`) count on together, unless restarted."""

    def __init__(self, root: Element | None) -> None:
        self._levels: dict[str, dict[int, Level]] = {}
        self._counters: dict[str, ListCounter] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        definitions = _definitions(root)
        counters: dict[Element | None, ListCounter] = defaultdict(ListCounter)
        for each in children(root, "num"):
            id, definition = (
                attribute(each, "numId"),
                definitions.get(setting(each, "abstractNumId")),
            )
            self._counters[id] = counters[definition]
            levels = self._levels[id] = _levels(definition)
            for override in children(each, "lvlOverride"):
                levels |= _levels(override)
                if (start := child(override, "startOverride")) is not None:
                    self._restarts[id, integer(override, "ilvl", 0)] = integer(start, "val", 1)

    def next_number(self, style: Style) -> str:
        id, depth = style.get("list_id", ""), style.get("list_depth", 0)
        if depth not in self._levels.get(id, ()):
            return ""
        restart_at = self._restarts.pop((id, depth), None)
        return self._counters[id].next_number(self._levels[id], depth, restart_at)


def _definitions(root: Element | None) -> dict[str, Element]:
    """By id. One that only links to a list style stands for that style's definition."""
    every = list(children(root, "abstractNum"))
    by_style = {style: each for each in every if (style := setting(each, "styleLink"))}
    return {
        attribute(each, "abstractNumId"): by_style.get(setting(each, "numStyleLink"), each)
        for each in every
    }


def _levels(parent: Element | None) -> dict[int, Level]:
    return {integer(each, "ilvl", 0): _level(each) for each in children(parent, "lvl")}


def _level(element: Element) -> Level:
    format, template = setting(element, "numFmt"), setting(element, "lvlText")
    if format == "bullet":
        return BULLET if template.strip() else Level("")
    start = integer(child(element, "start"), "val", 0)
    return Level(template, _NUMBER_FORMATS.get(format, "1"), start)
