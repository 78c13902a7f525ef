import sys
from pathlib import Path

import pytest

from ctxstream.engine.embeddings import Embeddings
from ctxstream.errors import BadRequest
from ctxstream.settings import RerankSettings
from tests.embedding_model import needs_model

TEXTS = ["A kitten is sleeping", "Interest rates rose", "", "word " * 2000]


async def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(BadRequest, match=r"ctxstream\[rerank\]"):
        await Embeddings(RerankSettings()).load()


@needs_model
async def test_a_model_in_a_folder_gives_what_the_hub_does_even_with_no_room_to_cache():
    from huggingface_hub import hf_hub_download

    by_name = await Embeddings(RerankSettings()).similarities("a cat naps", TEXTS)
    assert by_name[0] > 0.5 > max(by_name[1:])
    folder = Path(hf_hub_download(RerankSettings().model, "tokenizer.json")).parent
    from_folder = Embeddings(RerankSettings(model=str(folder), cache_bytes=1))
    assert await from_folder.similarities("a cat naps", TEXTS) == pytest.approx(by_name, abs=1e-6)


@needs_model
async def test_a_text_is_embedded_once(monkeypatch):
    embeddings = Embeddings(RerankSettings())
    first = await embeddings.similarities("a cat naps", TEXTS)
    monkeypatch.setattr(await embeddings.load(), "embed", None)
    assert await embeddings.similarities("a cat naps", TEXTS) == first
