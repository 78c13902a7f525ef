"""How an XML element reads: as a record of labelled values, or as running text.

Without a schema only the content tells. An element with text of its own is running text, and its
children are a part of that text. The names here settle what the content leaves open. They are those
of XHTML, DocBook, TEI, JATS and DITA.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxstream.formats.html.superscripts import CONTEXT_CHARS, separator
from ctxstream.formats.xml.entities import BREAK
from ctxstream.text.escapes import without_terminal_codes

_STYLES = frozenset("b bold em emph emphasis hi i italic sc span strong tspan u underline".split())
"""These mark up running text, even where they are all that their parent has."""
_BLOCKS = frozenset(
    """blockquote br dd div dt h1 h2 h3 h4 h5 h6 head item l li listitem ol p para pre
    programlisting screen simpara title tr ul""".split()
)
_WORD_ENDS = frozenset("cell entry img lb td th".split())
_SCRIPTS = {"sub": "sub", "subscript": "sub", "sup": "sup", "superscript": "sup"}
_NOTES = frozenset("fn footnote indexterm note rt".split())
"""These move behind the running text, so that they split no phrase."""

_CONTROLS = re.compile("[\0-\x08\x0e-\x1f]")


@dataclass(slots=True)
class Part:
    """A stretch of text, an attribute, a comment or a whole element that is small."""

    line: int
    end_line: int
    labelled: str
    """As a member of a record, such as `title: News`."""
    running: str = ""
    """As a part of running text."""
    aside: str = ""
    """What then follows that text, such as a link's address."""
    name: str = ""
    """Only an element has one."""
    members: Sequence["Part"] = ()
    """Those of an element that is a record."""
    is_text: bool = False


def local_name(name: str) -> str:
    return name.rpartition(":")[2]


def is_style(name: str) -> bool:
    return name in _STYLES


def displayed(text: str) -> str:
    """`text` with single spaces, and no empty lines between its `BREAK`s."""
    if text.isprintable():
        return " ".join(text.split())
    lines = _CONTROLS.sub(" ", without_terminal_codes(text)).split(BREAK)
    return BREAK.join(filter(None, (" ".join(line.split()) for line in lines)))


def text_part(text: str, line: int) -> Part:
    return Part(line, line + text.count("\n"), text, text, is_text=True)


def value_part(label: str, value: str, line: int, end_line: int) -> Part:
    """An attribute or a comment."""
    labelled = f"{label}: {displayed(value)}"
    return Part(line, end_line, labelled, aside=labelled)


def element_part(
    name: str, parts: list[Part], line: int, end_line: int, *, is_running: bool
) -> Part:
    if len(parts) == 1:
        running, aside = parts[0].running, parts[0].aside
    else:
        running = "".join(running_texts(parts))
        aside = ", ".join([part.aside for part in parts if part.aside])
    members = [] if is_running else [part for part in parts if not part.is_text]
    if is_running:
        labelled = f"{name}: {displayed(running)}" + (f" ({aside})" if aside else "")
    elif members:
        labelled = f"{name}: {{{', '.join([part.labelled for part in members])}}}"
    else:
        labelled = name
    kind = local_name(name)
    if kind in _NOTES:
        running, aside = "", labelled
    elif kind in _BLOCKS:
        running = BREAK + running + BREAK
    elif kind in _WORD_ENDS and "break: no" not in aside:  # TEI's line break within a word
        running = f" {running} "
    return Part(line, end_line, labelled, running, aside, name, members)


def running_texts(parts: list[Part]) -> Iterator[str]:
    """The text of each part, with what joins it to the one before."""
    previous = before = ""
    for part in parts:
        if not part.running:
            yield ""
            continue
        text = _joint(previous, part, before) + part.running
        yield text
        previous, before = part.name, (before + text)[-CONTEXT_CHARS:]


def _joint(previous: str, part: Part, before: str) -> str:
    """Elements that touch are separate words, unless both are styles."""
    if part.name in _SCRIPTS:
        return separator(_SCRIPTS[part.name], before, part.running)
    if previous in _SCRIPTS:
        return separator(f"/{_SCRIPTS[previous]}", before, part.running)
    is_apart = previous and part.name and not (is_style(previous) and is_style(part.name))
    return " " if is_apart else ""
