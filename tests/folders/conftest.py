import os
from contextlib import aclosing

import pytest

from ctxstream.client.client import Client
from ctxstream.client.files import unpacked
from ctxstream.folders.pusher import Pusher
from ctxstream.folders.walk import Root


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The working folder. No configuration of git but the test's own is in reach."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_CONFIG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


class Pushed(list):
    """The outcomes of a push."""

    def __call__(self, kind):
        return [o.receipt["document"] if o.receipt else o.path for o in self if o.kind == kind]

    @property
    def notes(self):
        return [(each.cause, each.path) for each in self if each.kind == "note"]


class Session:
    """Pushes as one command after another would: each knows only what the server tells it."""

    def __init__(self, client):
        self.client = client

    def pusher(self, **options):
        return Pusher(self.client, "s", unpack=unpacked, **options)

    async def push(self, *paths, name=None, sync=False, **options):
        roots = [path if isinstance(path, Root) else Root(str(path), name) for path in paths]
        return await self.all_of(self.pusher(**options).push(roots, sync=sync))

    async def all_of(self, outcomes):
        async with aclosing(outcomes):
            return Pushed([each async for each in outcomes])

    async def receipts(self):
        return (await self.client.list_documents("s", limit=1000))["documents"]

    async def names(self):
        return [each["document"] for each in await self.receipts()]

    async def texts(self):
        read = self.client.read_document
        return {n: (await read(n, session="s"))["text"].strip() for n in await self.names()}


@pytest.fixture
async def session(api):
    async with Client(api.url) as client:
        yield Session(client)
