"""A commit: rows first, and then the records that make them count."""

import itertools
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ctxstream.errors import Unavailable
from ctxstream.lru import Lru
from ctxstream.model.document import Address
from ctxstream.settings import MiB
from ctxstream.store.opensearch import cleanup_tasks, records
from ctxstream.store.opensearch.cluster import Cluster, action, rewrite
from ctxstream.store.opensearch.records import Lane, Record
from ctxstream.store.opensearch.rows import count_rows, rows_of
from ctxstream.store.protocol import Change

_LONGEST_COMMIT_US = cleanup_tasks.SETTLE_US // 6


def now_us() -> int:
    return time.time_ns() // 1000


@dataclass(slots=True)
class _Write:
    change: Change
    before: Record
    after: Record
    starts: dict[int, Lane]
    """For each version that grows, the lane that takes its rows, as it is before them."""

    @property
    def id(self) -> str:
        return records.record_id(self.before.session_key, self.change.address.document)


class Writes:
    def __init__(self, cluster: Cluster, linger_s: float) -> None:
        """Rows that are dropped stay for `linger_s`, for the searches that have already begun."""
        self.author = secrets.token_hex(6)
        """Starts the name of each write of this front end."""
        self._cluster = cluster
        self._linger_us = int(linger_s * 1e6)
        self._numbers = itertools.count()
        # By version, the first mark of a lane of ours into which no write is still on its way.
        self._own_lanes: Lru[int, int] = Lru(4 * MiB)

    async def commit(self, changes: Sequence[Change]) -> set[Address]:
        cluster, began_us, doubts = self._cluster, now_us(), self._cluster.doubts
        befores = await self._befores(changes)
        writes = [
            self._plan(change, befores[change.address])
            for change in changes
            if change.before or change.after
        ]
        await cluster.bulk(each for write in writes for each in self._rows(write, began_us))
        if now_us() - began_us > _LONGEST_COMMIT_US:
            raise Unavailable("write_failed", "The write took too long. Try it again.")
        lost = await self._write_records(writes)
        if cluster.doubts == doubts:
            for lane in (lane for write in writes for lane in write.starts.values()):
                self._own_lanes.put(lane.version, lane.first, 250)
        return lost

    async def delete_session(self, session: str) -> bool:
        cluster = self._cluster
        if (key := (await records.session_keys(cluster, [session])).get(session)) is None:
            return False
        await cluster.bulk(
            [cleanup_tasks.session_note(cluster, session, key, now_us(), self._linger_us)]
        )
        while await cluster.bulk([records.remove_head(cluster, session, key)]) == [409]:
            pass
        return True

    async def _befores(self, changes: Sequence[Change]) -> dict[Address, Record]:
        """The record that each change builds on. A new document may have a tombstone's."""
        befores = {c.address: records.record_in(c.before) for c in changes if c.before}
        new = [change for change in changes if change.before is None]
        keys = await records.make_sessions(self._cluster, _updated_us(new))
        addresses = [change.address for change in new]
        wanted = [(records.record_id(keys[session], name), session) for session, name in addresses]
        for address, row in zip(addresses, await self._cluster.get(wanted), strict=True):
            if row and row["_source"]["kind"] == "tombstone":
                befores[address] = records.record_of(row)
            else:
                befores[address] = Record(keys[address.session])
        return befores

    def _plan(self, change: Change, before: Record) -> _Write:
        dropped = change.dropped_versions
        lanes = {lane.first: lane for lane in before.lanes if lane.version not in dropped}
        starts = {key: self._take_lane(key, lanes) for key in {a.version for a in change.additions}}
        for addition in change.additions:
            start = starts[addition.version]
            lane = lanes.get(start.first, start)
            lanes[lane.first] = lane._replace(size=lane.size + count_rows(addition))
        writes = [*before.writes, f"{self.author}{next(self._numbers):x}"]
        after = replace(before, lanes=list(lanes.values()), writes=writes)
        return _Write(change, before, after, starts)

    def _take_lane(self, version: int, lanes: dict[int, Lane]) -> Lane:
        """It is given back only after a commit whose every request had a clear answer."""
        lane = lanes.get(self._own_lanes.get(version) or -1)
        self._own_lanes.discard(version)
        return lane or records.new_lane(version)

    def _rows(self, write: _Write, written_us: int) -> Iterator[bytes]:
        cluster, session, id = self._cluster, write.change.address.session, write.id
        dropped = write.change.dropped_versions
        waits = {lane: self._linger_us for lane in write.before.lanes if lane.version in dropped}
        waits |= dict.fromkeys(write.starts.values(), cleanup_tasks.SETTLE_US)
        for lane, wait_us in waits.items():
            yield cleanup_tasks.lane_note(cluster, session, id, lane, written_us, wait_us)

        common = {"session_key": write.before.session_key, "record": id, "written_us": written_us}
        marks = {version: itertools.count(lane.end) for version, lane in write.starts.items()}
        for addition in write.change.additions:
            version = addition.version
            for row in rows_of(addition):
                row |= common
                row["lane"], row["mark"] = write.starts[version].first, next(marks[version])
                yield action(
                    "index", cluster.passages, f"{version:x}.{row['mark']:x}", session, row
                )

    async def _write_records(self, writes: list[_Write]) -> set[Address]:
        """Returns the documents that lost a race."""
        cluster = self._cluster
        touches = [
            records.touch_head(cluster, session, updated_us)
            for session, updated_us in _updated_us([write.change for write in writes]).items()
        ]
        puts = [self._put(write) for write in writes]
        statuses = await cluster.bulk([*puts, *touches])
        refused = [write for write, status in zip(writes, statuses, strict=False) if status == 409]
        return await self._read_back(refused)

    async def _read_back(self, refused: list[_Write]) -> set[Address]:
        """A write that was sent twice is refused by its own first copy. The record tells."""
        cluster = self._cluster
        rows = await cluster.get([(write.id, write.change.address.session) for write in refused])
        lost, repeats = set(), []
        for write, row in zip(refused, rows, strict=True):
            if row and write.after.writes[-1] in row["_source"]["writes"]:
                repeats.append(row)
            else:
                lost.add(write.change.address)
        # Nothing says that the first copy reached the replicas, or was refreshed. This one does.
        await cluster.bulk(rewrite(cluster.records, row, row["_source"]) for row in repeats)
        return lost

    def _put(self, write: _Write) -> bytes:
        address, at = write.change.address, write.before.at
        source = records.record_source(address, write.change.after, write.after, now_us())
        verb = "index" if at else "create"
        return action(verb, self._cluster.records, write.id, address.session, source, at)


def _updated_us(changes: Sequence[Change]) -> dict[str, int]:
    """By session, the time of its latest change."""
    latest: dict[str, int] = {}
    for change in changes:
        session = change.address.session
        updated_us = change.after.newest.updated_us if change.after else 0
        latest[session] = max(latest.get(session, 0), updated_us)
    return latest
