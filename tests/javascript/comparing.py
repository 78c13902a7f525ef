"""An upload is right if it gives what a plain PUT of the same file gives."""


def log(count, word="entry"):
    """The same text as `log` in helpers.js."""
    return "".join(f"{word} n{n} of the service, né ✓\n" for n in range(count))


async def assert_same_as_put(api, document, data, q="service", **options):
    """The document is in the session `default`."""
    await api.store(data, document, "put", **options)
    ours, puts = [await _contents(api, document, session, q) for session in ("default", "put")]
    assert ours == puts
    assert await api.problems() == []


async def _contents(api, document, session, q):
    receipt = (await api.get(document, session)).ok
    ranking = await api.search(q, session, k=20, document=document)
    assert ranking["hits"]
    return (
        [receipt[name] for name in ("state", "format", "passages", "pending")],
        ranking["matches"],
        [(hit["location"], hit["title"], hit["snippet"]) for hit in ranking["hits"]],
        await api.parts(document, session, max_chars=1_000_000),
    )
