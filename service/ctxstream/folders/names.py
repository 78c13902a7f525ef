"""Which document each file becomes, so that it has one name however its folder is spelled."""

import os
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ctxstream.folders import paths
from ctxstream.folders.catalog import Catalog, prefix_in
from ctxstream.folders.origins import Origin, Reading
from ctxstream.folders.outcomes import Outcome
from ctxstream.folders.walk import Found, Walk
from ctxstream.formats.registry import format_from_path
from ctxstream.model.replies import Receipt


class Job(NamedTuple):
    """A file, and the document that it is to be."""

    file: Found
    name: str
    origin: Origin
    """Without the state of the file, which is taken when it is read."""
    earlier: Origin | None
    """The document's origin now, if only a change of the file calls for sending it again."""
    receipt: Receipt | None
    is_in_folder: bool


class Place:
    """The folders that were pushed before at, in and above one root."""

    def __init__(self, walk: Walk, catalog: Catalog) -> None:
        self.walk = walk
        pushed = catalog.folders(bool(walk.root.name))
        above = [each for each in paths.and_parents(walk.path) if each in pushed]
        reaching = (f for f in reversed(above) if walk.reaches(f, walk.path, walk.is_folder))
        self.home = next(reaching, walk.path if walk.is_folder else None)
        """The outermost of them whose own push would take the root. Else the root, if a folder."""
        self.prefixes = {f: prefix for f, prefix in pushed.items() if self.holds(f)}

    def holds(self, folder: str) -> bool:
        return self.home is not None and paths.is_within(folder, self.home)

    def folder_of(self, path: str) -> str | None:
        """The innermost of them that has this file."""
        if len(self.prefixes) <= (self.home in self.prefixes):
            return self.home
        return next((each for each in paths.and_parents(path) if each in self.prefixes), self.home)

    def usual_name(self, path: str) -> str | None:
        folder = self.folder_of(path)
        prefix = self.prefixes.get(folder or "")
        return prefix + paths.below(path, folder) if folder and prefix else None


