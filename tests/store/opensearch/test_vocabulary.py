"""Which of a correction's many terms reach a search."""

from ctxstream.store.opensearch import vocabulary


async def test_only_terms_that_occur_are_counted_in_each_sessions_shard(
    serve, cluster_db, monkeypatch
):
    api = await serve(store={"db": cluster_db}, opensearch={"shards": 3})
    words = ["walrus", "narwhal", "penguin", "dolphin", "albatross", "petrel"]
    for word in words:
        await api.fill([word], session=word)
    counted, having = [], vocabulary.having
    monkeypatch.setattr(vocabulary, "having", lambda each: counted.append(each) or having(each))
    for word in words:
        assert (await api.search("x" + word, word))["did_you_mean"] == word
    assert [each.terms for each in counted] == [(word.encode(),) for word in words]
    assert (await api.search("zzyzxq", "walrus"))["did_you_mean"] is None


async def test_the_terms_are_sent_once_to_each_shard(serve, cluster_db, monkeypatch):
    api = await serve(store={"db": cluster_db}, opensearch={"shards": 3})
    words = ["walrus", "narwhal", "penguin", "dolphin", "albatross", "petrel", "puffin"]
    for word in words:
        await api.fill([word], session=word)
    routes, in_shards = [], vocabulary._in_shards
    monkeypatch.setattr(vocabulary, "_in_shards", lambda *a: routes.append(a[1]) or in_shards(*a))
    body = {"sessions": words, "q": " ".join("x" + word for word in words)}
    for _ in range(2):
        found = await api.request("POST", "/v1/search", json=body)
        assert found.ok["did_you_mean"] == " ".join(words)
    assert [len(each) for each in routes] == [3, 3]
