"""Embeds short phrases, so that a name and an instruction can be compared by meaning."""

from collections.abc import Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.loading import load_model
from pixeljev_core.models.vectors import Vectors, unit_rows
from pixeljev_core.runtime.batching import bucket, in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.layers import cast, pack

_BATCH_TOKENS = 64


class SentenceEncoder:
    def __init__(self, source: Checkpoint, hardware: Hardware) -> None:
        self.source, self._device = source, hardware.device
        self._model = load_model(AutoModel, source, Hardware(self._device, torch.float32), False)
        # Few of a large vocabulary's rows are ever read, so it stays on disk as it was stored.
        self._words = self._model.get_input_embeddings()
        self._model.set_input_embeddings(None)
        cast(self._model, hardware.dtype)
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
        words = self._words(ids.clamp(min=0)).to(self._model.dtype)
        # A ready-made mask keeps the kernel the same whether or not any row is padded.
        hidden = self._model(inputs_embeds=words, attention_mask=real[:, None, None])[0]
        return unit_rows((hidden.float() * real[..., None]).sum(1))[: len(rows)]
