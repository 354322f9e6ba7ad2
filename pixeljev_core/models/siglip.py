"""SigLIP: how well a picture and a phrase go together."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from pixeljev_core.io.images import Picture
from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.loading import load_model
from pixeljev_core.models.vectors import Vectors, unit_rows
from pixeljev_core.runtime.batching import in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.layers import pack, quantise

_SIDE, _TOKENS, _LONG_LIST = 224, 64, 8


class Siglip:
    def __init__(self, source: Checkpoint, hardware: Hardware) -> None:
        self.source, self._device, self._batch = source, hardware.device, hardware.batch_size
        self._model = load_model(AutoModel, source, hardware)
        if hardware.int8:
            towers = self._model.vision_model, self._model.text_model
            quantise(self._model, [tower.encoder for tower in towers], hardware.dtype)
        pack(self._model)
        self._tokenizer = AutoTokenizer.from_pretrained(
            source.folder, config=self._model.config, split_special_tokens=True
        )
        self.cache: Cache[Vectors] = Cache(48 * 2**20, lambda vector: vector.nbytes)

    def logits(self, pictures: Sequence[Picture], phrases: Sequence[str]) -> Vectors:
        """A row for each picture: the log-odds that each phrase is its caption."""
        # Kernels round by shape, so the size of a batch depends on the request and not the cache.
        size = max(self._batch, _LONG_LIST if len(phrases) >= 2 * _LONG_LIST else 1)
        texts = self.cache.get_many(
            phrases,
            lambda new: in_buckets(new, lambda _: 1, lambda few, _: self._texts(few, size), size),
            lambda text: (text, size),
        )
        scale, bias = self._model.logit_scale.float().exp().item(), self._model.logit_bias.item()
        logits: Vectors = (
            np.einsum("id,td->it", self.embed(pictures), np.stack(texts)) * scale + bias
        )
        return logits

    def embed(self, pictures: Sequence[Picture]) -> Vectors:
        rows = self.cache.get_many(
            pictures,
            lambda new: in_buckets(new, lambda _: 1, self._images, self._batch),
            lambda p: p.sha256,
        )
        return np.stack(rows)

    @torch.inference_mode()
    def _images(self, pictures: list[Picture], _: int) -> list[Vectors]:
        squares = [picture.as_square(_SIDE) for picture in pictures]
        pixels = (
            torch.from_numpy(np.stack(squares)).to(self._device).permute(0, 3, 1, 2) / 127.5 - 1
        )
        return unit_rows(self._model.vision_model(pixels.to(self._model.dtype)).pooler_output)

    @torch.inference_mode()
    def _texts(self, phrases: list[str], size: int) -> list[Vectors]:
        filled = phrases + phrases[:1] * (size - len(phrases))
        ids = self._tokenizer(
            filled, padding="max_length", max_length=_TOKENS, truncation=True, return_tensors="pt"
        ).input_ids
        return unit_rows(self._model.text_model(ids.to(self._device)).pooler_output)[: len(phrases)]
