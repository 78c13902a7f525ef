"""A commit: write the passages' rows, then compare-and-set the records that refer to them."""

import itertools
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ctxstream.clock import now_us
from ctxstream.errors import Unavailable
from ctxstream.lru import Lru
from ctxstream.model.document import Address
from ctxstream.settings import MiB
from ctxstream.store.opensearch import cleanup_tasks, holes, records
from ctxstream.store.opensearch.cluster import Cluster, action, rewrite
from ctxstream.store.opensearch.records import ROW_NUMBER, Bookkeeping, Lane, spool_key
from ctxstream.store.opensearch.rows import count_rows, rows_of
from ctxstream.store.protocol import Change

_LONGEST_COMMIT_US = cleanup_tasks.MAX_IN_FLIGHT_US // 6
"""A slower commit is given up, long before a cleanup task could take its rows for garbage."""


@dataclass(slots=True)
class _Write:
    """One document's change, with the lanes that its rows go to."""

    change: Change
    before: Bookkeeping
    after: Bookkeeping
    growing_lanes: dict[int, Lane]
    """By version, the lane that takes the new rows, with its size before this write."""

    @property
    def record_id(self) -> str:
        return records.record_id(self.before.session_key, self.change.address.document)


def _dropped(change: Change) -> set[int]:
    """The versions of the lanes that the change drops."""
    return change.dropped_versions | set(map(spool_key, change.spent_spools))


