"""How a file is read, and how far the reading has come."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

DecodeErrors = Literal["strict", "replace"]
Certainty = Literal["given", "named", "unknown"]
"""How far a file's first bytes may override its format. See formats/recognition.py.

`given`: the client said so. `named`: its name or media type did. `unknown`: nothing did.
"""


MAX_ORIGIN_BYTES = 8 * 1024
MAX_SMALL_FILE_BYTES = 512 * 1024
"""In base64 it still fits the largest body that nginx takes by default."""
MAX_SMALL_FILES = 1000
MAX_SMALL_FILES_BYTES = 4 * 1024 * 1024
"""The most data in one request, as `MAX_SMALL_FILES` is the most files."""


class SmallFile(NamedTuple):
    """A file that is sent whole, in one request with others."""

    document: str
    data: bytes
    origin: str | None = None
    format: str | None = None


@dataclass(frozen=True, slots=True)
class FileSpec:
    format: str
    """A key of `FORMATS` in formats/registry.py."""
    encoding: str = "utf-8"
    """A web encoding label. A byte order mark overrides it."""
    errors: DecodeErrors = "strict"
    certainty: Certainty = field(default="given", compare=False)
    is_encoding_given: bool = field(default=True, compare=False)
    """If not, a file's own declaration, such as `<meta charset>`, overrides `encoding`."""


class Skipped(NamedTuple):
    """A member of an archive or a mail, or a part such as a page, that could not all be read."""

    name: str
    code: str
    message: str


class Findings(NamedTuple):
    """What reading a file has shown, beside its passages."""

    format: str
    """What it is read as, which need not be what its name says."""
    file_bytes: int | None = None
    """Its size as it was sent, if it was read whole, by a worker."""
    text_bytes: int = 0
    """The size of the text that a worker took from it, which may be more than the file's."""
    skipped: tuple[Skipped, ...] = ()
    skipped_count: int = 0
    """All of them, of which `skipped` may list only some."""

    @classmethod
    def load(cls, fields: list[Any]) -> "Findings":
        findings = cls(*fields)
        return findings._replace(skipped=tuple(Skipped(*each) for each in findings.skipped))


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Where an upload can resume: all bytes before `offset` are in passages, and none after."""

    offset: int = 0
    line: int = 1
    """The line that the byte at `offset` is on."""
