"""Requests to the cluster, tried again with backoff while the failure may be temporary."""

import asyncio
import base64
import itertools
import random
import ssl
import time
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from typing import Any, NamedTuple, TypeVar

import opensearchpy
import orjson

from ctxstream.errors import CannotStart, Unavailable
from ctxstream.settings import MiB, OpenSearchSettings, Settings
from ctxstream.store.opensearch.failures import TryAgain, blocked, failure
from ctxstream.store.opensearch.location import Location
from ctxstream.store.protocol import too_slow

T = TypeVar("T")
Json = dict[str, Any]

PAGE_ROWS = 1000
REPLICATION_TYPE = "index.replication.type"
_BULK_BYTES = 4 * MiB
_LOADING_BULK_BYTES = MiB
_LOADING_BULKS_AT_ONCE = 2
_CONNECTIONS_A_HOST = 32
_MAX_ROUTING_CHARS = 1000  # it goes in the URL; with more, all shards are asked
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.02, 1.0
_PING_TIMEOUT_S = 3.0
_EXPECTED_ERRORS = ("version_conflict_engine_exception", "document_missing_exception")
"""The errors of a bulk item that are returned to the caller as a status, and not raised."""


class Revision(NamedTuple):
    """Identifies one state of a row, for a compare-and-set. OpenSearch assigns it."""

    seq_no: int
    primary_term: int

    @classmethod
    def of(cls, row: Json) -> "Revision":
        return cls(row["_seq_no"], row["_primary_term"])


def action(
    verb: str,
    index: str,
    id: str,
    session: str,
    body: Json | None,
    revision: Revision | None = None,
) -> bytes:
    """One item of a bulk request. With `revision`, it applies only if the row still has that."""
    header: Json = {"_index": index, "_id": id, "routing": session}
    if revision:
        header |= {"if_seq_no": revision.seq_no, "if_primary_term": revision.primary_term}
    if verb == "update":
        header["retry_on_conflict"] = 10
    if body is None:
        return b"%b\n" % orjson.dumps({verb: header})
    return b"%b\n%b\n" % (orjson.dumps({verb: header}), orjson.dumps(body))


def rewrite(index: str, row: Json, source: Json | None) -> bytes:
    """A bulk item that replaces a row, or with None deletes it, if it is still as it was read."""
    verb = "delete" if source is None else "index"
    return action(verb, index, row["_id"], row["_routing"], source, Revision.of(row))


class _Orjson(opensearchpy.JSONSerializer):
    def loads(self, s: str) -> Any:
        return orjson.loads(s)

    def dumps(self, data: Any) -> Any:
        return data if isinstance(data, bytes) else orjson.dumps(data)


