"""What a page on another origin can do, as a real browser enforces it."""

import orjson
import pytest

from tests.api.console.pages import SECRET, TOKENS, sandboxed_frame

TRY_EVERY_WAY = """async ({ server, token, inUrl }) => {
  const session = `${server}/v1/sessions/s`;
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const access = token ? `access_token=${token}` : "";
  const chunk = JSON.stringify({ chunk_id: 0, content: "a whale", is_last: true });
  const status = (path, options) =>
    fetch(session + path, { headers, ...options }).then((reply) => reply.status, () => "refused");
  const event = (source, name) => new Promise((resolve) => {
    source.addEventListener(name, ({ data }) => resolve(JSON.parse(data).event));
    source.onerror = () => resolve("refused");
  }).finally(() => source.close());

  const socket = new WebSocket(
    `${session.replace("http", "ws")}/documents/socket/ws?${inUrl ? access : ""}`,
    token && !inUrl ? ["ctxstream", `bearer.${token}`] : [],
  );
  socket.onopen = () => socket.send(chunk);
  return {
    socket: await event(socket, "message"),
    put: await status("/documents/put", { method: "PUT", body: "a whale" }),
    post: await status("/documents/post/chunks", { method: "POST", body: chunk }),
    watch: await event(new EventSource(`${session}/watch?q=whale&${access}`), "ranking"),
  };
}"""
ALL_WORK = {"socket": "ack", "put": 200, "post": 200, "watch": "ranking"}
ALL_REFUSED = dict.fromkeys(ALL_WORK, "refused")


async def test_an_allowed_origin_can_use_every_transport(serve, page, site):
    api = await serve(server={"allowed_origins": [site.origin]})
    await page.goto(site.origin)
    assert await page.evaluate(TRY_EVERY_WAY, {"server": api.url}) == ALL_WORK
    assert (await api.search("whale"))["matches"] == 3


async def test_another_origin_can_neither_read_nor_write(api, page, site):
    await page.goto(site.origin)
    assert await page.evaluate(TRY_EVERY_WAY, {"server": api.url}) == ALL_REFUSED
    assert (await api.request("GET", "/v1/sessions")).ok["sessions"] == []


async def test_a_sandboxed_frame_does_not_share_its_parents_permission(serve, page, site):
    api = await serve(server={"allowed_origins": [site.origin]}, auth={"tokens": TOKENS})
    await page.goto(site.origin)
    frame = await sandboxed_frame(page)
    assert await frame.evaluate(TRY_EVERY_WAY, {"server": api.url, "token": SECRET}) == ALL_REFUSED


@pytest.mark.parametrize("in_url", [False, True])
async def test_the_null_origin_needs_a_token_which_reaches_no_log(spawn, page, site, in_url):
    server = spawn(
        server={"allowed_origins": '["null"]', "log_level": "debug"},
        auth={"tokens": orjson.dumps(TOKENS).decode()},
    )
    await page.goto(site.origin)
    frame = await sandboxed_frame(page)
    unauthorized = ALL_REFUSED | {"put": 401, "post": 401}
    for token, outcome in [(None, unauthorized), (f"{SECRET}x", unauthorized), (SECRET, ALL_WORK)]:
        arguments = {"server": server.url, "token": token, "inUrl": in_url}
        assert await frame.evaluate(TRY_EVERY_WAY, arguments) == outcome
    server.stop()
    log = server.log.read_text()
    assert "/ws" in log and "/watch" in log
    assert SECRET not in log
