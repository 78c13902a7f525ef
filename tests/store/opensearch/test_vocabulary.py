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
