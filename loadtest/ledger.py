"""A client that writes, replaces and deletes one document, and knows what the server owes it."""

import random
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from loadtest.harness import chunk_lines

_FILLER = "the quick brown fox jumps over a lazy dog while rain falls on quiet hills".split()


@dataclass
class _Version:
    tag: str
    size: int
    generation: str | None = None
    sent: int = 0
    acknowledged: int = 0


@dataclass
class Ledger:
    """A request that fails may or may not have been committed, so it is sent again."""

    session: str
    rng: random.Random
    tally: Counter[str] = field(default_factory=Counter)
    _versions: int = 0
    _standing: _Version | None = None
    """Complete, and so searchable until its replacement is."""
    _writing: _Version | None = None
    _is_deleting: bool = False

    async def step(self, http: aiohttp.ClientSession) -> None:
        """One request."""
        if not self._writing and self._standing and self.rng.random() < 0.25:
            self._is_deleting = True
        if self._is_deleting:
            whole = self.rng.random() < 0.5
            async with http.delete(self._path if whole else f"{self._path}/documents/d") as reply:
                assert reply.status in (204, 404), await reply.text()
            self._standing, self._is_deleting = None, False
            self.tally["deletes"] += 1
            return
        if not self._writing:
            self._versions += 1
            self._writing = _Version(f"v{self._versions}", self.rng.randint(20, 300))
        await self._send(http, self._writing)

    async def audit(self, http: aiohttp.ClientSession) -> None:
        """Find again, by search, all that was acknowledged. Not while a step runs."""
        writing, standing = self._writing, self._standing
        found = await self._find(http, writing) if writing else Counter()
        if standing and not found:
            old = await self._find(http, standing)
            self._compare(old, standing.size * (bool(old) or not self._is_deleting), standing.size)
        elif standing and writing:  # only a whole replacement may show, and then alone
            self._compare(found, writing.size, writing.sent)
            self.tally["doubled"] += (await self._find(http, standing)).total()
        elif writing:
            self._compare(found, writing.acknowledged, writing.sent)

    @property
    def _path(self) -> str:
        return f"/v1/sessions/{self.session}"

    async def _send(self, http: aiohttp.ClientSession, version: _Version) -> None:
        first = version.acknowledged
        version.sent = max(version.sent, min(first + self.rng.randint(1, 60), version.size))
        texts = [  # seeded by id, so that a chunk which is sent again has the same text
            f"{version.tag} c{n} {' '.join(random.Random(n).choices(_FILLER, k=60))}"
            for n in range(first, version.sent)
        ]
        body = chunk_lines(texts, first, is_last=version.sent == version.size)
        target = {"generation": version.generation} if version.generation else {"replace": "true"}
        async with http.post(f"{self._path}/documents/d/chunks", params=target, data=body) as reply:
            receipt = await reply.json()
        assert reply.status == 200, receipt
        self.tally["lost"] += version.sent - receipt["next_chunk_id"]
        self.tally["acknowledged"] += version.sent - first
        version.generation, version.acknowledged = receipt["generation"], version.sent
        if receipt["state"] == "complete":
            self.tally["replacements"] += self._standing is not None
            self._standing, self._writing = version, None

    async def _find(self, http: aiohttp.ClientSession, version: _Version) -> Counter[int]:
        query: dict[str, Any] = {"q": version.tag, "k": 1000}
        async with http.get(f"{self._path}/search", params=query) as reply:
            ranking = await reply.json()
        assert reply.status in (200, 404), ranking
        return Counter(hit["chunk_id"] for hit in ranking.get("hits", []))

    def _compare(self, found: Counter[int], owed: int, sent: int) -> None:
        self.tally["audited"] += owed
        self.tally["lost"] += sum(n not in found for n in range(owed))
        self.tally["doubled"] += sum(count - (n < sent) for n, count in found.items())