class Cluster:
    """The client of one store's two indexes, whose aliases are `records` and `passages`.

    Rows are routed by their session's name, so a session lies in one shard of each index.
    """

    def __init__(self, location: Location, settings: Settings) -> None:
        self.records = f"{location.prefix}-records"
        self.passages = f"{location.prefix}-passages"
        self.resent_writes = 0
        """How many bulk requests were sent again. The first copy of one may still arrive."""
        self.replicas_may_lag = False
        """With segment replication, only a primary is sure to have what was acknowledged."""
        self._location = location
        self._retry_s = settings.opensearch.retry_s
        self._search_timeout_s = settings.limits.search_timeout_s
        self._unreachable_since: float | None = None
        self._client = opensearchpy.AsyncOpenSearch(
            [{"host": host, "port": port} for host, port in location.hosts],
            serializer=_Orjson(),
            maxsize=_CONNECTIONS_A_HOST,
            max_retries=0,
            retry_on_timeout=True,  # with no retries, this only sets the node aside
            dead_timeout=2,
            **_access_options(location, settings.opensearch),
        )

    @property
    def is_unreachable(self) -> bool:
        """Whether the last request failed to reach the cluster."""
        return self._unreachable_since is not None

    async def close(self) -> None:
        await self._client.close()

    async def detect_replication_type(self) -> None:
        """Set `replicas_may_lag`. Once is enough, since an index's type never changes."""
        path = f"/{self.records},{self.passages}/_settings/{REPLICATION_TYPE}"
        found = await self.request("GET", path, flat_settings="true")
        types = {index["settings"].get(REPLICATION_TYPE) for index in found.values()}
        self.replicas_may_lag = "SEGMENT" in types

    async def ping(self) -> None:
        """Each host is tried once, so that a health check is answered in time."""
        for _ in self._location.hosts:
            try:
                return await self._require_healthy()
            except TryAgain as error:
                cause = error
        raise self._unavailable(cause)

    async def _require_healthy(self) -> None:
        indexes = f"{self.records},{self.passages}"
        path = f"/_cluster/health/{indexes}"
        health = await self._send("GET", path, None, {"timeout": "1s"}, _PING_TIMEOUT_S)
        if health["status"] == "red":
            raise Unavailable(
                "store_unavailable",
                "An index in OpenSearch is red: a shard has no copy that works, so its sessions can"
                " be neither written nor searched. See the cluster's _cluster/allocation/explain.",
            )
        path = f"/{indexes}/_settings/index.blocks.*"
        found = await self._send("GET", path, None, {"flat_settings": "true"}, _PING_TIMEOUT_S)
        for index in found.values():
            if blocks := [name for name, value in index["settings"].items() if value == "true"]:
                raise blocked(blocks[0])

    async def request(self, method: str, path: str, body: Json | None = None, **params: Any) -> Any:
        return await self._retrying(lambda: self._send(method, path, body, params))

    async def get(self, keys: Sequence[tuple[str, str]]) -> list[Json | None]:
        """Rows of the records index by id and session, as of now rather than the last refresh."""
        wanted = {"docs": [{"_id": id, "routing": session} for id, session in keys]}

        async def attempt() -> list[Json | None]:
            path, params = f"/{self.records}/_mget", {"preference": "_primary"}
            rows = (await self._send("POST", path, wanted, params))["docs"]
            if errors := [row["error"] for row in rows if "error" in row]:
                raise failure(500, errors)
            return [row if row["found"] else None for row in rows]

        return await self._retrying(attempt) if keys else []

    async def search(self, index: str, sessions: Iterable[str] | None, body: Json) -> Json:
        """Search these sessions' shards, or all. A partial result is an error, never returned."""
        routing = ",".join(sessions or ())
        params = {"routing": routing} if 0 < len(routing) < _MAX_ROUTING_CHARS else {}
        if self.replicas_may_lag:
            params["preference"] = "_primary"
        elif index == self.records:  # so that no read finds an older record than the one before
            params["preference"] = "_primary_first"
        elif params:  # the same copy of a shard each time keeps its caches warm
            params["preference"] = f"s{routing}"
        timed = {"timeout": f"{int(self._search_timeout_s * 1000)}ms", **body}

        async def attempt() -> Json:
            reply: Json = await self._send("POST", f"/{index}/_search", timed, params)
            shards = reply["_shards"]
            if reply["timed_out"]:
                raise too_slow()
            if shards["successful"] < shards["total"]:
                raise failure(500 if shards.get("failures") else 503, shards.get("failures"))
            return reply

        return await self._retrying(attempt)

    async def pages(
        self, index: str, sessions: Iterable[str] | None, body: Json, limit: int = 2**63
    ) -> AsyncIterator[list[Json]]:
        """The hits of a search whose `sort` leaves no ties, `size` at a time."""
        body = {"size": PAGE_ROWS, "track_total_hits": False, **body}
        while limit > 0:
            body["size"] = min(body["size"], limit)
            if hits := (await self.search(index, sessions, body))["hits"]["hits"]:
                yield hits
            if len(hits) < body["size"]:
                return
            limit -= len(hits)
            body["search_after"] = hits[-1]["sort"]

    async def bulk(self, actions: Iterable[bytes]) -> list[int]:
        """Apply the actions to every in-sync copy, and refresh. Returns each action's status.

        A status is a success, or 409 for a failed compare-and-set, or 404 for a missing row.
        """
        statuses: list[int] = []
        for group in _bulk_groups(actions, _BULK_BYTES):
            statuses += await self._bulk(group, refresh=True)
        return statuses

    async def load(self, leading: Mapping[str, Sequence[bytes]], actions: Iterable[bytes]) -> None:
        """Like `bulk` of `leading` and then `actions`, but faster for many, in any order.

        OpenSearch gives a request one thread a shard, and each refresh writes a segment. So many
        actions go in concurrent requests, and a single refresh follows: one of `leading` is sent
        again for each session. Those must be safe to repeat, and cover the actions' sessions.
        """
        all_leading = itertools.chain.from_iterable(leading.values())
        groups = _bulk_groups(actions, _LOADING_BULK_BYTES)
        first_groups = list(itertools.islice(groups, 2))
        if len(first_groups) < 2:
            await self.bulk(itertools.chain(all_leading, *first_groups))
            return
        for group in _bulk_groups(all_leading, _BULK_BYTES):
            await self._bulk(group, refresh=False)
        await self._send_concurrently(itertools.chain(first_groups, groups))
        await self.bulk(some[0] for some in leading.values() if some)

    async def _send_concurrently(self, groups: Iterator[list[bytes]]) -> None:
        async def send_some() -> None:
            for group in groups:
                await self._bulk(group, refresh=False)

        try:
            async with asyncio.TaskGroup() as senders:
                for _ in range(_LOADING_BULKS_AT_ONCE):
                    senders.create_task(send_some())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _bulk(self, actions: list[bytes], refresh: bool) -> list[int]:
        statuses: dict[int, int] = {}
        attempts = 0
        params = {
            "refresh": "true" if refresh else "false",
            "require_alias": "true",  # an index that was deleted must not come back unmapped
            "filter_path": "items.*.status,items.*.error",
        }

        async def attempt() -> None:
            nonlocal attempts
            self.resent_writes += attempts > 0
            attempts += 1
            left = [n for n in range(len(actions)) if n not in statuses]
            reply = await self._send("POST", "/_bulk", b"".join(actions[n] for n in left), params)
            problem = None
            for n, item in zip(left, reply["items"], strict=True):
                (outcome,) = item.values()
                if "error" in outcome and outcome["error"]["type"] not in _EXPECTED_ERRORS:
                    problem = problem or failure(outcome["status"], outcome["error"])
                else:
                    statuses[n] = outcome["status"]
            if problem:
                raise problem

        await self._retrying(attempt)
        return [statuses[n] for n in range(len(actions))]

    async def _retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Retry for `retry_s`. Once the cluster has been unreachable that long, try only once."""
        began, pause_s = time.monotonic(), _FIRST_PAUSE_S
        while True:
            try:
                return await attempt()
            except TryAgain as error:
                if time.monotonic() - min(began, self._unreachable_since or began) > self._retry_s:
                    raise self._unavailable(error) from None
            await asyncio.sleep(pause_s * random.uniform(0.5, 1))
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    async def _send(
        self, method: str, path: str, body: Any, params: Json, timeout_s: float | None = None
    ) -> Any:
        timeout_s = timeout_s or max(self._retry_s / 2, self._search_timeout_s + 1)
        try:
            reply = await self._client.transport.perform_request(
                method, path, dict(params), body, timeout_s
            )
        except opensearchpy.ConnectionError as error:
            self._unreachable_since = self._unreachable_since or time.monotonic()
            if isinstance(error.info, ssl.SSLCertVerificationError):
                raise TryAgain("its certificate is not trusted; see opensearch.ca_file") from None
            raise TryAgain(type(error.info).__name__) from None
        except opensearchpy.TransportError as error:
            self._unreachable_since = None
            raise failure(int(error.status_code), error.info) from None
        except opensearchpy.SerializationError:
            raise TryAgain("the reply is not JSON") from None
        self._unreachable_since = None
        return reply

    def _unavailable(self, cause: TryAgain) -> Unavailable:
        return Unavailable(
            "store_unavailable",
            f"OpenSearch at {self._location} is not available ({cause}). Try again shortly.",
        )


def _bulk_groups(actions: Iterable[bytes], group_bytes: int) -> Iterator[list[bytes]]:
    group: list[bytes] = []
    size_bytes = 0
    for each in actions:
        group.append(each)
        if (size_bytes := size_bytes + len(each)) >= group_bytes:
            yield group
            group, size_bytes = [], 0
    if group:
        yield group


def _access_options(location: Location, settings: OpenSearchSettings) -> Json:
    options: Json = {}
    if settings.username:
        # The client's own `http_auth` encodes as Latin-1, and so fails on most of Unicode.
        pair = f"{settings.username}:{settings.password.get_secret_value()}".encode()
        options["headers"] = {"authorization": f"Basic {base64.b64encode(pair).decode()}"}
    if location.is_tls:
        try:
            trust = ssl.create_default_context(cafile=settings.ca_file or None)
        except OSError as error:
            raise CannotStart("bad_settings", f"Cannot read opensearch.ca_file: {error}") from None
        options |= {"use_ssl": True, "ssl_context": trust}
    return options
