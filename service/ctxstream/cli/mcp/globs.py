"""Which paths within a folder a glob stands for. No I/O."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from ctxstream.errors import BadRequest

_WILDCARD = re.compile(r"[*?\[{]")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_CHOICES = 256
_MAX_CHARS = 1024

_Rests = frozenset[tuple[str, ...]]
"""The ends of the glob's alternatives that the rest of a path may match."""


def has_wildcard(text: str) -> bool:
    return bool(_WILDCARD.search(text))


class Glob:
    """`*`, `?` and `[a-z]` within a name, `**` for any folders, and `{a,b}` for either.

    A name also matches itself, as the folder `[id]` does.
    """

    def __init__(self, text: str) -> None:
        if len(text) > _MAX_CHARS:
            raise BadRequest("bad_glob", f"A glob may have {_MAX_CHARS} characters. Shorten it.")
        self.text = text
        self._start = _with_skips(frozenset(map(_names_in, _alternatives(text))))
        self._after = lru_cache(maxsize=1024)(_after)

    def keeps(self, path: str, is_folder: bool) -> bool:
        """Whether a file matches, or a folder may hold one that does. `path` has `/` in it."""
        rests = self._start
        for name in path.split("/"):
            rests = self._after(rests, name)
        return any(rests) if is_folder else () in rests


def _alternatives(text: str) -> set[str]:
    texts = {text}
    while any(map(_CHOICE.search, texts)):
        texts = {chosen for each in texts for chosen in _with_first_choice(each)}
        if len(texts) > _MOST_CHOICES:
            message = f"The braces give more than {_MOST_CHOICES} globs. Use fewer, or a wildcard."
            raise BadRequest("bad_glob", message)
    return texts


def _with_first_choice(text: str) -> list[str]:
    if not (found := _CHOICE.search(text)):
        return [text]
    return [text[: found.start()] + each + text[found.end() :] for each in found[1].split(",")]


def _names_in(text: str) -> tuple[str, ...]:
    """A glob that ends in a folder stands for all the files in it."""
    names = [
        name for name in (text + "**" * text.endswith("/")).split("/") if name not in ("", ".")
    ]
    if text.startswith("/") or ".." in names:
        message = "A glob cannot leave its folder by .. or /. Name the folder before any wildcard."
        raise BadRequest("bad_glob", message)
    return (*names, "*") if names[-1:] == ["**"] else tuple(names)


def _after(rests: _Rests, name: str) -> _Rests:
    return _with_skips(
        frozenset(
            rest if rest[0] == "**" else rest[1:]
            for rest in rests
            if rest and (rest[0] == name or fnmatchcase(name, rest[0]))
        )
    )


def _with_skips(rests: _Rests) -> _Rests:
    """`**` may stand for no folder at all."""
    while more := {rest[1:] for rest in rests if rest[:1] == ("**",)} - rests:
        rests |= more
    return rests
