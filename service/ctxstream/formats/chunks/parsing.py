"""From the bytes of one JSON object to a chunk and its passages."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError
from xxhash import xxh3_64_intdigest

from ctxstream.errors import BadContent, TooLarge
from ctxstream.formats.chunks.framing import too_deep
from ctxstream.formats.text.parser import cut_text
from ctxstream.model.chunk import MAX_CHUNK_ID, Chunk, ChunkFields, Keeps
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage

LARGE_JSON_BYTES = 192 * 1024
"""More than this is parsed in a thread, since it would hold up the event loop."""
JSON_STRING = rb'"(?:[^"\\]++|\\.|(?!))*+"?'
"""A pattern that also takes a string that is cut off."""

_validate = TypeAdapter(ChunkFields).validator.validate_python
_KNOWN = frozenset(ChunkFields.__annotations__)
_BASIC = frozenset({"chunk_id", "content", "is_last"})
_MAX_REPEATED_BYTES = 32 * 2**20
_MAX_VALUES = 500_000
"""Bounds memory: a JSON value of two bytes can take a hundred once it is parsed."""
_MAX_KEYWORD_CHARS = 2**20

_ESCAPE = re.compile(rb"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|\\)")
_STRING_OR_NEXT_VALUE = re.compile(JSON_STRING + rb"|([,\[{])", re.DOTALL)
_LONG_NUMBER = re.compile(rb"[:,\[]\s*+-?\d{19}")


def chunk_from(fields: dict[str, Any], keeps: Keeps) -> Chunk:
    """Validate the fields that `load_object` gave, and split the content into passages."""
    try:
        _validate(fields)
    except ValidationError as invalid:
        raise wrong_field(invalid, fields) from None
    chunk_id, content, is_last = fields["chunk_id"], fields.get("content"), fields.get("is_last")
    others = {} if _BASIC.issuperset(fields) else _other_fields(fields)
    if content is None:
        if is_last and not others:
            return Chunk(chunk_id, True, [], 0, 0)
        if "content_base64" in fields:
            raise BadContent(
                "bad_chunk", "content_base64 is for the pieces of a file. Add format=."
            )
        raise BadContent("bad_chunk", 'The chunk has no content. Add it, if only as "".')
    if keeps == "narrow":
        if "role" not in others:
            raise BadContent("bad_chunk", "The chunk has no role, which mode narrow requires.")
        others = {"role": others["role"]}

    text = content.encode()
    rest = orjson.dumps(others, option=orjson.OPT_SORT_KEYS) if others else b""
    digest = xxh3_64_intdigest(text, xxh3_64_intdigest(rest)) - 2**63
    whole = _passage(chunk_id, content, others, keeps)
    passages = [whole] if len(text) <= MAX_PASSAGE_BYTES else _split(whole)
    return Chunk(chunk_id, bool(is_last), passages, digest, len(text) + len(rest))


def load_object(data: bytes, max_depth: int, keeps_surrogates: bool = False) -> dict[str, Any]:
    """Parse a JSON object. A lone surrogate becomes U+FFFD, an integer past 64 bits a string."""
    if has_more_values(data, _MAX_VALUES):
        raise TooLarge(
            "chunk_too_large", f"The chunk holds over {_MAX_VALUES} JSON values. Split it."
        )
    try:
        fields = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        mended = _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], data)
        if mended != data:
            fields = load_object(mended, max_depth)
            return dict(json.loads(data) if keeps_surrogates else fields)
        raise _unreadable(error, data, max_depth) from None
    if type(fields) is not dict:
        raise BadContent(
            "bad_chunk",
            "A chunk is a JSON object. An array needs a POST with Content-Type: application/json.",
        )
    if not _BASIC.issuperset(fields):
        if _nests_deeper(fields, max_depth):
            raise too_deep(max_depth)
        if _LONG_NUMBER.search(data):  # orjson would round it
            return {
                **json.loads(data, parse_int=_int_or_digits),
                "chunk_id": fields.get("chunk_id"),
            }
    return fields


def has_more_values(data: bytes, limit: int) -> bool:
    """Whether JSON holds more values than this, without parsing it."""
    # Counting is much quicker than telling strings apart.
    if len(data) <= 2 * limit or sum(map(data.count, b",[{")) <= limit:
        return False
    marks = islice(_STRING_OR_NEXT_VALUE.finditer(data), 3 * limit + 3)
    return sum(mark.lastindex or 0 for mark in marks) > limit


def _int_or_digits(digits: str) -> int | str:
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**64 else digits


def _nests_deeper(value: dict[str, Any], max_depth: int) -> bool:
    level: list[Any] = [value]
    for _ in range(max_depth):
        children = (c for each in level for c in (each.values() if type(each) is dict else each))
        if not (level := [child for child in children if type(child) in (dict, list)]):
            return False
    return True


def _unreadable(error: orjson.JSONDecodeError, data: bytes, max_depth: int) -> Exception:
    if "depth" in error.msg or "recursion" in error.msg:
        return too_deep(max_depth)
    if "UTF-8" in error.msg or b"\0" in data[:4]:
        return BadContent("bad_encoding", "The chunk is not UTF-8. Send chunks in UTF-8.")
    return BadContent(
        "bad_json",
        f"The chunk is not valid JSON: {error.msg}, at character {error.pos + 1}. Send one object a"
        " line or message, or POST any layout with Content-Type: application/json.",
    )


def wrong_field(invalid: ValidationError, fields: dict[str, Any]) -> BadContent:
    error = invalid.errors(include_url=False)[0]
    name = str(error["loc"][0])
    advice = error["msg"].replace("Input", "It")
    if name == "chunk_id":
        advice = f"Send a whole number from 0 to {MAX_CHUNK_ID}"
    if fields.get(name) is None:
        return BadContent("bad_chunk", f"The chunk has no {name}. {advice}.")
    value = fields[name]
    shown = "a nested value" if isinstance(value, dict | list) else json.dumps(value)[:60]
    kind = ", a string" if isinstance(value, str) else ""
    return BadContent("bad_chunk", f"The chunk has {name} {shown}{kind}. {advice}.")


def _other_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields outside `_BASIC`, normalised so that equal chunks get equal digests."""
    given = {key: value for key, value in fields.items() if value is not None}
    others = {key: value for key, value in given.items() if key in _KNOWN and key not in _BASIC}
    unknown = {key: value for key, value in given.items() if key not in _KNOWN}
    if meta := unknown | others.pop("meta", {}):
        others["meta"] = meta
    if (weight := others.pop("weight", 1)) != 1:
        others["weight"] = float(weight)
    return others


