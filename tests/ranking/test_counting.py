import random

import pytest

from ctxstream.model.passage import Passage
from ctxstream.ranking.counting import Searchable, count_features
from ctxstream.text.analysis import analyze
from ctxstream.text.query import Feature

WORDS = ["cat", "cats1", "dog", "1234567890123456", "12345678901234567", "锁"]


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_each_passage_gets_its_own_counts(count):
    rng = random.Random(1)
    contents = [rng.choices(WORDS, k=rng.choice([0, 1, 60])) for _ in range(count)]
    titles = [rng.choices(WORDS, k=rng.randrange(2)) for _ in range(count)]
    passages = map(Passage, map(" ".join, contents), map(" ".join, titles))
    wanted = ["cat", "1234567890123456", "锁"]
    features = [Feature(field, (w.encode(),)) for field in ("content", "title") for w in wanted]

    counts = count_features(features, [Searchable(analyze(passages))])

    assert counts.tolist() == [
        [words.count(word) for words in both for word in wanted]
        for both in zip(contents, titles, strict=True)
    ]
