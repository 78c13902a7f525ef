"""Many small files in one request, and again those that met a busy server."""

from binascii import b2a_base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import orjson

from ctxstream.client.failures import Backoff, Interruption, is_transient
from ctxstream.client.transport import Transport
from ctxstream.errors import BadRequest, CtxstreamError, TooLarge, error_with_status
from ctxstream.formats.passage_text import fits_utf8
from ctxstream.model.file import SmallFile
from ctxstream.model.replies import Receipt

Outcome = Receipt | CtxstreamError


async def send_files(
    transport: Transport, path: str, files: Sequence[SmallFile], options: Mapping[str, object]
) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    unsent: dict[int, bytes] = {}
    for index, file in enumerate(files):
        try:
            unsent[index] = _as_json(file)
        except BadRequest as error:
            outcomes[index] = error
    backoff = Backoff(transport.retry_s)
    while True:
        outcomes.update(
            zip(unsent, await _send(transport, path, [*unsent.values()], options), strict=True)
        )
        # A later file of the same name goes again too, so that it is still the one that stays.
        failures: dict[str, CtxstreamError] = {}
        for index in list(unsent):
            if isinstance(outcome := outcomes[index], CtxstreamError) and is_transient(outcome):
                failures[files[index].document] = outcome
            elif files[index].document not in failures:
                del unsent[index]
                backoff.reset()
        if not (unsent and await _may_retry(backoff, next(iter(failures.values())))):
            return [outcomes[index] for index in range(len(files))]


async def _may_retry(backoff: Backoff, error: CtxstreamError) -> bool:
    try:
        await backoff.wait(Interruption(error))
    except CtxstreamError:
        return False
    return True


async def _send(
    transport: Transport, path: str, files: list[bytes], options: Mapping[str, object]
) -> list[Outcome]:
    """Halves a request that is too large for a proxy."""
    try:
        reply = await transport.call("POST", path, b'{"files":[%b]}' % b",".join(files), **options)
    except TooLarge as error:
        if error.code not in ("bad_reply", "body_too_large") or not files:
            raise
        if len(files) == 1:
            return [error]
        halves = files[: len(files) // 2], files[len(files) // 2 :]
        return [each for half in halves for each in await _send(transport, path, half, options)]
    return list(map(_outcome, reply["files"]))


def _outcome(fields: Any) -> Outcome:
    if "status" in fields:
        return error_with_status(fields["status"], **fields["error"])
    receipt: Receipt = fields
    return receipt


def _as_json(file: SmallFile) -> bytes:
    """Raises for what JSON cannot hold. The server checks the rest."""
    if not isinstance(file.data, bytes | bytearray | memoryview):
        raise BadRequest("bad_source", f"The data is {type(file.data).__name__}. Give bytes.")
    if not (isinstance(file.document, str) and fits_utf8(file.document)):
        raise BadRequest("bad_name", f"The name {file.document!r} is not UTF-8. Choose another.")
    for name, text in (("origin", file.origin), ("format", file.format)):
        if not (text is None or (isinstance(text, str) and fits_utf8(text))):
            raise BadRequest("bad_parameter", f"{name} must be text that UTF-8 can hold.")
    fields = orjson.dumps({"document": file.document, "origin": file.origin, "format": file.format})
    return b"%b,%b}" % (fields[:-1], _content(file.data))


def _content(data: bytes) -> bytes:
    """As text where that is shorter. It is also quicker to read."""
    with suppress(UnicodeDecodeError):
        if 3 * len(text := orjson.dumps(str(data, "utf-8"))) <= 4 * len(data):
            return b'"content":%b' % text
    return b'"content_base64":"%b"' % b2a_base64(data, newline=False)
