"""The body of a request with many small files, and the limits that it must keep to."""

import binascii
import codecs
from collections.abc import Sequence
from typing import Annotated, Required

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from ctxstream.errors import BadRequest, TooLarge
from ctxstream.formats.chunks.parsing import has_more_values
from ctxstream.formats.registry import FORMATS
from ctxstream.model.file import (
    MAX_SMALL_FILE_BYTES,
    MAX_SMALL_FILES,
    MAX_SMALL_FILES_BYTES,
    SmallFile,
)
from ctxstream.request.options import check_document_name, check_origin

MAX_BODY_BYTES = 4 * MAX_SMALL_FILES_BYTES
"""Leaves room for base64, and for the longest names and origins."""
_MAX_VALUES = 500_000
"""Bounds the memory that parsing takes. It is above the commas of most texts, to be quick."""
_SHAPE = 'Send {"files": [{"document": …, "content_base64": …}, …]}.'


@with_config(ConfigDict(strict=True, extra="forbid"))
class FileFields(TypedDict, total=False):
    """It needs one of the two contents. `content` stands for its bytes in UTF-8."""

    document: Required[str]
    content: str | None
    content_base64: str | None
    origin: str | None
    format: str | None


@with_config(ConfigDict(strict=True, extra="forbid"))
class FileList(TypedDict):
    files: Annotated[list[FileFields], Field(json_schema_extra={"maxItems": MAX_SMALL_FILES})]


_validate_json = TypeAdapter(FileList).validator.validate_json


def files_in(body: bytes) -> list[SmallFile]:
    """Raises if any of it is malformed. What a PUT would refuse is left to `check_file`."""
    if has_more_values(body, _MAX_VALUES):
        raise _too_many()
    try:
        listed = _validate_json(body.removeprefix(codecs.BOM_UTF8))["files"]
    except ValidationError as invalid:
        error = invalid.errors(include_url=False, include_input=False)[0]
        place = ".".join(map(str, error["loc"]))[:200] or "The body"
        code = "bad_json" if error["type"] == "json_invalid" else "bad_parameter"
        raise BadRequest(code, f"{place}: {error['msg']}. {_SHAPE}") from None
    return [
        SmallFile(each["document"], _data(each, index), each.get("origin"), each.get("format"))
        for index, each in enumerate(listed)
    ]


def _data(fields: FileFields, index: int) -> bytes:
    text, encoded = fields.get("content"), fields.get("content_base64")
    if text is not None and encoded is None:
        return text.encode()
    if encoded is None or text is not None:
        raise BadRequest("bad_parameter", f"files.{index}: Give content or content_base64.")
    try:
        return binascii.a2b_base64(encoded, strict_mode=True)
    except ValueError as error:
        raise BadRequest("bad_parameter", f"files.{index}.content_base64: {error}.") from None


def check_totals(files: Sequence[SmallFile]) -> None:
    if len(files) > MAX_SMALL_FILES or sum(len(f.data) for f in files) > MAX_SMALL_FILES_BYTES:
        raise _too_many()


def check_file(file: SmallFile) -> None:
    check_document_name(file.document)
    check_origin(file.origin)
    if file.format is not None and file.format not in FORMATS:
        raise BadRequest("bad_parameter", f"format must be one of {', '.join(FORMATS)}.")
    if len(file.data) > MAX_SMALL_FILE_BYTES:
        raise TooLarge(
            "file_too_large",
            f"A file that is sent with others may have {MAX_SMALL_FILE_BYTES} bytes. Send this one"
            " by itself, with PUT.",
        )


def _too_many() -> TooLarge:
    return TooLarge(
        "too_many_files",
        f"A request may have {MAX_SMALL_FILES} files, of {MAX_SMALL_FILES_BYTES} bytes together."
        " Send them in several.",
    )
