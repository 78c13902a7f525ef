"""The text of a mail's header fields and body, whichever way they are encoded.

A mail cannot be saved again in another encoding, so bytes that do not decode become U+FFFD.
"""

import codecs
import re
from contextlib import suppress
from email import policy
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import cast

import webencodings

_SOFT_BREAK = re.compile(r"(?<!^--) \r?\n(?!>)", re.MULTILINE)


def ascii_compatible(source: bytes) -> bytes:
    """A mail that an editor or a shell saved with a byte order mark, as UTF-8 without one."""
    has_mark = source.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return str(webencodings.decode(source, "utf-8")[0]).encode() if has_mark else source


def field_text(message: Message, name: str, encoding: str) -> str:
    """A date also gets its ISO form, which is how people search for one."""
    text = ", ".join(_decoded(value, encoding) for value in _raw_fields(message, name))
    if name == "Date":
        with suppress(ValueError, OverflowError):
            return f"{parsedate_to_datetime(text):%Y-%m-%d} ({text})"
    return text


def file_name(part: Message, encoding: str) -> str:
    plain = Message()
    for name in ("Content-Disposition", "Content-Type"):
        for value in _raw_fields(part, name):
            plain[name] = _unescaped(value, encoding)
    return _decoded(plain.get_filename(""), "utf-8")


def body_text(part: Message, encoding: str) -> str:
    charset = part.get_content_charset()
    declared = charset and charset != "us-ascii" and webencodings.lookup(charset)
    data = cast(bytes, part.get_payload(decode=True))
    text: str = webencodings.decode(data, declared or encoding)[0]
    if str(part.get_param("format", "")).lower() == "flowed":
        deletes_space = str(part.get_param("delsp", "")).lower() == "yes"
        text = _SOFT_BREAK.sub("" if deletes_space else " ", text)
    return text.replace("\r\n", "\n")


def _raw_fields(message: Message, name: str) -> list[str]:
    return [value for key, value in message.raw_items() if key.lower() == name.lower()]


def _unescaped(value: str, encoding: str) -> str:
    """The parser keeps a field's bytes above 127 as surrogates."""
    return str(webencodings.decode(value.encode("utf-8", "surrogateescape"), encoding)[0])


def _decoded(value: str, encoding: str) -> str:
    """Any field is read as a subject is: the parsers for addresses fail on much real mail."""
    unfolded = " ".join(_unescaped(value, encoding).split())
    return " ".join(str(policy.default.header_factory("subject", unfolded)).split())
