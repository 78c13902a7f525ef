"""How a file is read, and how far the reading has come."""

from dataclasses import dataclass
from typing import Literal

DecodeErrors = Literal["strict", "replace"]


@dataclass(frozen=True, slots=True)
class FileSpec:
    format: str
    """A key of `FORMATS` in formats/registry.py."""
    encoding: str = "utf-8"
    """A web encoding label. A byte order mark overrides it."""
    errors: DecodeErrors = "strict"


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Where an upload can resume: all bytes before `offset` are in passages, and none after."""

    offset: int = 0
    line: int = 1
    """The line that the byte at `offset` is on."""
