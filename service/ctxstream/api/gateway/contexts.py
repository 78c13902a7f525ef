"""Translating the objects that are sent to /mcp/tool/execute into chunks. No I/O.

An object is `{"context": {…}, …}` or a bare chunk. Beside a chunk's fields it may hold options
of the upload: `session`, `document`, `q`, `syntax`, `typos`, `k`, `by` and `mode`.
"""

from typing import Literal, NamedTuple, get_args

from pydantic import Field

from ctxstream.api.gateway.arguments import Json, merged, selection_in, take_modes, with_our_names
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.formats.chunks.parsing import chunk_from
from ctxstream.formats.chunks.pieces import piece_from
from ctxstream.formats.passage_text import readable
from ctxstream.model.document import Address
from ctxstream.model.file import DecodeErrors
from ctxstream.request.modes import mode_named
from ctxstream.request.options import (
    By,
    ChunkOptions,
    K,
    ModeOptions,
    PiecesFormat,
    Syntax,
    Text,
    Typos,
    check_document_name,
    parse_options,
)
from ctxstream.tools.arguments import DEFAULT_SESSION, fresh_name

_OPTIONS_IN_CHUNK = ("session", "document", "query", "q")
_OPTIONS_BESIDE_CONTEXT = (*_OPTIONS_IN_CHUNK, "limit", "k", "document_from")
_NO_PART_OF_AN_EVENT = ("chunk_id", "is_last", "weight", "content")
_VALUES_OF_BY = get_args(ChunkOptions.model_fields["by"].annotation)
_VALUES_OF_SYNTAX = get_args(ChunkOptions.model_fields["syntax"].annotation)


class ExecuteOptions(ModeOptions):
    session: Text = DEFAULT_SESSION
    document: Text | None = Field(None, description="Default: a fresh name.")
    document_from: Literal["file_path"] | None = Field(None, description="What names a document.")
    q: Text | None = Field(None, description="Rank this query in the receipt.")
    query: Text | None = Field(None, description="The same as `q`.")
    syntax: Syntax = "plain"
    typos: Typos = False
    k: K = 10
    limit: K | None = Field(None, description="The same as `k`.")
    by: By = "passage"
    live: bool = Field(False, description="Answer with events while the upload runs.")
    replace: bool = Field(False, description="Start a new version.")
    generation: Text | None = Field(None, description="Write to this version or not at all.")
    first_chunk_id: int | None = Field(None, ge=0, le=1, description="1 to count from 1.")
    format: PiecesFormat | None = Field(None, description="The chunks are pieces of one file.")
    encoding: Text | None = Field(None, description="Of content_base64. Default: UTF-8.")
    errors: DecodeErrors | None = Field(None, description="What to do with undecodable bytes.")


class WholeDocument(NamedTuple):
    address: Address
    options: ChunkOptions
    chunk: Json


def has_files(chunk: Json) -> bool:
    """Beside `content`, `files` is a key like any other, and goes into `meta`."""
    return chunk.get("files") is not None and chunk.get("content") is None


