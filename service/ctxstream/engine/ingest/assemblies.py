"""The parsers of all files in pieces."""

import asyncio
import time
from collections.abc import Iterable

from ctxstream.engine.documents.version_choice import SameVersion
from ctxstream.engine.ingest.assembly import Assembly, AssemblyServices
from ctxstream.errors import Conflict
from ctxstream.formats.compression import PIECE_BYTES
from ctxstream.model.chunk import Piece
from ctxstream.model.document import Address, Version

_KEPT_IDLE_S = 120.0


class Assemblies:
    """Keeps each parser between requests, while there is room."""

    def __init__(self, shared: AssemblyServices) -> None:
        self._shared = shared
        self._by_key: dict[int, Assembly] = {}

    def extend(self, address: Address, version: Version, pieces: Iterable[Piece] = ()) -> Assembly:
        """Have the version parsed as far as its pieces go. It must be spooling."""
        assembly = self._by_key.get(version.key)
        if assembly is None or assembly.failure:
            self._drop_unwanted()
            assembly = self._by_key[version.key] = Assembly(address, version, self._shared)
        assembly.extend(version, pieces)
        return assembly

    async def parse_to_end(self, address: Address, version: Version) -> None:
        """For a version that has every piece."""
        assembly, has_moved = self.extend(address, version), asyncio.Event()
        assembly.listeners.add(has_moved.set)
        try:
            while not assembly.has_ended:
                if assembly.failure:
                    raise assembly.failure
                await has_moved.wait()
                has_moved.clear()
        finally:
            assembly.listeners.remove(has_moved.set)

    async def free_memory(self) -> None:
        self._drop_unwanted()

    async def end_unwanted_workers(self) -> None:
        """Those whose version is gone, which their next commit might not show for long."""
        if reading := {key: a for key, a in self._by_key.items() if a.is_reading_whole_file}:
            found = await self._shared.store.documents([each.address for each in reading.values()])
            for key, assembly in reading.items():
                try:
                    SameVersion(key).resolve(assembly.address, found.get(assembly.address))
                except Conflict as error:
                    assembly.fail(error)

    async def close(self) -> None:
        await asyncio.gather(*(assembly.stop() for assembly in self._by_key.values()))

    def _drop_unwanted(self) -> None:
        """Of the idle parsers, keep the latest that fit in a part of `max_held_bytes`."""
        room_bytes, since = self._shared.limits.max_held_bytes // 2, time.monotonic() - _KEPT_IDLE_S
        latest_first = sorted(self._by_key.items(), key=lambda pair: -pair[1].used_at)
        for key, assembly in latest_first:
            if assembly.is_idle:
                room_bytes -= assembly.held_bytes + PIECE_BYTES
                is_over = assembly.has_ended or assembly.failure
                if is_over or room_bytes < 0 or assembly.used_at < since:
                    del self._by_key[key]
