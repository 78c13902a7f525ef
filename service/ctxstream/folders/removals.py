"""Which documents a sync removes."""

import os
import stat
from collections.abc import Container, Iterator, Mapping
from functools import cache

from ctxstream.folders import paths
from ctxstream.folders.catalog import Catalog, Known
from ctxstream.folders.origins import Origin, Reading
from ctxstream.folders.walk import Walk


def outdated(
    catalog: Catalog, walk: Walk, taken: Container[str], refused: Mapping[str, Reading]
) -> Iterator[Known]:
    """The documents that a push of the folder made, and that it would not make now.

    `taken` has the files that were found, and `refused` those of them that proved to have no text.
    """

    @cache
    def is_part(folder: str) -> bool:
        """A subfolder that is ignored was pushed for its own sake, and is not this one's."""
        if paths.is_within(walk.path, folder):
            return True
        return walk.reaches(walk.path, folder, is_folder=True)

    for known in list(catalog.by_name.values()):
        origin = known.origin
        if not (origin and origin.folder) or (origin.path in taken and origin.path not in refused):
            continue
        if not (walk.covers(origin.path) and _has_its_name(known.name, origin, walk)):
            continue
        if not (is_part(origin.folder) and os.path.isdir(walk.path)):  # noqa: PTH112
            continue
        # Other options, such as a wrong format, may be all that is amiss with a refused file.
        is_left_out = refused.get(origin.path) == origin.reading or paths.is_within_any(
            origin.path, walk.left_out
        )
        if (is_left_out and not origin.is_named) or _is_gone(origin.path):
            yield known


def _has_its_name(name: str, origin: Origin, walk: Walk) -> bool:
    if walk.root.name or origin.is_name_given:
        return name == walk.root.prefix + paths.below(origin.path, walk.path)
    return True


def _is_gone(path: str) -> bool:
    """Asked last, since a file may have come back while others were sent."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        return False
