"""Decodes a notebook's JSON and finds its cells, in nbformat 3 or 4."""

import json
from typing import Any

from ctxstream.errors import BadContent
from ctxstream.formats.charsets import Decoder
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.recognition import HEAD_BYTES, refuse_as_text, refuse_zero_bytes

JsonObject = dict[str, Any]


def load_cells(file: WholeFile) -> list[JsonObject]:
    match _parsed(_decoded(file)):
        case {"cells": list(cells)}:
            pass
        case {"worksheets": list(worksheets)}:
            cells = [
                cell for sheet in objects_in(worksheets) for cell in objects_in(sheet.get("cells"))
            ]
        case _:
            raise _not_a_notebook('it has no list of "cells"', "json")
    for number, cell in enumerate(cells, 1):
        if not (isinstance(cell, dict) and "cell_type" in cell):
            raise _not_a_notebook(f'cell {number} has no "cell_type"', "json")
    return cells


def objects_in(value: object) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def joined(value: object, separator: str = "") -> str:
    """A notebook stores text as one string or as a list of lines."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else ""
    lines = [line for line in value if isinstance(line, str)]
    have_ends = any(line.endswith(("\n", "\r")) for line in lines)  # old versions saved none
    return (separator if have_ends else "\n").join(lines)


def _decoded(file: WholeFile) -> str:
    data = file.data.read()
    head = data[:HEAD_BYTES]
    refuse_as_text(head)
    refuse_zero_bytes(head, file.spec.encoding)
    decoder = Decoder(file.spec, head, keep_offsets=False)
    data = decoder.decode(data, final=True)
    if decoder.has_fault:
        raise decoder.fault(data.count(b"\n") + 1)
    return data.decode()


def _parsed(text: str) -> object:
    if (zero := text.find("\0")) >= 0:  # other control characters in a string do no harm
        line = text.count("\n", 0, zero) + 1
        raise _not_a_notebook(f"line {line} has zero bytes, so it is damaged", "text")
    try:
        # Numbers stay strings, since Python refuses to convert a very long one.
        return json.loads(text, strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        cause = f"line {error.lineno}, column {error.colno} is not valid JSON ({problem})"
        raise _not_a_notebook(cause, "text") from None
    except RecursionError:
        raise _not_a_notebook("its JSON is nested too deeply", "text") from None


def _not_a_notebook(cause: str, format: str) -> BadContent:
    return BadContent(
        "bad_document",
        f"This cannot be read as a notebook: {cause}. Check that it opens in Jupyter, or send it "
        f"with format={format}.",
    )
