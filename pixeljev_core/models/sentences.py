"""Embeds short phrases, so that a name and an instruction can be compared by meaning."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.loading import load_model
from pixeljev_core.models.packaged import Weights
from pixeljev_core.models.vectors import Vectors, unit_rows
from pixeljev_core.runtime.batching import bucket, in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.layers import cast, pack

_BATCH_TOKENS = 64


class SentenceEncoder:
    def __init__(
        self, source: Checkpoint, hardware: Hardware, adapter: Weights | None = None
    ) -> None:
        self.source, self._device, self.adapter = source, hardware.device, adapter
        self._model = load_model(AutoModel, source, Hardware(self._device, torch.float32), False)
        self._model.pooler = None
        if adapter:
            _merge(self._model, adapter)
        # Few of a large vocabulary's rows are ever read, so it stays on disk as it was stored.
        self._words = self._model.get_input_embeddings()
        self._model.set_input_embeddings(None)
        cast(self._model, hardware.dtype)
        pack(self._model)
        self._tokenizer = _tokenizer(source.folder)
        self.cache: Cache[Vectors] = Cache(48 * 2**20, lambda vector: vector.nbytes)

    def embed(self, phrases: Sequence[str]) -> Vectors:
        """One unit vector for each phrase."""
        return np.stack(self.cache.get_many(phrases, self._embed))

    def knows(self, phrase: str) -> bool:
        """Whether the vocabulary has the phrase's words, or must spell them from many pieces."""
        words = self._tokenizer.encode(phrase, add_special_tokens=False).word_ids
        return len(words) <= 2 * len(set(words))

    def has_word(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    @torch.inference_mode()
    def token_states(self, text: str) -> tuple[list[tuple[int, int]], Vectors]:
        """Where each token lies in the text, and its state."""
        encoding = self._tokenizer.encode(text)
        words = self._words(torch.tensor([encoding.ids], device=self._device))
        hidden = self._model(inputs_embeds=words.to(self._model.dtype))[0]
        return encoding.offsets, hidden[0].float().cpu().numpy()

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


@cache
def _tokenizer(folder: Path) -> Tokenizer:
    """Shared by the encoders on one checkpoint, as a large vocabulary takes much memory."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    tokenizer.encode_special_tokens = True
    return tokenizer


def _merge(model: Any, adapter: Weights) -> None:
    """Add a LoRA to the weights. Layers above its last were not there in training."""
    names = [key.removesuffix(".lora_A") for key in adapter.tensors if key.endswith(".lora_A")]
    for name in names:
        up, down = (torch.from_numpy(adapter.tensors[f"{name}.lora_{part}"]) for part in "BA")
        weight = model.get_submodule(name).weight
        weight.data = weight.data + (up @ down).to(weight.device)
    model.encoder.layer = model.encoder.layer[: 1 + max(int(name.split(".")[2]) for name in names)]
