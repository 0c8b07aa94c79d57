"""Optional sentence embeddings: any mean-pooled ONNX encoder, from a folder or by its name on Hugging Face."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from atlas_assets.errors import AtlasError

Vectors = NDArray[np.float32]
_BATCH, _SORTED_TOGETHER, _TOKENS = 32, 1024, 128
_WEIGHT = 0.6  # what a cosine of 1 adds; the mean cosine adds nothing
_NEAREST = 50


class Unavailable(AtlasError):
    """The model cannot be loaded."""


def _file(model: str, name: str) -> str:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    return str(Path(model) / name if Path(model).is_dir() else hf_hub_download(model, name))


class Encoder:
    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Padding, Tokenizer, Truncation

            onnxruntime.disable_telemetry_events()
            tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json"))
            tokenizer.padding, tokenizer.truncation = Padding(), Truncation(_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(_file(model, "onnx/model.onnx"))
        except ImportError:
            raise Unavailable("embeddings need the extra: pip install 'atlas-assets[embeddings]'") from None
        except Exception as error:  # these three libraries share no narrower base class
            raise Unavailable(f"the embedding model {model} cannot be loaded: {str(error)[:200]}") from error

    def _batch(self, texts: list[str]) -> Vectors:
        encoded = self._tokenizer.encode_batch(texts)
        mask = np.array([e.attention_mask for e in encoded])
        given = {"input_ids": np.array([e.ids for e in encoded]), "attention_mask": mask, "token_type_ids": 0 * mask}
        tokens = self._session.run(None, {i.name: given[i.name] for i in self._session.get_inputs()})[0]
        summed = (tokens * mask[:, :, None]).sum(axis=1)
        vectors: Vectors = (summed / np.linalg.norm(summed, axis=1, keepdims=True)).astype(np.float32)
        return vectors

    def _sorted(self, texts: list[str]) -> Vectors:
        """Texts of like length go together, since a batch is padded to its longest."""
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = ([texts[place] for place in order[start : start + _BATCH]] for start in range(0, len(texts), _BATCH))
        return np.vstack([*map(self._batch, batches)])[order.argsort()]

    def encode(self, texts: Iterable[str]) -> Vectors:
        """One unit vector a text."""
        stream = iter(texts)
        return np.vstack([*map(self._sorted, iter(lambda: list(itertools.islice(stream, _SORTED_TOGETHER)), []))])


def gains(cosines: Vectors, allowed: NDArray[np.bool_], matched: Iterable[int]) -> dict[int, float]:
    """What meaning adds to the rows that words matched, and to the nearest others."""
    every = _WEIGHT * (cosines - cosines.mean()) / max(1e-6, 1 - cosines.mean()) * allowed
    return {row: float(every[row]) for row in {*matched, *np.argsort(-every)[:_NEAREST].tolist()} if every[row] > 0}
