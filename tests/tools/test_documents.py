"""PDFs and archives, as an agent meets them."""

import pytest

from tests.agent_calls import length, over_http, over_stdio, stringified
from tests.formats.archives.building import PNG, zip_of
from tests.formats.pdf.building import pdf_of

PDF = pdf_of(["Animals", "Feeding\nherring"], [("Animals", 1), ("Feeding", 2, 2)])


async def test_an_agent_goes_from_a_hit_in_an_archive_to_its_page(api, tmp_path):
    pictures = {f"pictures/{n}.png": PNG for n in range(120)}
    (tmp_path / "a.zip").write_bytes(zip_of({"a.pdf": PDF, **pictures}))
    async with over_stdio(tmp_path, "--url", api.url) as agent:
        text, data = await agent.call("ingest", path="a.zip", q="herring")
        assert 'member "a.pdf" page 2 | Animals > Feeding\n' in text
        assert "read(document, member, page)" in text
        assert data["skipped"][0]["name"] == "pictures/0.png"
        assert data["notes"][0].startswith("skipped: 120 parts")

        outline, _ = await agent.call("read", document="a.zip")
        page, _ = await agent.call("read", document="a.zip", member="a.pdf", page=2)
        assert outline.splitlines()[1:3] == ['member "a.pdf"', '  page 1 "Animals"']
        assert page == "Feeding\nherring"

        for query in ({}, {"q": "herring"}):
            text, data = await agent.call("ingest", path="a.zip", max_chars=1500, **query)
            assert 'Not read: "pictures/0.png" (binary_file)' in text
            assert max(length(text), length(stringified(data))) <= 1500


@pytest.mark.parametrize("document", ["a.html", "a.xml"])
async def test_content_is_text_whatever_encoding_it_declares(api, document):
    content = '<?xml version="1.0" encoding="gbk"?><p>库存</p>'
    async with over_http(api) as agent:
        _, data = await agent.call("ingest", content=content, document=document, q="库存")

    assert data["ranking"]["matches"] == 1
