"""A member of an archive or a mail: its path, and how its passages show it."""

from collections import Counter

from ctxstream.errors import Unsupported
from ctxstream.formats.passage_text import without_surrogates
from ctxstream.formats.registry import CODE_FORMATS, format_from_path
from ctxstream.formats.titles import TRAIL_SEPARATOR, joined_trail, shortened_path
from ctxstream.model.passage import Passage

_MAX_PATH_CHARS = 512


def printable_path(path: str) -> str:
    """A path is only ever a label."""
    path = " ".join(without_surrogates(path).replace("\0", " ").splitlines()).removeprefix("./")
    return shortened_path(path, _MAX_PATH_CHARS) or "unnamed"


class UsedPaths:
    """A mail, or an archive that was added to, can have the same path twice."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def unique(self, path: str) -> str:
        self._counts[path] += 1
        folder, slash, name = path.rpartition("/")
        count = self._counts[path]
        return path if count == 1 else self.unique(f"{folder}{slash}({count}) {name}")


def _trail_of(passage: Passage) -> list[str]:
    """A layer's ancestors, or else the headings that the title is made of."""
    if passage.trail or passage.node_id or not passage.title:
        return passage.trail or []
    return passage.title.split(TRAIL_SEPARATOR)


def placed_in(path: str, passage: Passage) -> Passage:
    """The passage, as one of the archive. Layers lose their links: those are unique in one file."""
    passage.member = f"{path}/{passage.member}" if passage.member else path
    if format_from_path("", passage.member) in CODE_FORMATS:  # its title stays a bare name
        passage.trail = [path, *(passage.trail or ())]
        passage.title = passage.title or joined_trail([], first=path)
        return passage
    own_trail = _trail_of(passage)
    passage.trail = [path, *own_trail]
    if passage.node_id:
        passage.link = passage.parent_link = passage.layer = passage.may_be_hidden_by = None
    else:
        passage.title = joined_trail(own_trail, first=path)
    return passage


def is_system_file(path: str) -> bool:
    """What macOS keeps of a folder's view and a file's attributes, or Office of an open file."""
    name = path.rpartition("/")[2]
    return path.startswith("__MACOSX/") or name.startswith(("._", "~$")) or name == ".DS_Store"


def not_a_file() -> Unsupported:
    return Unsupported("binary_file", "This is a link or a device, with no content of its own.")
