"""An mbox file: each message is a member, named `message 1` and so on.

The standard library's `mailbox` needs a file with a name, and splits at any line that starts with
`From `, although some programs leave such lines in a body unescaped.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from ctxstream.formats.protocol import WholeFile
from ctxstream.model.passage import Passage

_DATE = rb"[A-Z][a-z]{2},? +(?:[A-Z][a-z]{2} +\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) +\d\d?:\d\d"
_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From (?:.{1,256} %b.*|-? ?)\r?\n" % _DATE)
_ESCAPED_FROM = re.compile(rb">+From ")


def read(file: WholeFile) -> Iterator[Passage]:
    for number, message in enumerate(_messages(file.data), 1):
        open_message = partial(io.BytesIO, message)
        yield from file.read_member(f"message {number}", open_message, "message/rfc822")


def _messages(data: IO[bytes]) -> Iterator[bytes]:
    message = bytearray()
    for line in data:
        if not _SEPARATOR.fullmatch(line):
            message += line[1:] if _ESCAPED_FROM.match(line) else line
            continue
        if message.strip():
            yield bytes(message)
        message.clear()
    if message.strip():
        yield bytes(message)
