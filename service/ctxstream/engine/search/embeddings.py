"""How close texts are in meaning, by a sentence embedding model in ONNX form."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from ctxstream.errors import BadRequest, Unavailable
from ctxstream.lru import Lru
from ctxstream.settings import RerankSettings

Vector = NDArray[np.float32]

_FILES = ("tokenizer.json", "onnx/model.onnx")
_MAX_TOKENS = 256
_CACHE_ENTRY_BYTES = 300


class Embeddings:
    """Embeds texts and caches their vectors. The model runs in a thread, on one text at a time.

    That bounds its memory and lets searches take turns. It also avoids the padding that a batch
    needs, so a text's vector does not depend on other texts.
    """

    def __init__(self, settings: RerankSettings) -> None:
        self._name = settings.model
        self._cache: Lru[bytes, Vector] = Lru(settings.cache_bytes)
        self._model: _Model | None = None
        self._turn = asyncio.Lock()

    async def load(self) -> "_Model":
        if self._model is None:
            async with self._turn:
                self._model = self._model or await asyncio.to_thread(_load, self._name)
        return self._model

    async def similarities(self, query: str, texts: Sequence[str]) -> list[float]:
        """The cosine of each text with the query."""
        wanted = await self._vector(query)
        return [float(wanted @ await self._vector(text)) for text in texts]

    async def _vector(self, text: str) -> Vector:
        key = xxh3_128_digest(text.encode())
        if (vector := self._cache.get(key)) is None:
            model = await self.load()
            async with self._turn:
                vector = await asyncio.to_thread(model.embed, text)
            self._cache.put(key, vector, vector.nbytes + _CACHE_ENTRY_BYTES)
        return vector


class _Model:
    def __init__(self, name: str) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer, Truncation

        folder = Path(name).expanduser()
        tokenizer, model = (
            str(folder / file) if folder.is_dir() else hf_hub_download(name, file)
            for file in _FILES
        )
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(_MAX_TOKENS)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin on cores that uploads need.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        output = self._session.get_outputs()[0]
        if output.name == "logits" or len(output.shape) not in (0, 3):  # 0 if it is not declared
            raise _not_an_embedding_model(name)

    def embed(self, text: str) -> Vector:
        """The mean of the tokens' vectors, at unit length."""
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([known[name]], np.int64) for name in self._inputs}
        mean = self._session.run(None, inputs)[0][0, :, :].mean(axis=0)
        vector: Vector = mean / np.linalg.norm(mean)
        return vector


def _not_an_embedding_model(name: str) -> Unavailable:
    return Unavailable(
        "rerank_model_unavailable",
        f"The model {name} gives no vector for each token: it is a cross-encoder, a classifier or"
        f" the like. Set [rerank] model to a sentence embedding model, such as"
        f" {RerankSettings().model}.",
    )


def _load(name: str) -> _Model:
    try:
        model = _Model(name)
        model.embed("a model of another kind fails here, and not in a search")
    except Unavailable:
        raise
    except ImportError:
        raise BadRequest(
            "rerank_not_installed",
            "This server cannot rerank. Run pip install 'ctxstream[rerank]' there, or search"
            " without rerank.",
        ) from None
    except Exception as error:  # the three libraries' errors have no closer common base
        raise Unavailable(
            "rerank_model_unavailable",
            f"The model {name} did not load ({type(error).__name__}). Set [rerank] model to a"
            f" hub model that the server can reach, or a folder, with {' and '.join(_FILES)}.",
        ) from error
    return model
