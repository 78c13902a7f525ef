import shutil
import sys
from pathlib import Path

import pytest

from ctxstream.engine.search.embeddings import Embeddings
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
@pytest.mark.parametrize(
    "graph",
    [
        "(float[1, 1] logits) { ids = Cast<to=1>(input_ids) logits = ReduceMean(ids) }",
        "(float[1, n] pooled) { pooled = Cast<to=1>(input_ids) }",
    ],
    ids=["cross-encoder", "pooled"],
)
async def test_a_model_that_embeds_no_tokens_is_named_as_the_fault(serve, tmp_path, graph):
    import onnx
    from huggingface_hub import hf_hub_download

    shutil.copy(hf_hub_download(RerankSettings().model, "tokenizer.json"), tmp_path)
    (tmp_path / "onnx").mkdir()
    head = '<ir_version: 8, opset_import: ["" : 13]> model (int64[1, n] input_ids) => '
    onnx.save(onnx.parser.parse_model(head + graph), tmp_path / "onnx/model.onnx")
    api = await serve(rerank={"model": str(tmp_path)})
    await api.fill(["walrus"])

    reply = await api.request("GET", "/v1/sessions/s/search", q="walrus", rerank=True)

    assert reply.error == (503, "rerank_model_unavailable")
    assert "cross-encoder" in reply.body["error"]["message"]


@needs_model
async def test_a_text_is_embedded_once(monkeypatch):
    embeddings = Embeddings(RerankSettings())
    first = await embeddings.similarities("a cat naps", TEXTS)
    monkeypatch.setattr(await embeddings.load(), "embed", None)
    assert await embeddings.similarities("a cat naps", TEXTS) == first
