"""Naming a cluster, getting in, and what is found there."""

import base64
import ssl
import subprocess
import sys

import orjson
import pytest
from aiohttp import web

from ctxstream.errors import CannotStart, CtxstreamError
from ctxstream.store.opensearch.location import Location, parse_location
from tests.cluster import CLUSTER, ask, prefix_of
from tests.store.opensearch.relay import Relay
from tests.stores import add, found, opened


async def refusal(db, **settings):
    with pytest.raises(CannotStart) as caught:
        async with opened(db, **settings):
            pass
    return caught.value.message


def test_a_url_names_hosts_and_a_prefix():
    location = parse_location("opensearch+https://a.example:1,b.example,[::1],[::1]:2/my-app")

    hosts = (("a.example", 1), ("b.example", 9200), ("::1", 9200), ("::1", 2))
    assert location == Location(hosts, "my-app", is_tls=True)


@pytest.mark.parametrize(
    "url",
    [
        *("opensearch://me:secret@h/p", "opensearch://h/p?password=secret", "opensearch://h:1"),
        *("opensearch://h/Upper", "opensearch://h/a*", "opensearch://h:99999/p", "mysql://h/p"),
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(CannotStart, match="opensearch") as caught:
        parse_location(url)

    assert "secret" not in caught.value.message


async def test_a_missing_client_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)

    assert "ctxstream[opensearch]" in await refusal("opensearch://127.0.0.1:1/p")


async def test_a_host_that_is_down_is_passed_over(relay):
    relay.is_down = True
    assert "not available" in await refusal(relay.db, retry_s=0.1)

    async with opened(relay.db.replace("://", f"://{CLUSTER},")) as store:
        await add(store, ["walrus"])
        await store.ping()
        assert await found(store) == ["walrus"]


async def test_tls_needs_a_trusted_authority_and_carries_the_credentials(db, http, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    access = {"username": "me", "password": "sécret", "retry_s": 0.2}

    async def refuse(body, send):
        return web.Response(status=401, text="Unauthorized")

    async with Relay(db, http).running(tls) as relay:
        assert "ca_file" in await refusal(relay.db, **access)
        assert relay.authorization is None
        access["ca_file"] = str(certificate)
        relay.once(lambda path, body: True, refuse)
        message = await refusal(relay.db, **access)
        async with opened(relay.db, **access) as store:
            await store.ping()

    assert "opensearch.password" in message and "cret" not in message
    assert base64.b64decode(relay.authorization.split()[1]).decode() == "me:sécret"


async def test_another_programs_index_is_refused_untouched(db):
    ask("PUT", f"/{prefix_of(db)}-records")

    assert "another program's" in await refusal(db)
    assert list(ask("GET", f"/{prefix_of(db)}-*")) == [f"{prefix_of(db)}-records"]


async def test_a_newer_format_is_refused(db):
    async with opened(db):
        ask("PUT", f"/{prefix_of(db)}-records/_mapping", {"_meta": {"ctxstream": {"format": 99}}})

    assert "Upgrade ctxstream" in await refusal(db)


async def test_new_indexes_replicate_documents_whatever_the_cluster_prefers(relay):
    async def as_a_cluster_of_segments(body, send):
        index = orjson.loads(body)
        index["settings"].setdefault("index.replication.type", "SEGMENT")
        return await send(orjson.dumps(index))

    for name in ("records-1", "passages-1"):
        relay.once(lambda path, _, name=name: path.endswith(name), as_a_cluster_of_segments)

    async with opened(relay.db):
        assert replication_types(relay.db) == ["DOCUMENT"] * 2


async def test_an_index_that_replicates_segments_is_read_from_its_primaries(relay):
    async def as_segments(body, send):
        return await send(body.replace(b"DOCUMENT", b"SEGMENT"))

    relay.once(lambda path, _: path.endswith("passages-1"), as_segments)

    async with opened(relay.db) as store:
        await add(store, ["walrus"])
        assert await found(store, "walrus") == ["walrus"]
    assert replication_types(relay.db) == ["DOCUMENT", "SEGMENT"]
    assert {url.query["preference"] for url in relay.urls if url.name == "_search"} == {"_primary"}


def replication_types(db):
    indexes = ask("GET", f"/{prefix_of(db)}-*/_settings").values()
    return sorted(index["settings"]["index"]["replication"]["type"] for index in indexes)


async def test_health_fails_while_an_index_is_red(api, db):
    index = f"{prefix_of(db)}-passages"
    nowhere = {"index.routing.allocation.require._name": "no-such-node"}
    mappings = ask("GET", f"/{index}-1/_mapping")[f"{index}-1"]["mappings"]
    unplaced = {
        "settings": nowhere,
        "aliases": {index: {}},
        "mappings": {"_meta": mappings["_meta"]},
    }
    ask("PUT", f"/{index}-unplaced?wait_for_active_shards=0", unplaced)

    reply = await api.request("GET", "/healthz")

    assert reply.error == (503, "store_unavailable") and "red" in reply.body["error"]["message"]
    ask("DELETE", f"/{index}-unplaced")
    assert (await api.request("GET", "/healthz")).status == 200


@pytest.mark.parametrize(
    ("block", "code"), [("write", "store_refused"), ("read_only_allow_delete", "disk_full")]
)
async def test_health_fails_while_writes_are_blocked(db, block, code):
    settings = f"/{prefix_of(db)}-passages/_settings"
    async with opened(db) as store:
        ask("PUT", settings, {f"index.blocks.{block}": True})
        with pytest.raises(CtxstreamError) as caught:
            await store.ping()
        ask("PUT", settings, {f"index.blocks.{block}": None})
        await store.ping()

    assert caught.value.code == code