class Naming:
    """Names the files of one push."""

    def __init__(self, catalog: Catalog, reading: Reading, working_folder: str) -> None:
        self.notes: list[Outcome] = []
        self.displaced: dict[str, str] = {}
        """The names that are taken from other files, each with that file's path."""
        self._catalog = catalog
        self._reading = reading
        self._working_folder = working_folder
        self._real_folder = cache(os.path.realpath)
        self._adoptable: dict[str, list[str]] = {}

    def jobs(self, files: Sequence[tuple[Found, Place]]) -> Iterator[Job]:
        """One for each of the files, which all differ."""
        self._adoptable = self._named_like_files()
        names = self._names(files)
        for (file, place), name in zip(files, names, strict=True):
            yield self._job(file, place, name)
        taken, sent = set(names), {file.path for file, _ in files}
        self.displaced = {name: path for name, path in self.displaced.items() if path not in sent}
        for file, place in files:
            if len(copies := self._names_of(file.path)) > 1 and not place.walk.root.name:
                others = (name for name in copies if name not in taken)
                self.notes += [Outcome("note", name, cause="duplicate") for name in others]

    def unclaimed(self, walk: Walk, taken: Container[str]) -> Iterator[Outcome]:
        """The documents with no origin that are named like files in the folder, but of none."""
        for path, names in self._adoptable.items():
            if path not in taken and walk.covers(path):
                documents = (self._catalog.by_name.get(name) for name in names)
                others = (known.name for known in documents if known and not known.origin)
                yield from (Outcome("note", name, cause="unclaimed") for name in others)

    def _names(self, files: Sequence[tuple[Found, Place]]) -> list[str]:
        """A file keeps its name. A new one takes its folder's prefix, if that harms no document.

        Otherwise it is named as it was spelled. If that is the name of another of these files, that
        one is named as spelled too.
        """
        names = [self._earlier_name(file, place) for file, place in files]
        if None not in names and len(set(names)) == len(names):
            return [name for name in names if name]
        self._learn_prefixes(files, names)
        holders: dict[str, int] = {}
        as_spelled: list[int] = []
        for number, (file, place) in enumerate(files):
            name = names[number] or self._free(place.usual_name(file.path))
            if name is None or holders.setdefault(name, number) != number:
                as_spelled.append(number)
        while as_spelled:
            number = as_spelled.pop()
            name = files[number][0].name
            if name in holders and files[holders[name]][0].name != name:
                as_spelled.append(holders[name])
            holders[name] = number
        chosen = {number: name for name, number in holders.items()}
        return [chosen.get(number, file.name) for number, (file, _) in enumerate(files)]

    def _earlier_name(self, file: Found, place: Place) -> str | None:
        if place.walk.root.name:
            return file.name
        if file.name in (names := self._names_of(file.path)):
            return file.name
        return min(self._catalog.names_of.get(file.path) or names, default=None)

    def _names_of(self, path: str) -> list[str]:
        return self._catalog.names_of.get(path, []) + self._adoptable.get(path, [])

    def _free(self, name: str | None) -> str | None:
        return None if name in self._catalog.by_name else name

    def _learn_prefixes(
        self, files: Sequence[tuple[Found, Place]], names: list[str | None]
    ) -> None:
        """A folder that no origin mentions has the prefix of the documents that it adopts."""
        votes: dict[Place, Counter[str]] = {}
        for (file, place), name in zip(files, names, strict=True):
            if not (name and place.home) or place.home in place.prefixes:
                continue
            if file.path not in self._catalog.names_of and (
                prefix := prefix_in(name, file.path, place.home)
            ):
                votes.setdefault(place, Counter())[prefix] += 1
        for place, counts in votes.items():
            place.prefixes[place.home or ""] = counts.most_common(1)[0][0]

    def _named_like_files(self) -> dict[str, list[str]]:
        """The documents that no push is known to have named, by the file that their names spell."""
        found: dict[str, list[str]] = {}
        for name, (receipt, origin, _) in self._catalog.by_name.items():
            is_file = receipt["format"] is not None and "\0" not in name
            if origin.is_name_given if origin else is_file and "origin" not in receipt:
                folder, last = os.path.split(os.path.join(self._working_folder, name))  # noqa: PTH118
                path = paths.joined(self._real_folder(folder), last)
                if not origin or origin.path == path:
                    found.setdefault(path, []).append(name)
        return found

    def _job(self, file: Found, place: Place, name: str) -> Job:
        walk, known = place.walk, self._catalog.by_name.get(name)
        before = known.origin if known else None
        if before and before.path != file.path:
            is_ours = walk.covers(before.path) or not (walk.is_folder or before.folder)
            is_meant = walk.root.name and not walk.is_folder
            if not (is_meant or (is_ours and not os.path.lexists(before.path))):
                self.displaced[name] = before.path
            before = None
        folder, is_named = (before.folder, before.is_named) if before else (None, False)
        if walk.is_folder and not (folder and place.holds(folder)):
            folder = place.folder_of(file.path)
        is_given = bool(walk.root.name) and (before is None or before.is_name_given)
        reading = self._reading_of(file, name)
        walked_ns, glob = (before.walked_ns, before.glob) if before else (0, None)
        if walk.is_folder or walk.root.glob:
            walked_ns, glob = walk.started_ns, walk.root.glob or glob
        marks = (is_named or not walk.is_folder, is_given)
        origin = Origin(file.path, folder, *marks, reading, walked_ns=walked_ns, glob=glob)
        # A file that is named, but that its folder's push takes anyway, is not sent to say so.
        is_marked = is_named or walk.is_folder or bool(folder and place.holds(folder))
        is_current = (
            known
            and before
            and (before.folder, before.is_name_given, before.reading) == (folder, is_given, reading)
            and is_marked
            and known.is_whole
            and not known.has_moved
        )
        receipt = known.receipt if known else None
        return Job(file, name, origin, before if is_current else None, receipt, walk.is_folder)

    def _reading_of(self, file: Found, name: str) -> Reading:
        reading = self._reading
        if reading.format or name.endswith("/" + file.spelled.rpartition("/")[2]):
            return reading
        return reading._replace(format=format_from_path(name, file.spelled))
