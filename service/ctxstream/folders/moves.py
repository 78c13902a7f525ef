"""Recognising a folder that was pushed from another place, so that its documents follow it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from ctxstream.folders import paths
from ctxstream.folders.catalog import Catalog, Known
from ctxstream.folders.contents import MAX_HASHED_BYTES, digest_of, may_be_copy, open_regular
from ctxstream.folders.origins import Origin, this_machine
from ctxstream.folders.outcomes import Outcome
from ctxstream.folders.walk import Walk

_MOST_COMPARED = 20


def follow_moves(catalog: Catalog, walk: Walk) -> Iterator[Outcome]:
    """A folder has moved if it is gone from this machine, and half of its files are now here."""
    for old in sorted(catalog.folders(bool(walk.root.name))):
        places = [place for place in paths.and_parents(walk.path) if _may_have_become(old, place)]
        if not places or paths.is_within(walk.path, old):
            continue
        documents = [
            (known, origin)
            for known in catalog.by_name.values()
            if (origin := known.origin)
            and origin.machine == this_machine()
            and paths.is_within(origin.folder or origin.path, old)
        ]
        origins = [origin for _, origin in documents if origin.size_bytes]
        sample = origins[:: len(origins) // _MOST_COMPARED + 1]
        for new in places if sample else ():
            alike = sum(_is_at(_moved(each, old, new).path, each, catalog) for each in sample)
            if 2 * alike >= len(sample):
                for known, origin in documents:
                    catalog.put(Known(known.receipt, _moved(origin, old, new), has_moved=True))
                yield Outcome("note", documents[0][0].name, cause="moved")
                break


def _may_have_become(old: str, new: str) -> bool:
    """The old path may also lead to the new one: by a link, a mount or another letter case."""
    try:
        return os.path.samefile(old, new)  # noqa: PTH121
    except (FileNotFoundError, NotADirectoryError):
        return os.path.isdir(new)  # noqa: PTH112
    except (OSError, ValueError):
        return False


def _moved(origin: Origin, old: str, new: str) -> Origin:
    def translated(path: str) -> str:
        return new if path == old else paths.joined(new, paths.below(path, old))

    folder = origin.folder and translated(origin.folder)
    return origin._replace(path=translated(origin.path), folder=folder)


def _is_at(path: str, origin: Origin, catalog: Catalog) -> bool:
    """Whether the file is there, with no document yet. Bytes alone may be a common licence."""
    if catalog.names_of.get(path):
        return False
    with suppress(OSError, ValueError):
        status = os.lstat(path)
        if status.st_size == origin.size_bytes and may_be_copy(origin.stamp, status):
            with open_regular(path, status) as file:
                return status.st_size > MAX_HASHED_BYTES or digest_of(file) == origin.digest
    return False
