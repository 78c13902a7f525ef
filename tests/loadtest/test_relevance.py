import math

import pytest
from click.testing import CliRunner

from loadtest.relevance import main, ndcg
from tests.api_calls import lines


def test_ndcg_discounts_grades_by_rank():
    assert ndcg(["a", "b"], {"a": 2, "b": 1}) == 1
    assert ndcg(["x", "a"], {"a": 1, "x": 0}) == pytest.approx(1 / math.log2(3))
    assert ndcg([*"0123456789", "a"], {"a": 1}) == 0


@pytest.mark.parametrize("qrels", ["qrels.tsv", "qrels/test.tsv"])
def test_a_beir_folder_is_measured_on_its_judged_queries(tmp_path, qrels):
    corpus = [{"_id": "long", "text": "apple " * 5000}, {"_id": "b", "title": "Pear", "text": ""}]
    queries = [{"_id": n, "text": q} for n, q in enumerate(["apple", "pear", "plum", "unjudged"])]
    (tmp_path / "corpus.jsonl").write_bytes(lines(corpus))
    (tmp_path / "queries.jsonl").write_bytes(lines(queries))
    (tmp_path / "qrels").mkdir()
    (tmp_path / qrels).write_text("query-id\tcorpus-id\tscore\n0\tlong\t1\n1\tb\t1\n2\tb\t1\n")
    result = CliRunner().invoke(main, [str(tmp_path)])
    assert "nDCG@10 0.6667  (3 queries" in result.output