def _passage(chunk_id: int, content: str, others: dict[str, Any], keeps: Keeps) -> Passage:
    if not others:
        return Passage(content, chunk_id=chunk_id)
    get = others.get
    keywords = [get("file_path", "")] if get("title") else []
    if keeps == "full":
        keywords += _texts_in([get("annotations"), get("syntax_tree")])
    line = get("line_number")
    return Passage(
        content,
        title=get("title") or get("file_path", ""),
        keywords=" ".join(keywords)[:_MAX_KEYWORD_CHARS],
        line=line,
        end_line=None if line is None else line + content.count("\n", 0, -1),
        node_id=get("node_id"),
        link=get("node_id"),
        parent_link=get("parent_id"),
        chunk_id=chunk_id,
        weight=get("weight", 1.0),
        role=get("role"),
        file_path=get("file_path"),
        meta=get("meta"),
        syntax_tree=get("syntax_tree"),
        annotations=get("annotations"),
    )


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(child)


def _split(whole: Passage) -> list[Passage]:
    """Split a long chunk. Only its first passage keeps keywords, syntax tree and annotations."""
    shift = 0 if whole.line is None else whole.line - 1
    plain = replace(whole, content="", keywords="", syntax_tree=None, annotations=None)
    parts = list(cut_text(whole.content)) or [Passage("")]
    if len(orjson.dumps(plain)) * len(parts) > _MAX_REPEATED_BYTES:
        raise TooLarge(
            "chunk_too_large",
            f"The chunk's meta and names are too large to repeat on its {len(parts)} passages."
            " Split the chunk, or shorten them.",
        )
    return [
        replace(
            plain if index else whole,
            content=part.content,
            line=part.line and part.line + shift,
            end_line=part.end_line and part.end_line + shift,
        )
        for index, part in enumerate(parts)
    ]