class Contexts:
    """The engine's `Wrapping` for one request. The URL and the first object set the options."""

    def __init__(self, in_url: ExecuteOptions) -> None:
        self.selection: list[str] = []
        """The layers that the query is to keep to."""
        self._given = in_url.model_dump(exclude_unset=True)
        self._options = in_url
        self._whole_document: Json = {}
        """The fields that make the first object a document of one chunk, if it has no id."""
        self._path: str | None = None

    @property
    def is_named_by_path(self) -> bool:
        return self._path is not None

    @property
    def are_pieces(self) -> bool:
        return self._options.format is not None

    def begin(self, first: Json | None) -> Json:
        """Settle the options, and return the first object's chunk."""
        if first is None:
            raise BadRequest(
                "bad_parameter", 'The body is empty. Send {"context": {"content": …}}.'
            )
        chunk, in_object = _chunk_and_options(first, _has_query(self._given))
        given = merged(with_our_names(self._given), in_object)
        # `full` adds related passages, which lines and patterns do not have.
        mode = "full" if given.get("by", "passage") == "passage" else "stream"
        self._given = {"session": DEFAULT_SESSION, "mode": mode, **given}
        self._options = options = parse_options(ExecuteOptions, self._given)
        self.selection = selection_in([chunk], options.mode)
        if options.document and (options.document_from or has_files(chunk)):
            raise BadRequest("bad_parameter", "Paths name these documents. Leave out document.")
        return chunk

    def are_documents(self, first: Json) -> bool:
        """Whether the objects hold whole documents that their paths name, and not one's chunks."""
        is_whole = first.get("chunk_id") is None
        return has_files(first) or (is_whole and self._options.document_from is not None)

    def documents_in(self, fields: Json, number: int) -> list[WholeDocument]:
        """All are checked before any is stored."""
        chunk = self._chunk(fields)
        if chunk.get("chunk_id") is not None:
            raise BadRequest("bad_parameter", f"Object {number} cannot have a chunk_id here.")
        chunks = self._files(chunk) if has_files(chunk) else [chunk]
        options, documents = self._upload_options(replace=True), {}
        for each in chunks:
            name, whole = _path_of(each), self._for_engine(each, self.are_pieces) | self._as_whole()
            try:
                self._check_whole_document(whole)
            except CtxstreamError as error:
                raise type(error)(error.code, f"{name!r}: {error.message}") from None
            if name in documents:
                raise BadRequest("bad_parameter", f"Two files have the path {name!r}. Send one.")
            documents[name] = WholeDocument(Address(self._options.session, name), options, whole)
        return list(documents.values())

    def destination(self, first: Json) -> tuple[Address, ChunkOptions]:
        options, name = self._options, self._options.document
        if options.document_from:
            name = self._path = _path_of(first)
        first = self._for_engine(first, self.are_pieces)
        if first.get("chunk_id") is None:
            self._whole_document = self._as_whole()
            first = first | self._whole_document
            self._check_whole_document(first)
        address = Address(options.session, name or self._fresh_name(first))
        return address, self._upload_options(replace=bool(self._whole_document) or options.replace)

    def unwrap(self, fields: Json, number: int, is_piece: bool) -> Json:
        chunk = self._chunk(fields)
        if self._path and chunk.get("file_path") not in (None, self._path):
            raise BadRequest(
                "bad_parameter", f"These chunks are of {self._path!r}. Send each file's separately."
            )
        chunk = self._for_engine(chunk, is_piece)
        return chunk | self._whole_document if number == 1 else chunk

    def _chunk(self, fields: Json) -> Json:
        chunk, in_object = _chunk_and_options(fields, _has_query(self._given))
        if in_object and (late := merged(self._given, in_object).keys() - self._given.keys()):
            raise BadRequest(
                "bad_parameter", f"Give {min(late)} in the first object or in the URL."
            )
        return chunk

    def _for_engine(self, chunk: Json, is_piece: bool) -> Json:
        """A piece has no fields of its own, so those that were about the request must go."""
        if not is_piece:
            return chunk
        names_document = self._options.document is None
        return chunk | {"metadata": None} | ({"file_path": None} if names_document else {})

    def _files(self, context: Json) -> list[Json]:
        """A chunk for each file, with the context's other fields."""
        files = context["files"]
        if not (files and isinstance(files, list) and all(isinstance(f, dict) for f in files)):
            raise BadRequest("bad_parameter", 'Send files as [{"path": …, "content": …}, …].')
        shared = {key: value for key, value in context.items() if key != "files"}
        first_line = {} if self.are_pieces else {"line_number": 1}
        names = {"path": "file_path", "ast": "syntax_tree"}
        return [shared | first_line | {names.get(k, k): v for k, v in f.items()} for f in files]

    def _as_whole(self) -> Json:
        return {"chunk_id": self._options.first_chunk_id or 0, "is_last": True}

    def _upload_options(self, replace: bool) -> ChunkOptions:
        names = set(ChunkOptions.model_fields)
        wanted = self._options.model_dump(include=names, exclude_unset=True)
        return ChunkOptions(**wanted | {"replace": replace})

    def _check_whole_document(self, chunk: Json) -> None:
        """Validate an object that has no `chunk_id`. A fault in it fails the whole request."""
        if chunk.get("content") is None and chunk.get("content_base64") is None:
            message = 'There is no content. Send {"context": {"content": …}}.'
            raise BadRequest("bad_parameter", message)
        self._check_fields(chunk)

    def _fresh_name(self, chunk: Json) -> str:
        if chunk["chunk_id"] != (first := self._options.first_chunk_id or 0):
            self._check_fields(chunk)  # an id that is no number is the likelier mistake
            raise BadRequest(
                "document_required",
                f"This request does not start at chunk {first}, so name the document that it"
                " belongs to: pass the `document` from the first request's receipt.",
            )
        return fresh_name()

    def _check_fields(self, chunk: Json) -> None:
        """Validate a chunk's fields except its content, which may be large and is read later."""
        large = ("content", "content_base64")
        fields = chunk | {key: "" for key in large if isinstance(chunk.get(key), str)}
        if self.are_pieces:
            piece_from(fields, "utf-8")
        else:
            chunk_from(fields, mode_named(self._options.mode).keeps)


