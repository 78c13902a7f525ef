"""One mail: its main header fields and its body as text, and then each attachment as a member."""

import io
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from functools import partial
from itertools import chain
from typing import cast

from ctxstream.errors import BadContent
from ctxstream.formats.mail.decoding import ascii_compatible, body_text, field_text, file_name
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import damaged, encrypted
from ctxstream.formats.sections import Block, Heading, passages_of
from ctxstream.model.file import FileSpec
from ctxstream.model.passage import Passage

_SHOWN_FIELDS = ("Subject", "From", "To", "Cc", "Date")
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")


def read(file: WholeFile) -> Iterator[Passage]:
    message = message_from_bytes(ascii_compatible(file.data.read()).lstrip())
    if any(isinstance(each, CloseBoundaryNotFoundDefect) for each in message.defects):
        file.skip("the end of the mail", damaged("mail", "its last part does not end"))
    parts = list(_leaves(message))
    yield from passages_of(_blocks(message, [part for part in parts if _is_body(part)], file))
    names: Counter[str] = Counter()
    for part in parts:
        if not (_is_body(part) or part.get_content_subtype() in _SIGNATURES):
            name = file_name(part, file.spec.encoding) or f"attachment {names.total() + 1}"
            names[name] += 1
            unique = name if names[name] == 1 else f"({names[name]}) {name}"
            yield from file.read_member(unique, partial(_open, part), _content_type(part))


def _leaves(part: Message) -> Iterator[Message]:
    """Of alternatives it takes one. A message within a message is a leaf, and so an attachment."""
    if _is_encrypted(part):
        raise encrypted("mail", "Open it in a mail program that has the key, and save its text.")
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = [list(_leaves(child)) for child in cast(list[Message], part.get_payload())]
    if part.get_content_subtype() != "alternative":
        yield from chain.from_iterable(children)
        return
    # Senders often leave the plain one empty or as a stub, and the last is meant to be the best.
    with_text = [
        leaves
        for leaves in children
        if any(_is_body(each) and each.get_payload() for each in leaves)
    ]
    for leaves in children:
        is_chosen = bool(with_text) and leaves is with_text[-1]
        yield from (each for each in leaves if is_chosen or not _is_body(each))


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


def _blocks(message: Message, bodies: list[Message], file: WholeFile) -> Iterator[Block]:
    fields = {name: field_text(message, name, file.spec.encoding) for name in _SHOWN_FIELDS}
    yield Heading(1, fields["Subject"])
    yield from (f"{name}: {text}" for name, text in fields.items() if text)
    for part in bodies:
        text = body_text(part, file.spec.encoding)
        if part.get_content_subtype() != "html":
            yield text
            continue
        try:
            for passage in file.read_part(io.BytesIO(text.encode()), FileSpec("html")):
                yield passage.content
        except BadContent as error:
            file.skip("the end of the body", error)


def _open(part: Message) -> io.BytesIO:
    if part.is_multipart():
        inner = cast(list[Message], part.get_payload())
        return io.BytesIO(b"\n".join(each.as_bytes() for each in inner))
    return io.BytesIO(cast(bytes, part.get_payload(decode=True)))


def _content_type(part: Message) -> str:
    """`us-ascii` is a default that mail programs also put on files in UTF-8."""
    charset = part.get_content_charset()
    return part.get_content_type() + (
        f"; charset={charset}" if charset and charset != "us-ascii" else ""
    )
