"""Looks at XML elements by local name: Strict OOXML has the same ones in other namespaces."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    return name.rpartition("}")[2]


def name_of(element: Element) -> str:
    return _local(element.tag)


def children(element: Element | None, name: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterchildren("{*}" + name)


def descendants(element: Element | None, name: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterdescendants("{*}" + name)


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = next(children(element, name), None)
    return element


def attribute(element: Element | None, name: str, default: str = "") -> str:
    for key, value in () if element is None else element.items():
        if _local(str(key)) == name:
            return str(value)
    return default


def integer(element: Element | None, name: str, default: int) -> int:
    """An attribute that is a count or an index."""
    value = attribute(element, name)
    return int(value) if value.isdecimal() and len(value) < 10 else default


def text_of(element: Element | None) -> str:
    """All the text within an element, on one line."""
    return "" if element is None else " ".join("".join(map(str, element.itertext())).split())