def _chunk_and_options(fields: Json, has_query: bool) -> tuple[Json, Json]:
    has_context = isinstance(fields.get("context"), dict)
    outer = dict(fields)
    inner = dict(outer.pop("context")) if has_context else {}
    modes = [mode for place in (outer, inner) for mode in take_modes(place)]
    in_doubt = _meant_as_options(outer, has_query or _has_query(outer) or _has_query(inner))
    options = merged(
        _take(outer, (*_OPTIONS_BESIDE_CONTEXT, *in_doubt) if has_context else _OPTIONS_IN_CHUNK),
        _take(inner, _OPTIONS_IN_CHUNK),
        *({"mode": mode} for mode in modes),
    )
    chunk = outer | inner
    if all(isinstance(place.get("metadata"), dict) for place in (outer, inner)):
        chunk["metadata"] = outer["metadata"] | inner["metadata"]
    return _with_event_text(chunk), options


def _has_query(fields: Json) -> bool:
    return bool(fields.get("q") or fields.get("query"))


def _meant_as_options(fields: Json, has_query: bool) -> list[str]:
    """With other values, such as an author's or a language's name, these keys go into `meta`."""
    is_option = {
        "by": fields.get("by") in _VALUES_OF_BY,
        "syntax": has_query and fields.get("syntax") in _VALUES_OF_SYNTAX,
        "typos": has_query and isinstance(fields.get("typos"), bool),
    }
    return [name for name in is_option if is_option[name]]


def _take(fields: Json, names: tuple[str, ...]) -> Json:
    return with_our_names({name: fields.pop(name) for name in names if name in fields})


def _with_event_text(chunk: Json) -> Json:
    """A change of a property has no content, so it is found by its other fields."""
    meta = chunk.get("meta") or {}
    if chunk.get("type") != "property_change" or chunk.get("content") is not None:
        return chunk
    shown = {key: value for key, value in chunk.items() if key not in _NO_PART_OF_AN_EVENT}
    content = "\n".join(f"{key}: {readable(value)}" for key, value in shown.items())
    return chunk | {
        "content": content,
        "meta": meta | {"kind": "event"} if type(meta) is dict else meta,
    }


def _path_of(chunk: Json) -> str:
    if not isinstance(path := chunk.get("file_path"), str):
        raise BadRequest(
            "bad_parameter",
            "A document has no name: a file needs its path, a context its file_path.",
        )
    check_document_name(path)
    return path