class Writes:
    def __init__(self, cluster: Cluster, grace_s: float) -> None:
        """Dropped rows are kept for `grace_s`, for the searches that have already begun."""
        self.front_end_id = secrets.token_hex(6)
        """Every write id of this front end starts with it."""
        self._cluster = cluster
        self._grace_us = int(grace_s * 1e6)
        self._numbers = itertools.count()
        # By version, the first number of a lane of this front end that no late request can reach.
        self._reusable_lanes: Lru[int, int] = Lru(4 * MiB)

    async def commit(self, changes: Sequence[Change]) -> set[Address]:
        cluster, began_us, resent_before = self._cluster, now_us(), self._cluster.resent_writes
        befores = await self._bookkeeping_before(changes)
        for change in changes:
            if change.removed_rows:
                address = change.address
                befores[address] = await holes.clear_old(cluster, address.session, befores[address])
        writes = [
            self._plan(change, befores[change.address])
            for change in changes
            if change.before or change.after
        ]
        tasks: defaultdict[str, list[bytes]] = defaultdict(list)
        for write in writes:
            tasks[write.change.address.session] += self._task_actions(write, began_us)
        await cluster.load(
            tasks,
            (each for write in writes for each in self._row_actions(write, began_us)),
        )
        if now_us() - began_us > _LONGEST_COMMIT_US:
            raise Unavailable("write_failed", "The write took too long. Try it again.")
        lost = await self._write_records(writes)
        if cluster.resent_writes == resent_before:
            for lane in (lane for write in writes for lane in write.growing_lanes.values()):
                self._reusable_lanes.put(lane.version, lane.first, 250)
        return lost

    async def delete_session(self, session: str) -> bool:
        cluster = self._cluster
        if (key := (await records.session_keys(cluster, [session])).get(session)) is None:
            return False
        await cluster.bulk(
            [cleanup_tasks.for_session(cluster, session, key, now_us(), self._grace_us)]
        )
        while await cluster.bulk([records.remove_session(cluster, session, key)]) == [409]:
            pass
        return True

    async def _bookkeeping_before(self, changes: Sequence[Change]) -> dict[Address, Bookkeeping]:
        """What each change builds on. A new document takes over its name's tombstone, if any."""
        befores = {c.address: records.bookkeeping_in(c.before) for c in changes if c.before}
        new = [change for change in changes if change.before is None]
        keys = await records.make_sessions(self._cluster, _updated_us(new))
        addresses = [change.address for change in new]
        wanted = [(records.record_id(keys[session], name), session) for session, name in addresses]
        for address, row in zip(addresses, await self._cluster.get(wanted), strict=True):
            if row and row["_source"]["kind"] == "tombstone":
                befores[address] = records.bookkeeping_of(row)
            else:
                befores[address] = Bookkeeping(keys[address.session])
        return befores

    def _plan(self, change: Change, before: Bookkeeping) -> _Write:
        dropped = _dropped(change)
        lanes = {lane.first: lane for lane in before.lanes if lane.version not in dropped}
        growing_lanes: dict[int, Lane] = {}
        for version, count in (pair for a in change.additions for pair in count_rows(a).items()):
            if version not in dropped:
                start = growing_lanes.get(version) or self._take_lane(version, lanes)
                growing_lanes[version], lane = start, lanes.get(start.first, start)
                lanes[lane.first] = lane._replace(size=lane.size + count)
        after = replace(
            before,
            lanes=list(lanes.values()),
            write_ids=[*before.write_ids, f"{self.front_end_id}{next(self._numbers):x}"],
            holes=[]
            if change.swaps_version
            else holes.widened(before.holes, change.removed_rows, now_us()),
        )
        return _Write(change, before, after, growing_lanes)

    def _take_lane(self, version: int, lanes: dict[int, Lane]) -> Lane:
        """This front end's lane for the version, or a new lane.

        A lane is reusable only after a commit in which no request failed or was sent twice.
        Otherwise a late copy of a request could overwrite the rows of the next commit.
        """
        lane = lanes.get(self._reusable_lanes.get(version) or -1)
        self._reusable_lanes.discard(version)
        return lane or records.new_lane(version)

    def _task_actions(self, write: _Write, written_us: int) -> Iterator[bytes]:
        """A cleanup task for each lane that grows or is dropped, in the shard of its rows."""
        cluster, session, id = self._cluster, write.change.address.session, write.record_id
        dropped = _dropped(write.change)
        waits = {lane: self._grace_us for lane in write.before.lanes if lane.version in dropped}
        waits |= dict.fromkeys(write.growing_lanes.values(), cleanup_tasks.MAX_IN_FLIGHT_US)
        for lane, wait_us in waits.items():
            yield cleanup_tasks.for_lane(cluster, session, id, lane, written_us, wait_us)

    def _row_actions(self, write: _Write, written_us: int) -> Iterator[bytes]:
        cluster, session, id = self._cluster, write.change.address.session, write.record_id
        common = {"session_key": write.before.session_key, "record": id, "written_us": written_us}
        row_numbers = {
            version: itertools.count(lane.end) for version, lane in write.growing_lanes.items()
        }
        for addition in write.change.additions:
            for row in rows_of(addition):
                if (version := row["version"]) not in row_numbers:  # its spool is spent already
                    continue
                row |= common
                number = next(row_numbers[version])
                row["lane"], row[ROW_NUMBER] = write.growing_lanes[version].first, number
                yield action("index", cluster.passages, f"{version:x}.{number:x}", session, row)

    async def _write_records(self, writes: list[_Write]) -> set[Address]:
        """Returns the documents that another front end changed first."""
        cluster = self._cluster
        touches = [
            records.touch_session(cluster, session, updated_us)
            for session, updated_us in _updated_us([write.change for write in writes]).items()
        ]
        puts = [self._record_action(write) for write in writes]
        statuses = await cluster.bulk([*puts, *touches])
        refused = [write for write, status in zip(writes, statuses, strict=False) if status == 409]
        return await self._find_lost(refused)

    async def _find_lost(self, refused: list[_Write]) -> set[Address]:
        """The documents of those refused writes that really lost to another front end.

        A write that was sent twice conflicts with its own first copy. Its id is then in the record.
        """
        cluster = self._cluster
        rows = await cluster.get(
            [(write.record_id, write.change.address.session) for write in refused]
        )
        lost, repeats = set(), []
        for write, row in zip(refused, rows, strict=True):
            if row and write.after.write_ids[-1] in row["_source"]["writes"]:
                repeats.append(row)
            else:
                lost.add(write.change.address)
        # The first copy may not be replicated or refreshed yet. Writing the row again ensures both.
        await cluster.bulk(rewrite(cluster.records, row, row["_source"]) for row in repeats)
        return lost

    def _record_action(self, write: _Write) -> bytes:
        address, revision = write.change.address, write.before.revision
        source = records.record_source(address, write.change.after, write.after, now_us())
        verb = "index" if revision else "create"
        return action(
            verb, self._cluster.records, write.record_id, address.session, source, revision
        )


def _updated_us(changes: Sequence[Change]) -> dict[str, int]:
    """By session, the time of its latest change."""
    latest: dict[str, int] = {}
    for change in changes:
        session = change.address.session
        updated_us = change.after.newest.updated_us if change.after else 0
        latest[session] = max(latest.get(session, 0), updated_us)
    return latest
