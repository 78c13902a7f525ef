"""The parts of an Office Open XML package, which are found through relationships."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from ctxstream.formats.office.elements import Element, attribute, child, children, name_of
from ctxstream.formats.office.package import MissingPartError, Package


class Part:
    def __init__(self, package: Package, path: str) -> None:
        self.package = package
        self.path = path

    def xml(self) -> Element:
        return self.package.xml(self.path)

    def related(self, kind: str) -> Iterator["Part"]:
        """`kind` is the last word of a relationship's type, such as `footnotes`."""
        return (part for own_kind, part in self._relationships.values() if own_kind == kind)

    def related_xml(self, kind: str) -> Element | None:
        return next((part.xml() for part in self.related(kind)), None)

    def target(self, element: Element, name: str = "id") -> "Part | None":
        """The part that an attribute such as `r:id` refers to, if the package has it."""
        ids = (str(value) for key, value in element.items() if str(key).endswith("}" + name))
        found = self._relationships.get(next(ids, ""))
        return found[1] if found else None

    @cached_property
    def _relationships(self) -> dict[str, tuple[str, "Part"]]:
        folder, name = posixpath.split(self.path)
        listed = self.package.optional_xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        found = {}
        for each in children(listed, "Relationship"):
            path = self.package.resolve(self.path, attribute(each, "Target"))
            if path in self.package and attribute(each, "TargetMode") != "External":
                kind = attribute(each, "Type").rpartition("/")[2]
                found[attribute(each, "Id")] = kind, Part(self.package, path)
        return found


def main_part(package: Package) -> Part:
    for part in Part(package, "").related("officeDocument"):
        return part
    raise MissingPartError("its main part")


def content_of(element: Element) -> Iterator[Element]:
    """An element's children. Of content that is stored in several forms, only the first form."""
    return islice(element, 1) if name_of(element) == "AlternateContent" else iter(element)


def is_on(value: str) -> bool:
    return value in ("1", "true", "on")


def setting(element: Element | None, *path: str) -> str:
    """The `val` of a property."""
    return attribute(child(element, *path), "val")
