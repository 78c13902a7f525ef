"""The routes, spoken plainly, for tests that must see statuses and raw events."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import aiohttp
import orjson
from yarl import URL

PATIENCE_S = 20


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any

    @property
    def ok(self):
        assert self.status in (200, 204), self.body
        return self.body

    @property
    def error(self):
        return self.status, self.body["error"]["code"]


def chunk(chunk_id, content, **fields):
    return {"chunk_id": chunk_id, "content": content, **fields}


def numbered(items):
    """A whole document of chunks, from texts or from chunks without ids."""
    chunks = [
        {"chunk_id": n, **(item if isinstance(item, dict) else {"content": item})}
        for n, item in enumerate(items)
    ]
    chunks[-1]["is_last"] = True
    return chunks


def lines(chunks):
    return b"".join(orjson.dumps(each) + b"\n" for each in chunks)


def ids(ranking):
    return [hit["chunk_id"] for hit in ranking["hits"]]


def document_path(document="doc", session="s"):
    return f"/v1/sessions/{session}/documents/{quote(document, safe='')}"


async def eventually(probe):
    """Poll an async function until it gives something true, for what has no event to wait for."""
    async with asyncio.timeout(PATIENCE_S):
        while not (result := await probe()):
            await asyncio.sleep(0.01)
        return result


class Events:
    """Events from a live upload, a watch or a WebSocket."""

    def __init__(self, read_line):
        self.seen = []
        self._read_line = read_line

    async def next(self, name=None, where=lambda event: True, **fields):
        async with asyncio.timeout(PATIENCE_S):
            while line := await self._read_line():
                line = line.removeprefix(b"data: ")
                if not line.startswith(b"{"):
                    continue
                event = orjson.loads(line)
                self.seen.append(event)
                if (
                    name in (None, event["event"])
                    and fields.items() <= event.items()
                    and where(event)
                ):
                    return event
        raise EOFError(f"no {name} with {fields} in {self.seen[-5:]}")

    async def rest(self):
        try:
            await self.next("nothing")
        except EOFError:
            return self.seen


class OpenUpload:
    """A chunked request on a bare socket, so that a test decides every cut and how it ends."""

    def __init__(self, reader, writer):
        self._reader, self._writer = reader, writer
        self._unread = b""
        self.status = None
        self.events = Events(self._read_line)

    async def send(self, data):
        self._writer.write(b"%x\r\n%s\r\n" % (len(data), data))
        await self._writer.drain()

    async def end(self):
        await self.send(b"")

    def drop(self):
        self._writer.close()

    async def reply(self):
        async with asyncio.timeout(PATIENCE_S):
            headers = await self._read_head()
            body = await self._reader.readexactly(int(headers["content-length"]))
        return Reply(self.status, orjson.loads(body), headers)

    async def _read_head(self):
        first, *rest = (await self._reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        self.status = int(first.split()[1])
        return dict(line.lower().split(": ", 1) for line in rest)

    async def _read_line(self):
        if self.status is None:
            await self._read_head()
            assert self.status == 200
        while b"\n" not in self._unread:
            if not (size := int(await self._reader.readline() or b"0", 16)):
                return b""
            self._unread += (await self._reader.readexactly(size + 2))[:-2]
        line, self._unread = self._unread.split(b"\n", 1)
        return line


class Api:
    """The default session is `s` and the default document `doc`."""

    def __init__(self, url, http, token=None):
        self.url, self.http = url, http
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def with_token(self, token):
        return Api(self.url, self.http, token)

    def url_of(self, path, **params):
        plain = {
            k: orjson.dumps(v).decode() if isinstance(v, bool | dict) else v
            for k, v in params.items()
        }
        query = urlencode(plain, doseq=True, quote_via=quote)
        return URL(self.url + path + (f"?{query}" if query else ""), encoded=True)

    async def request(self, method, path, data=None, *, json=None, headers=None, **params):
        headers = self.headers | (headers or {})
        url = self.url_of(path, **params)
        async with self.http.request(
            method, url, data=data, json=json, headers=headers
        ) as response:
            body = await response.read()
        is_json = response.content_type == "application/json"
        return Reply(response.status, orjson.loads(body) if is_json else body, response.headers)

    async def post(self, chunks, document="doc", session="s", **params):
        data = chunks if isinstance(chunks, bytes) else lines(chunks)
        return await self.request(
            "POST", document_path(document, session) + "/chunks", data, **params
        )

    async def fill(self, items, document="doc", session="s", **params):
        return (await self.post(numbered(items), document, session, **params)).ok

    async def put(self, data, document="doc", session="s", **params):
        data = data.encode() if isinstance(data, str) else data
        return await self.request("PUT", document_path(document, session), data, **params)

    async def store(self, data, document="doc", session="s", **params):
        return (await self.put(data, document, session, **params)).ok

    async def patch(self, offset, data, document="doc", session="s", **params):
        path, headers = document_path(document, session), {"Upload-Offset": str(offset)}
        return await self.request("PATCH", path, data, headers=headers, **params)

    async def finish(self, document="doc", session="s", **params):
        return await self.request("POST", document_path(document, session) + "/finish", **params)

    async def get(self, document="doc", session="s"):
        return await self.request("GET", document_path(document, session))

    async def delete(self, document="doc", session="s"):
        return await self.request("DELETE", document_path(document, session))

    async def until(self, document="doc", session="s", **fields):
        """The document's receipt, once it has these values."""

        async def probe():
            receipt = (await self.get(document, session)).body
            return fields.items() <= receipt.items() and receipt

        return await eventually(probe)

    async def search(self, q=None, session="s", **params):
        params = params if q is None else {"q": q, **params}
        return (await self.request("GET", f"/v1/sessions/{session}/search", **params)).ok

    async def all_hits(self, q=None, session="s", **params):
        """The hits of a search and of all the pages that its cursors lead to."""
        pages = [await self.search(q, session, **params)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(await self.search(q, session, **params, cursor=cursor))
        hits = [hit for page in pages for hit in page["hits"]]
        assert {page.get("patterns", page["matches"]) for page in pages} == {len(hits)}
        return hits

    async def snippets(self, q=None, session="s", **params):
        return [hit["snippet"].strip() for hit in (await self.search(q, session, **params))["hits"]]

    async def read(self, document="doc", session="s", **params):
        return await self.request("GET", document_path(document, session) + "/read", **params)

    async def parts(self, document="doc", session="s", **params):
        """The texts of a read and of all that its cursors lead to."""
        replies = [(await self.read(document, session, **params)).ok]
        while cursor := replies[-1]["next_cursor"]:
            replies.append((await self.read(document, session, **params, cursor=cursor)).ok)
        return [reply["text"] for reply in replies]

    async def outline(self, document="doc", session="s", **params):
        """The entries of all pages."""
        path = document_path(document, session) + "/outline"
        pages = [(await self.request("GET", path, **params)).ok]
        while cursor := pages[-1]["next_cursor"]:
            pages.append((await self.request("GET", path, **params, cursor=cursor)).ok)
        return [entry for page in pages for entry in page["entries"]]

    async def put_node(self, node_id, body, document="doc", session="s", **params):
        data = body if isinstance(body, bytes) else orjson.dumps(body)
        path = f"{document_path(document, session)}/nodes/{quote(node_id, safe='')}"
        return await self.request("PUT", path, data, **params)

    async def delete_node(self, node_id, document="doc", session="s", **params):
        path = f"{document_path(document, session)}/nodes/{quote(node_id, safe='')}"
        return await self.request("DELETE", path, **params)

    async def problems(self):
        return (await self.request("POST", "/v1/admin/check")).ok["problems"]

    async def metric(self, name):
        text = (await self.request("GET", "/metrics")).ok.decode()
        found = (line.rpartition(" ") for line in text.splitlines())
        return next((float(value) for key, _, value in found if key == f"ctxstream_{name}"), None)

    async def until_metric(self, name, value):
        async def probe():
            return await self.metric(name) == value

        await eventually(probe)

    @asynccontextmanager
    async def open(self, method, path, headers=None, **params):
        url = self.url_of(path, **params)
        reader, writer = await asyncio.open_connection(url.host, url.port)
        headers = (
            {"Host": url.authority, "Transfer-Encoding": "chunked"} | self.headers | (headers or {})
        )
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        writer.write(f"{method} {url.raw_path_qs} HTTP/1.1\r\n{head}\r\n".encode())
        try:
            yield OpenUpload(reader, writer)
        finally:
            writer.close()

    def open_chunks(self, document="doc", session="s", **params):
        return self.open("POST", document_path(document, session) + "/chunks", **params)

    def open_put(self, document="doc", session="s", **params):
        return self.open("PUT", document_path(document, session), **params)

    @asynccontextmanager
    async def watch(self, q, session="s", **params):
        params = params if q is None else {"q": q, **params}
        url = self.url_of(f"/v1/sessions/{session}/watch", **params)
        async with self.http.get(url, headers=self.headers) as response:
            assert response.status == 200, await response.text()
            yield Events(response.content.readline)

    def websocket(self, document="doc", session="s", **params):
        return self._socket(self.url_of(document_path(document, session) + "/ws", **params))

    def session_socket(self, session="s"):
        return self._socket(self.url_of(f"/v1/sessions/{session}/ws"))

    @asynccontextmanager
    async def _socket(self, url):
        async with self.http.ws_connect(url, headers=self.headers) as socket:

            async def read_line():
                message = await socket.receive()
                return message.data.encode() if message.type == aiohttp.WSMsgType.TEXT else b""

            yield socket, Events(read_line)

    async def send_in_turns(self, documents, items, session="s"):
        """The same chunks to each document, on sockets that take turns and await no acks."""
        async with AsyncExitStack() as stack:
            opened = [
                await stack.enter_async_context(self.websocket(d, session)) for d in documents
            ]
            for each in numbered(items):
                for socket, _ in opened:
                    await socket.send_json(each)
            for _, events in opened:
                await events.next("receipt", state="complete")
