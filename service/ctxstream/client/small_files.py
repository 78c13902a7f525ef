"""Many small files in one request."""

from binascii import b2a_base64
from collections.abc import Mapping, Sequence

import orjson

from ctxstream.client.transport import Transport
from ctxstream.errors import CtxstreamError, error_with_status
from ctxstream.model.file import SmallFile
from ctxstream.model.replies import Receipt

Outcome = Receipt | CtxstreamError


async def send_files(
    transport: Transport, path: str, files: Sequence[SmallFile], options: Mapping[str, object]
) -> list[Outcome]:
    reply = await transport.call("POST", path, _body(files), **options)
    return [
        error_with_status(each["status"], **each["error"]) if "status" in each else each
        for each in reply["files"]
    ]


def _body(files: Sequence[SmallFile]) -> bytes:
    listed = [
        {
            "document": file.document,
            "content_base64": b2a_base64(file.data, newline=False).decode(),
            "origin": file.origin,
            "format": file.format,
        }
        for file in files
    ]
    return orjson.dumps({"files": listed})
