"""A request that changes a node: read its body, work the change out, and commit it.

Working it out takes several reads of the store. The commit is refused if another change came
between, which only another server can cause, and the work is then done again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import cache, partial
from typing import Any
from weakref import WeakValueDictionary

from ctxstream.engine.commit.writer import Writer
from ctxstream.engine.documents.node_changes import Edit, Overtaken, version_to_change, was_deleted
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.documents.version_choice import has_nodes
from ctxstream.engine.ingest.body import BodyReader
from ctxstream.engine.ingest.tracking import PASSAGE_OVERHEAD_BYTES
from ctxstream.engine.nodes import in_chunks, in_design
from ctxstream.engine.nodes.subtrees import only_node
from ctxstream.engine.reading.notes import is_from_earlier_release, upload_again
from ctxstream.engine.reading.source import Source
from ctxstream.engine.reading.tree import Tree
from ctxstream.engine.refusals import disconnected, no_such_node
from ctxstream.errors import BadContent, BadRequest, Conflict, CtxstreamError
from ctxstream.formats.charsets import Decoder
from ctxstream.formats.chunks.parsing import LARGE_JSON_BYTES, load_object
from ctxstream.formats.json.node_body import node_too_large, read_node
from ctxstream.formats.registry import FORMATS
from ctxstream.model.document import Address, Version
from ctxstream.model.file import FileSpec
from ctxstream.model.replies import Receipt
from ctxstream.request.modes import mode_named
from ctxstream.request.node_names import readings
from ctxstream.request.options import PutNodeOptions
from ctxstream.settings import Limits
from ctxstream.store.protocol import Store

_MAX_ATTEMPTS = 20
_ON_LOOP_PASSAGES = 500


class NodeChanges:
    def __init__(self, store: Store, writer: Writer, limits: Limits) -> None:
        self._store = store
        self._writer = writer
        self._limits = limits
        self._one_a_document: WeakValueDictionary[Address, asyncio.Lock] = WeakValueDictionary()
        self._one_large = asyncio.Lock()

    async def put(
        self, address: Address, given: str, options: PutNodeOptions, reader: BodyReader
    ) -> Receipt:
        await self._version(address, options.generation)  # to refuse it with the body unread
        data, max_depth = await self._whole_body(reader), self._limits.max_json_depth
        keeps, is_large = mode_named(options.mode).keeps, len(data) > LARGE_JSON_BYTES

        @cache
        def parsed(is_design: bool) -> Any:
            if is_design:
                return read_node(data, max_depth)
            return in_chunks.passages_of(load_object(data, max_depth), given, keeps)

        async def work_out(tree: Tree) -> Edit:
            if tree.has_layers and keeps == "narrow":
                raise BadRequest("bad_mode", "Mode narrow is for chunks. Leave out the mode.")
            parse = partial(parsed, tree.has_layers)
            body = await asyncio.to_thread(parse) if is_large else parse()
            if tree.has_layers:
                return await in_design.put(tree, given, body, options.parent_id)
            return await in_chunks.put(tree, given, body, options.parent_id)

        async with self._one_large if is_large else nullcontext():
            return await self._commit(address, options.generation, work_out)

    async def delete(self, address: Address, given: str, generation: str | None) -> Receipt:
        async def work_out(tree: Tree) -> Edit:
            if node := await only_node(tree, given):
                delete = in_design.delete if tree.has_layers else in_chunks.delete
                return await delete(tree, node)
            if was_deleted(tree.source.version, readings(given)):
                return Edit(tree.source.version)
            raise no_such_node(address, given)

        return await self._commit(address, generation, work_out)

    async def _commit(
        self, address: Address, generation: str | None, work_out: Callable[[Tree], Awaitable[Edit]]
    ) -> Receipt:
        async with self._one_a_document.setdefault(address, asyncio.Lock()):
            for _ in range(_MAX_ATTEMPTS):
                version = await self._version(address, generation)
                try:
                    edit = await work_out(Tree(Source(self._store, address, version)))
                    making = partial(edit.operation, generation)
                    is_large = len(edit.added) > _ON_LOOP_PASSAGES
                    operation = await asyncio.to_thread(making) if is_large else making()
                    size_bytes = PASSAGE_OVERHEAD_BYTES * len(edit.added) + max(edit.more_bytes, 0)
                    effect = await self._writer.perform(address, operation, size_bytes)
                except CtxstreamError:
                    now = await self._version(address, generation)
                    if now.revision == version.revision:
                        raise
                else:
                    assert effect.document
                    return receipt_of(effect.document, effect.version)
        raise Overtaken

    async def _version(self, address: Address, generation: str | None) -> Version:
        document = (await self._store.documents([address])).get(address)
        version = version_to_change(address, document, generation)
        if version.format and not has_nodes(version):
            label = FORMATS[version.format].label
            raise Conflict(
                "kind_mismatch", f"The document is {label}, and has no nodes. Replace it with PUT."
            )
        if is_from_earlier_release(version):
            note = upload_again(address.document, "the fields that a node change needs")
            raise Conflict(note["code"], note["message"])
        return version

    async def _whole_body(self, reader: BodyReader) -> bytes:
        """As UTF-8, with no byte order mark."""
        max_bytes, data = self._limits.max_chunk_bytes, bytearray()
        too_large = node_too_large(f"{max_bytes} bytes")
        if (reader.body.length or 0) > max_bytes:
            raise too_large
        try:
            while received := await reader.read():
                for piece in reader.pieces(received):
                    data += piece
                    if len(data) > max_bytes:
                        raise too_large
                    reader.hold(len(data))
        except ConnectionError:
            raise disconnected() from None
        decoder = Decoder(FileSpec("json"), bytes(data[:3]), keep_offsets=False)
        text = decoder.decode(bytes(data), final=True)
        if decoder.has_fault:
            raise BadContent("bad_encoding", "The body is not UTF-8. Send a node in UTF-8.")
        return text
