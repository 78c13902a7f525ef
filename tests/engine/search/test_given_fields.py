"""The fields of chunks and layers, and what it takes to find them."""

import gzip
import json
from pathlib import Path

from ctxstream.engine.search.lines.given_fields import given_fields
from ctxstream.model.passage import PassageId, StoredPassage
from tests.designs import file_of, node
from tests.formats.reading import read
from tests.upgrades.sample import FOLDER


async def test_the_store_is_not_asked_for_what_the_passages_have():
    design = file_of(node("1:1", "Card", "FRAME", node("1:2", "Label", "TEXT"), visible=False))
    passages = [each for each in read(json.dumps(design), "figma") if not each.is_unlisted]
    stored = [StoredPassage(PassageId(1, n), "s", "d", 0, each) for n, each in enumerate(passages)]

    fields = await given_fields(None, stored[:3], ["type", "hidden", "component", "other"])

    assert fields == [
        {"type": "TEXT", "hidden": True},
        {"type": "FRAME", "hidden": True},
        {"type": "CANVAS", "hidden": False},
    ]


async def test_a_design_of_format_1_has_its_fields(db, serve):
    Path(db).write_bytes(gzip.decompress((FOLDER / "format-1.db.gz").read_bytes()))
    api = await serve()

    ranking = await api.search(session="other", where=["type=text", "hidden=false"])

    assert [hit["location"]["node_id"] for hit in ranking["hits"]] == ["1:2"]
