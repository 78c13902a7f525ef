"""The text of a mail's header fields and body, whichever way they are encoded.

A mail cannot be saved again in another encoding, so bytes that do not decode become U+FFFD.
"""

import base64
import codecs
import quopri
import re
from collections.abc import Callable
from contextlib import suppress
from email import policy
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import NamedTuple, cast

import webencodings

from ctxstream.errors import BadRequest
from ctxstream.formats.charsets import encoding_name
from ctxstream.model.file import FileSpec

_SOFT_BREAK = re.compile(r"(?<!^--) \r?\n(?!>)", re.MULTILINE)
_WORD_LABEL = re.compile(r"(?<==\?)[\w.:-]+(?=(?:\*[\w-]+)?\?[BQbq]\?)")
_TRANSFER_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "base64": base64.b64decode,
    "quoted-printable": quopri.decodestring,
}


class Charsets(NamedTuple):
    """Labels mean what they do to a browser: mail programs too write `gb2312` for GBK."""

    default: str
    """For what declares no encoding, or an unknown one."""
    is_given: bool
    """Whether the whole file is in `default`, since it has been converted as text."""

    def field_text(self, message: Message, name: str) -> str:
        """A date also gets its ISO form, which is how people search for one."""
        text = ", ".join(map(self._with_words_decoded, self._raw_fields(message, name)))
        if name == "Date":
            with suppress(ValueError, OverflowError):
                return f"{parsedate_to_datetime(text):%Y-%m-%d} ({text})"
        return text

    def file_name(self, part: Message) -> str:
        plain = Message()
        for name in ("Content-Disposition", "Content-Type"):
            for value in self._raw_fields(part, name):
                plain[name] = value
        return self._with_words_decoded(plain.get_filename(""))

    def body_text(self, part: Message) -> str:
        data = cast(bytes, part.get_payload(decode=True))
        text: str = webencodings.decode(data, self._encoding_of(part) or self.default)[0]
        if str(part.get_param("format", "")).lower() == "flowed":
            deletes_space = str(part.get_param("delsp", "")).lower() == "yes"
            text = _SOFT_BREAK.sub("" if deletes_space else " ", text)
        return text.replace("\r\n", "\n")

    def content_type(self, part: Message) -> str:
        encoding = self._encoding_of(part)
        return part.get_content_type() + (f"; charset={encoding}" if encoding else "")

    def _encoding_of(self, part: Message) -> str | None:
        is_raw = not part.is_multipart() and _transfer_encoding(part) not in _TRANSFER_DECODERS
        if self.is_given and is_raw and not cast(bytes, part.get_payload(decode=True)).isascii():
            return self.default
        return _known(part.get_content_charset(""))

    def _raw_fields(self, message: Message, name: str) -> list[str]:
        """The parser keeps a field's bytes above 127 as surrogates."""
        values = (value for key, value in message.raw_items() if key.lower() == name.lower())
        raw = (value.encode("utf-8", "surrogateescape") for value in values)
        return [webencodings.decode(each, self.default)[0] for each in raw]

    def _with_words_decoded(self, value: str) -> str:
        """Any field is read as a subject is: the parsers for addresses fail on much real mail."""

        def codec(label: re.Match[str]) -> str:
            return str(webencodings.lookup(_known(label[0]) or self.default).codec_info.name)

        unfolded = _WORD_LABEL.sub(codec, " ".join(value.split()))
        return " ".join(str(policy.default.header_factory("subject", unfolded)).split())


def opened(source: bytes, spec: FileSpec) -> tuple[bytes, Charsets]:
    """A mail that an editor or a shell saved with a byte order mark becomes UTF-8 without one."""
    if source.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return webencodings.decode(source, "utf-8")[0].encode().lstrip(), Charsets("utf-8", True)
    return source.lstrip(), Charsets(spec.encoding, spec.is_encoding_given)


def attached_bytes(part: Message) -> bytes:
    """The parser takes an attached mail apart without undoing its transfer encoding."""
    if not part.is_multipart():
        return cast(bytes, part.get_payload(decode=True))
    data = b"\n".join(each.as_bytes() for each in cast(list[Message], part.get_payload()))
    with suppress(KeyError, ValueError):
        return _TRANSFER_DECODERS[_transfer_encoding(part)](data)
    return data


def _transfer_encoding(part: Message) -> str:
    return str(part.get("Content-Transfer-Encoding", "")).strip().lower()


def _known(label: str) -> str | None:
    """`us-ascii` says nothing: it is a default that mail programs also put on UTF-8."""
    with suppress(BadRequest):
        return None if label.lower() == "us-ascii" else encoding_name(label)
    return None
