"""The public files and hard cases of the shared folder."""

import gzip
import json
from collections import Counter

import pytest

from ctxstream.formats.figma.stored import TOP_LINK
from ctxstream.formats.registry import choose_spec
from ctxstream.model.passage import MAX_PASSAGE_BYTES
from tests.formats.reading import attempt, holding, read
from tests.shared import SHARED, needs_shared, shared_cases

pytestmark = needs_shared


def files(folder):
    return [pytest.param(path, id=path.name) for path in sorted(SHARED.glob(f"data/{folder}/*"))]


def load(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def options(name, encoding=None):
    spec = choose_spec(name, format=None, content_type=None, encoding=encoding, errors="strict")
    return {"format": spec.format, "encoding": spec.encoding}


@pytest.mark.parametrize("case", shared_cases("files.json"))
def test_hard_cases_are_read_and_placed(case):
    data = case["text"].encode(case.get("bytes_as", "utf-8"))
    passages, error = attempt(data, **options(case["document"], **case.get("params", {})), step=1)
    if "status" in case:
        assert (error.status, error.code) == (case["status"], case["code"])
    elif "node_id" in case:
        [layer] = [passage for passage in passages if passage.node_id == case["node_id"]]
        assert (case["shows"] in layer.content, layer.trail) == (True, case["trail"])
    elif "pointer" in case:
        assert case["pointer"].startswith(holding(passages, case["shows"]).pointer)
    else:
        passage = holding(passages, case["shows"])
        assert passage.line <= case["line"] <= passage.end_line


@pytest.mark.parametrize("path", files("files"))
def test_real_files_are_read_alike_in_any_cutting(path):
    passages = read(load(path), **options(path.name))
    assert read(load(path), **options(path.name), step=1009) == passages
    assert max(len(passage.content.encode()) for passage in passages) <= MAX_PASSAGE_BYTES


@pytest.mark.parametrize("path", files("figma"))
def test_real_designs_give_the_same_layers_in_any_key_order(path):
    def layers(source):
        passages = read(source, "json")
        ids = {passage.link: passage.node_id for passage in passages if passage.link}
        ids[TOP_LINK] = None
        return Counter(
            (p.node_id, p.title, p.content, p.parent_link and ids[p.parent_link])
            for p in passages
            if p.node_id and not p.is_unlisted
        )

    found = layers(load(path))
    assert found
    assert layers(json.dumps(json.loads(load(path)), sort_keys=True)) == found
