"""Scripts that run both in Node and in browsers, each with its check."""

from ctxstream.engine.access.grants import digest_of
from tests.javascript.comparing import assert_same_as_put, log

KILLED_TWICE = """
    const { on_progress, acknowledged, seen } = following();
    // However fast the server is, a third of the file remains for each time that it runs.
    let kills = 0;
    const file = new File([log(100_000)], "app.log");
    file.slice = (start, end) => ({
      async arrayBuffer() {
        await eventually(() => kills >= Math.floor((3 * start) / file.size));
        return Blob.prototype.slice.call(file, start, end).arrayBuffer();
      },
    });
    const upload = client.upload(file, { on_progress, piece_bytes: 32_768, q: "n99999" });
    while (kills < 2) {
      await acknowledged((seen.at(-1)?.chunks ?? 0) + 1);
      await kill();
      kills++;
      await start();
    }
    return [seen[0].generation, await upload];
"""


async def assert_survived(process, outcome):
    generation, receipt = outcome
    assert (receipt["generation"], receipt["ranking"]["matches"]) == (generation, 1)
    await assert_same_as_put(process.api, "app.log", log(100_000))


OUTAGES = """
    await kill();
    const next = reader(client.watch("disk"));
    await next((event) => event.event === "disconnected");
    await start();
    await next((event) => event.hits);
    await client.upload(["disk full"], { document: "doc" });
    await next((event) => event.event === "receipt");
    const before = next.seen.length;
    await kill();
    await next((event) => event.event === "disconnected");
    await start();
    const ranking = await next((event) => event.hits);
    client.close();
    const names = next.seen.map((event) => event.event);
    return [names.slice(0, 3), names.slice(before), next.seen[0].error.code, ranking];
"""


def assert_outages_were_told(outcome):
    at_start, later, code, ranking = outcome
    assert at_start == later == ["disconnected", "reconnected", "ranking"]
    assert (code, ranking["first"], ranking["matches"]) == ("unreachable", True, 1)


TOKENS = [
    {"name": "writer", "sha256": digest_of("writer"), "sessions": ["def*"]},
    {"name": "reader", "sha256": digest_of("reader"), "rights": ["read"]},
]
WITH_TOKENS = """
    const [writer, readOnly, unknown] = ["writer", "reader", "unknown"].map(
      (token) => new Client({ url, token }),
    );
    await writer.upload("disk full", { document: "doc" });
    const { matches } = await reader(readOnly.watch("disk"))();
    const refusals = [
      await failure(readOnly.upload("text")),
      await failure(reader(writer.watch("disk", { session: "other" }))()),
      await failure(reader(unknown.watch("disk"))()),
      await failure(client.search("disk")),
    ];
    const { rights } = await readOnly.getAccess();
    readOnly.close();
    return [matches, rights, refusals.map((error) => error.status)];
"""
TOKEN_OUTCOME = [1, ["read"], [403, 403, 401, 401]]
