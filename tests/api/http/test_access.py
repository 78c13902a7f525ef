"""Tokens, hosts and origins."""

import json
import shutil
import ssl
import subprocess

import pytest

from ctxstream.api.app import ROUTES
from ctxstream.engine.access.grants import digest_of
from ctxstream.errors import CannotStart
from tests.api_calls import Api, chunk, ids

TOKENS = [
    {"name": name, "sha256": digest_of(f"{name}-secret"), "sessions": sessions, "rights": rights}
    for name, sessions, rights in [
        ("owner", ["*"], ["read", "write", "admin"]),
        ("stranger", ["other-*"], ["read", "write"]),
        ("reader", ["s"], ["read"]),
        ("writer", ["s"], ["write"]),
    ]
]
V1_ROUTES = [route for route in ROUTES if route.path.startswith("/v1/")]


def each(routes):
    return pytest.mark.parametrize("route", routes, ids=lambda r: f"{r.method} {r.path}")


@pytest.fixture
async def api(serve):
    api = await serve(auth={"tokens": TOKENS})
    await api.with_token("owner-secret").fill(["walrus"])
    return api


async def call(api, route):
    path = route.path.format(session="s", document="doc", passage_id="1.0", node_id="1")
    params = {"q": "walrus"} if path.endswith(("/search", "/watch")) else {}
    body = {"sessions": ["s"]} if path == "/v1/search" else None
    return await api.request(
        route.method, path, json=body, headers={"Upload-Offset": "0"}, **params
    )


def test_only_the_contracts_routes_are_public():
    public = {route.path for route in ROUTES if route.is_public}

    assert {path for path in public if not path.startswith("/console/")} == {
        "/",
        "/client.js",
        "/healthz",
        "/openapi.json",
    }


@each([route for route in ROUTES if not route.is_public])
async def test_every_route_needs_a_known_token(api, route):
    missing = await call(api, route)

    assert missing.error == (401, "token_required")
    assert missing.headers["WWW-Authenticate"] == "Bearer"
    assert (await call(api.with_token("wrong"), route)).error == (401, "bad_token")
    assert (await call(api.with_token(TOKENS[0]["sha256"]), route)).status == 401


@each([route for route in V1_ROUTES if route.path not in ("/v1/sessions", "/v1/access")])
async def test_a_token_out_of_scope_is_refused_everywhere(api, route):
    assert (await call(api.with_token("stranger-secret"), route)).error == (403, "forbidden")


@each(
    [
        route
        for route in V1_ROUTES
        if route.method != "GET" or not route.path.endswith(("{document}", "/access"))
    ]
)
async def test_each_route_needs_its_own_right(api, route):
    is_upload = route.path.endswith("{document}/ws")
    reads = route.path == "/v1/search" or (route.method == "GET" and not is_upload)
    lacking = api.with_token("writer-secret" if reads else "reader-secret")

    assert (await call(lacking, route)).error == (403, "forbidden")


async def test_a_token_is_told_what_it_covers(api):
    stranger = api.with_token("stranger-secret")

    access = (await stranger.request("GET", "/v1/access")).ok

    assert access == {"rights": ["read", "write"], "sessions": ["other-*"]}
    assert "It covers other-*." in (await stranger.get()).body["error"]["message"]


async def test_a_writers_socket_takes_status_but_no_watch(api):
    async with api.with_token("writer-secret").websocket() as (socket, events):
        await socket.send_json({"op": "watch", "id": 1, "q": "walrus"})
        await socket.send_json({"op": "status"})

        assert (await events.next("error", id=1))["status"] == 403
        assert (await events.next())["chunks"] == 1


async def test_a_writer_can_resume_but_not_read_through_its_upload(api):
    writer = api.with_token("writer-secret")

    assert (await writer.get()).ok["chunks"] == 1
    assert (await writer.post([chunk(0, "x")], "new", q="walrus")).status == 403
    assert (await writer.finish(q="walrus")).status == 403


async def test_listings_references_and_passage_ids_hold_no_rights(api):
    owner, stranger = api.with_token("owner-secret"), api.with_token("stranger-secret")
    await stranger.fill(["walrus"], session="other-1")
    secret = await owner.search("walrus")
    path = f"/v1/sessions/other-1/passages/{secret['hits'][0]['passage_id']}"

    listed = (await stranger.request("GET", "/v1/sessions")).ok["sessions"]
    both = {"q": "walrus", "sessions": ["other-1", "s"]}

    assert [each["session"] for each in listed] == ["other-1"]
    assert ids(await stranger.search("walrus", "other-1", context_ref=secret["context_ref"])) == []
    assert (await stranger.request("GET", path)).status == 404
    assert (await stranger.request("POST", "/v1/search", json=both)).status == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://app.example"}, 200),
    ],
)
async def test_without_tokens_foreign_hosts_and_origins_are_refused(serve, headers, status):
    api = await serve(server={"allowed_origins": ["https://app.example"]})

    assert (await api.request("GET", "/v1/sessions", headers=headers)).status == status


@pytest.mark.parametrize(
    "server",
    [{"host": "0.0.0.0"}, {"host": ""}, {"allowed_origins": ["null"]}, {"allowed_origins": ["*"]}],
)
async def test_without_tokens_an_open_door_refuses_to_start(serve, server):
    with pytest.raises(CannotStart, match="ctxstream token"):
        await serve(server=server)


async def test_logs_hold_request_ids_and_neither_tokens_nor_text(spawn, http):
    server = spawn(auth={"tokens": json.dumps(TOKENS)}, server={"log_level": "debug"})
    api = Api(server.url, http, "owner-secret")
    reply = await api.put("a walrus\n", headers={"X-Request-ID": "upload-1"}, q="walrus")
    await api.post(b'{"walrus": oops}\n')
    async with api.with_token(None).watch("walrus", access_token="reader-secret") as events:
        await events.next("ranking")
    async with api.open("GET", "/", headers={"Bad Header owner-secret": "walrus"}) as malformed:
        assert (await malformed.reply()).error == (400, "bad_http")
    server.stop()

    log = server.log.read_text()
    entries = [json.loads(line) for line in log.splitlines()]
    assert reply.headers["X-Request-ID"] == "upload-1"
    assert [e["status"] for e in entries if e.get("request_id") == "upload-1"] == [200]
    assert "secret" not in log and "walrus" not in log


@pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl to make a certificate")
async def test_tls(serve, http, tmp_path):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    api = await serve(server={"tls_cert": cert, "tls_key": key})

    async with http.get(f"{api.url}/healthz", ssl=ssl.create_default_context(cafile=cert)) as reply:
        assert (reply.url.scheme, reply.status) == ("https", 200)
