"""Embeds short phrases, so that they can be compared by meaning."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import nn

from pixeljev_core.errors import PixelJevError
from pixeljev_core.models.bert import Bert, packed
from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.vectors import Vectors, unit_rows
from pixeljev_core.runtime.batching import bucket, in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.device import Hardware, is_x86
from pixeljev_core.runtime.kernels import linear, memory

_BATCH_TOKENS = 96


class SentenceEncoder:
    def __init__(self, source: Checkpoint, hardware: Hardware, bert: Bert | None = None) -> None:
        self.source, self._device = source, hardware.device
        self._bert = _placed(bert or load_bert(source), hardware)
        self._tokenizer = read_tokenizer(source.folder)
        self.cache: Cache[Vectors] = Cache(48 * 2**20, lambda vector: vector.nbytes)

    def embed(self, phrases: Sequence[str]) -> Vectors:
        """One unit vector for each phrase."""
        return np.stack(self.cache.get_many(phrases, self._embed))

    def embed_alone(self, phrase: str) -> Vectors:
        """Quicker for one phrase, as no batch is filled. It may round otherwise than `embed`."""
        ids = self._tokenizer.encode(phrase).ids
        return self.cache.get((phrase,), lambda: self._run([ids], len(ids))[0])

    def _embed(self, phrases: list[str]) -> list[Vectors]:
        rows = [self._tokenizer.encode(phrase).ids for phrase in phrases]
        return in_buckets(rows, lambda row: bucket(len(row), 4), self._run_filled, _BATCH_TOKENS)

    def _run_filled(self, rows: list[list[int]], width: int) -> list[Vectors]:
        """Kernels round by shape, so every batch is filled: a phrase has one vector, always."""
        return self._run(rows + rows[:1] * (_BATCH_TOKENS // width - len(rows)), width)[: len(rows)]

    @torch.inference_mode()
    def _run(self, rows: list[list[int]], width: int) -> list[Vectors]:
        batch = packed([[row] for row in rows], width).to(self._device)
        return unit_rows((self._bert(batch) * (batch[2] == 0)[..., None]).sum(1))


def load_bert(source: Checkpoint) -> Bert:
    try:
        return Bert(source.folder)
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise PixelJevError(f"could not load the model {source.name}: {error}") from error


def read_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    tokenizer.encode_special_tokens = True
    return tokenizer


def _placed(bert: Bert, hardware: Hardware) -> Bert:
    bert.to(hardware.device, hardware.dtype).eval()
    for layer in bert.layers if is_x86(hardware.device) else ():
        for name, part in list(layer.named_children()):
            if isinstance(part, nn.Linear):
                setattr(layer, name, linear.packed(part.weight, part.bias))
    memory.trim()
    return bert
