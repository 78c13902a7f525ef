"""One mail: its main header fields and its body as text, and then each attachment as a member."""

import io
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from functools import partial
from itertools import chain
from typing import cast

from ctxstream.errors import BadContent
from ctxstream.formats.mail.decoding import Charsets, attached_bytes, opened
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import damaged, encrypted
from ctxstream.formats.sections import Heading, passages_of
from ctxstream.model.file import FileSpec
from ctxstream.model.passage import Passage

_SHOWN_FIELDS = ("Subject", "From", "To", "Cc", "Date")
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")
_STUB_SHARE = 0.25
"""An alternative with less than this share of the longest one's text only points to that one."""


def read(file: WholeFile) -> Iterator[Passage]:
    source, charsets = opened(file.data.read(), file.spec)
    message = message_from_bytes(source)
    if any(isinstance(each, CloseBoundaryNotFoundDefect) for each in message.defects):
        file.skip("the end of the mail", damaged("mail", "its last part does not end"))
    parts = _Parts(file, charsets)
    fields = {name: charsets.field_text(message, name) for name in _SHOWN_FIELDS}
    shown = [f"{name}: {text}" for name, text in fields.items() if text]
    yield from passages_of([Heading(1, fields["Subject"]), *shown, *parts.texts_of(message)])
    for number, part in enumerate(parts.attachments, 1):
        name = charsets.file_name(part) or f"attachment {number}"
        if part.get_content_type() == "message/rfc822" and not name.lower().endswith(".eml"):
            name += ".eml"  # it is often named after its subject, which may end in `.pdf`
        open_data = partial(io.BytesIO, attached_bytes(part))
        yield from file.read_member(name, open_data, charsets.content_type(part))


class _Parts:
    """Walks a mail's parts. A mail within it is an attachment, and is not entered."""

    def __init__(self, file: WholeFile, charsets: Charsets) -> None:
        self.attachments: list[Message] = []
        self._file = file
        self._charsets = charsets

    def texts_of(self, part: Message) -> list[str]:
        if _is_encrypted(part):
            raise encrypted(
                "mail", "Open it in a mail program that has the key, and save its text."
            )
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            texts = [self.texts_of(child) for child in cast(list[Message], part.get_payload())]
            is_choice = part.get_content_subtype() == "alternative"
            return _best_of(texts) if is_choice else list(chain.from_iterable(texts))
        if _is_body(part):
            return list(self._shown_text(part))
        if part.get_content_subtype() not in _SIGNATURES:
            self.attachments.append(part)
        return []

    def _shown_text(self, part: Message) -> Iterator[str]:
        text = self._charsets.body_text(part)
        if part.get_content_subtype() != "html":
            yield text
            return
        try:
            for passage in self._file.read_part(io.BytesIO(text.encode()), FileSpec("html")):
                yield passage.content
        except BadContent as error:
            self._file.skip("the end of the body", error)


def _best_of(alternatives: list[list[str]]) -> list[str]:
    """The last, as its sender means, unless that is a stub or only a picture."""
    sizes = [len("".join(texts).strip()) for texts in alternatives]
    full = [n for n, size in enumerate(sizes) if size >= _STUB_SHARE * max(sizes)]
    return alternatives[full[-1]] if full else []


def _is_encrypted(part: Message) -> bool:
    is_enveloped = "enveloped" in str(part.get_param("smime-type", "")).lower()
    return is_enveloped or part.get_content_type() == "multipart/encrypted"


def _is_body(part: Message) -> bool:
    """A multipart whose boundary never comes has only text too."""
    is_text = (
        part.get_content_type() in ("text/plain", "text/html")
        or part.get_content_maintype() == "multipart"
    )
    return is_text and part.get_content_disposition() != "attachment" and not part.get_filename()
