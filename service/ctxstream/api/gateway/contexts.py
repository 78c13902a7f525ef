"""Translating the objects that are sent to /mcp/tool/execute into chunks. No I/O.

An object is `{"context": {…}, …}` or a bare chunk. Beside a chunk's fields it may hold options
of the upload: `session`, `document`, `q`, `k` and `mode`.
"""

from pydantic import Field

from ctxstream.api.gateway.arguments import Json, merged, with_our_names
from ctxstream.errors import BadRequest
from ctxstream.formats.chunks.parsing import chunk_from
from ctxstream.model.document import Address
from ctxstream.request.modes import mode_named
from ctxstream.request.options import ChunkOptions, K, ModeOptions, Text, parse_options
from ctxstream.tools.arguments import DEFAULT_SESSION, fresh_name

_OPTIONS_IN_CHUNK = ("session", "document", "query", "q")
_OPTIONS_BESIDE_CONTEXT = (*_OPTIONS_IN_CHUNK, "limit", "k")


class ExecuteOptions(ModeOptions):
    session: Text = DEFAULT_SESSION
    document: Text | None = Field(None, description="Default: a fresh name.")
    q: Text | None = Field(None, description="Rank this query in the receipt.")
    query: Text | None = Field(None, description="The same as `q`.")
    k: K = 10
    limit: K | None = Field(None, description="The same as `k`.")
    replace: bool = Field(False, description="Start a new version.")
    generation: Text | None = Field(None, description="Write to this version or not at all.")
    first_chunk_id: int | None = Field(None, ge=0, le=1, description="1 to count from 1.")


class Contexts:
    """The engine's `Wrapping` for one request. The URL and the first object set the options."""

    def __init__(self, in_url: ExecuteOptions) -> None:
        self._options = in_url.model_dump(exclude_unset=True)
        self._whole_document: Json = {}
        """The fields that make the first object a document of one chunk, if it has no id."""

    def destination(self, first: Json | None) -> tuple[Address, ChunkOptions]:
        if first is None:
            raise BadRequest(
                "bad_parameter", 'The body is empty. Send {"context": {"content": …}}.'
            )
        chunk, in_object = _chunk_and_options(first)
        given = merged(with_our_names(self._options), in_object)
        self._options = {"session": DEFAULT_SESSION, "mode": "full", **given}
        options = parse_options(ExecuteOptions, self._options)
        wanted = options.model_dump(include=set(ChunkOptions.model_fields), exclude_unset=True)
        if chunk.get("chunk_id") is None:
            self._whole_document = {"chunk_id": options.first_chunk_id or 0, "is_last": True}
            chunk |= self._whole_document
            wanted["replace"] = True
            _check_whole_document(chunk, options)
        name = options.document or _fresh_name(chunk, options)
        return Address(options.session, name), ChunkOptions(**wanted)

    def unwrap(self, fields: Json, number: int) -> Json:
        chunk, in_object = _chunk_and_options(fields)
        if number == 1:
            return chunk | self._whole_document
        if in_object and (late := merged(self._options, in_object).keys() - self._options.keys()):
            raise BadRequest(
                "bad_parameter", f"Give {min(late)} in the first object or in the URL."
            )
        return chunk


def _chunk_and_options(fields: Json) -> tuple[Json, Json]:
    has_context = isinstance(fields.get("context"), dict)
    outer = dict(fields)
    inner = dict(outer.pop("context")) if has_context else {}
    modes = [place.pop("mode", None) for place in (outer, inner)]
    options = merged(
        _take(outer, _OPTIONS_BESIDE_CONTEXT if has_context else _OPTIONS_IN_CHUNK),
        _take(inner, _OPTIONS_IN_CHUNK),
        *({"mode": mode} for mode in modes if mode is not None),
    )
    return outer | inner, options


def _take(fields: Json, names: tuple[str, ...]) -> Json:
    return with_our_names({name: fields.pop(name) for name in names if name in fields})


def _check_whole_document(chunk: Json, options: ExecuteOptions) -> None:
    """Validate a first object that has no `chunk_id`. A fault in it fails the whole request."""
    if chunk.get("content") is None:
        raise BadRequest("bad_parameter", 'There is no content. Send {"context": {"content": …}}.')
    _check_fields(chunk, options)


def _fresh_name(chunk: Json, options: ExecuteOptions) -> str:
    if chunk["chunk_id"] != (first := options.first_chunk_id or 0):
        _check_fields(chunk, options)  # an id that is no number is the likelier mistake
        raise BadRequest(
            "document_required",
            f"This request does not start at chunk {first}, so name the document that it belongs"
            " to: pass the `document` from the first request's receipt.",
        )
    return fresh_name()


def _check_fields(chunk: Json, options: ExecuteOptions) -> None:
    """Validate a chunk's fields except `content`, which may be large and is split later."""
    fields = chunk | {"content": ""} if isinstance(chunk.get("content"), str) else chunk
    chunk_from(fields, mode_named(options.mode).keeps)
