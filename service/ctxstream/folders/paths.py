"""Real paths as strings: pathlib would take longer than all the rest of an unchanged push."""

import os
from collections.abc import Container, Iterator


def as_prefix(folder: str) -> str:
    return folder if folder.endswith(os.sep) else folder + os.sep


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(as_prefix(folder))


def below(path: str, folder: str) -> str:
    """The part of a path that is inside the folder, with `/` between its names."""
    return path[len(as_prefix(folder)) :].replace(os.sep, "/")


def joined(folder: str, relative: str) -> str:
    return as_prefix(folder) + relative.replace("/", os.sep)


def and_parents(path: str) -> Iterator[str]:
    """The path, and then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:  # noqa: PTH120
        yield (path := parent)


def is_within_any(path: str, others: Container[str]) -> bool:
    return any(each in others for each in and_parents(path))
