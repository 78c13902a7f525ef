"""Agents, as the SDK's own client over either transport."""

import json
import os
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from ctxstream.engine.access.grants import digest_of

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
TOKENS = [
    {"name": "team", "sha256": digest_of("team-secret"), "sessions": ["team-*"]},
    {"name": "reader", "sha256": digest_of("reader-secret"), "rights": ["read"]},
    {"name": "auditor", "sha256": digest_of("audit-secret"), "rights": ["read", "history"]},
]


def stringified(data):
    """What a host that shows only the structured result gives its model."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def length(text):
    """As JavaScript counts."""
    return sum(2 if ord(character) > 0xFFFF else 1 for character in text)


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        """The text and the structured result. The client checks the latter against its schema."""
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text, result.structured_content

    async def snippets(self, q, **arguments):
        _, ranking = await self.call("search", q=q, **arguments)
        return [hit["snippet"].strip() for hit in ranking["hits"]]

    async def failure(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@asynccontextmanager
async def over_http(api, era="auto", headers=None):
    async with httpx2.AsyncClient(headers=api.headers | (headers or {}), timeout=60) as http:
        transport = streamable_http_client(f"{api.url}/mcp", http_client=http)
        async with Client(transport, mode=era) as client:
            yield Agent(client)


@asynccontextmanager
async def over_stdio(folder, *arguments, era="auto", **environment):
    """Its default database is under `folder`, and its background server takes a free port."""
    parameters = StdioServerParameters(
        command=sys.executable,
        args=["-m", "ctxstream", "mcp", *map(str, arguments)],
        cwd=folder,
        env={
            "HOME": str(folder),
            "XDG_DATA_HOME": str(folder / "data"),
            "CTXSTREAM_SERVER__PORT": "0",
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            **environment,
        },
    )
    async with Client(parameters, mode=era) as client:
        yield Agent(client)
