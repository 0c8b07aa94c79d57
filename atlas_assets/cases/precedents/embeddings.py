"""Optional sentence embeddings: any mean-pooled ONNX encoder, from a folder or by its name on Hugging Face."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from atlas_assets.errors import AtlasError

Vectors = NDArray[np.float32]
_BATCH, _TOKENS = 32, 128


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

    def encode(self, texts: Iterable[str]) -> Vectors:
        """One unit vector a text."""
        stream = iter(texts)
        return np.vstack([*map(self._batch, iter(lambda: list(itertools.islice(stream, _BATCH)), []))])
