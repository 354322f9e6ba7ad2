"""Embeds short phrases, so that a name and an instruction can be compared by meaning."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from transformers import AutoModel

from pixeljev_core.runtime.buckets import bucket, in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.hardware import Hardware, load_model
from pixeljev_core.runtime.hub import Checkpoint
from pixeljev_core.runtime.layers import pack

Vectors = NDArray[np.float32]

_BATCH_TOKENS = 64


class SentenceEncoder:
    def __init__(self, source: Checkpoint, hardware: Hardware) -> None:
        self.source, self._device = source, hardware.device
        self._model = load_model(AutoModel, source, hardware, tuned=False)
        pack(self._model)
        self._tokenizer = Tokenizer.from_file(str(source.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(256)
        self._tokenizer.encode_special_tokens = True
        self.cache: Cache[Vectors] = Cache(48 * 2**20, lambda vector: vector.nbytes)

    def embed(self, phrases: Sequence[str]) -> Vectors:
        """One unit vector for each phrase."""
        return np.stack(self.cache.get_many(phrases, self._embed))

    def knows(self, phrase: str) -> bool:
        """Whether the vocabulary has the phrase's words, or must spell them from many pieces."""
        words = self._tokenizer.encode(phrase, add_special_tokens=False).word_ids
        return len(words) <= 2 * len(set(words))

    def _embed(self, phrases: list[str]) -> list[Vectors]:
        rows = [self._tokenizer.encode(phrase).ids for phrase in phrases]
        return in_buckets(rows, lambda row: bucket(len(row), 8), self._run, _BATCH_TOKENS)

    @torch.inference_mode()
    def _run(self, rows: list[list[int]], width: int) -> list[Vectors]:
        # Kernels round by shape, so every batch is filled: a phrase then has one vector, always.
        filled = rows + rows[:1] * (_BATCH_TOKENS // width - len(rows))
        ids = torch.tensor([row + [-1] * (width - len(row)) for row in filled], device=self._device)
        real = ids >= 0
        # A ready-made mask keeps the kernel the same whether or not any row is padded.
        hidden = self._model(ids.clamp(min=0), attention_mask=real[:, None, None])[0]
        return unit_rows((hidden.float() * real[..., None]).sum(1))[: len(rows)]


def unit_rows(batch: torch.Tensor) -> list[Vectors]:
    """Copies, so that a cached row does not keep its whole batch alive."""
    return [row.copy() for row in torch.nn.functional.normalize(batch.float()).cpu().numpy()]
