"""The ways from prompts about one image to the logits of their next token."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from pixeljev_core.io.images import Picture
from pixeljev_core.models.vlm.backbone import Backbone, Head
from pixeljev_core.models.vlm.llama import Llama
from pixeljev_core.runtime.batching import bucket, in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.kernels.cuda_graphs import Graphed

_CACHE_BYTES = 96 * 2**20


@dataclass(frozen=True)
class Prefix:
    """The model's state after the image, from which any question about it continues."""

    state: Any
    next_position: int
    nbytes: int = 0


class SharedPrefix:
    """Where arithmetic is the cost: the image passes the decoder once, for every question."""

    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone
        self.cache: Cache[Prefix] = Cache(_CACHE_BYTES, lambda prefix: prefix.nbytes)

    def __call__(self, picture: Picture | None, prompts: list[str]) -> list[Tensor]:
        prefix = Prefix(None, 0)
        if picture:
            prefix = self.cache.get(picture.sha256, lambda: self.prefill(picture))
        tails = [self._backbone.tail(prompt, bool(picture)) for prompt in prompts]
        return in_buckets(tails, self.size_of, partial(self.resume, prefix), budget=1024)

    @staticmethod
    def size_of(row: list[int]) -> int:
        return -(-len(row) // 4) * 4

    def prefill(self, picture: Picture) -> Prefix:
        head, decoder = self._backbone.head(picture), self._backbone.model.get_decoder()
        output = decoder(inputs_embeds=head.embeddings, position_ids=head.positions, use_cache=True)
        return Prefix(output.cache, int(head.positions.max()) + 1, _bytes_of(output.cache))

    def resume(self, prefix: Prefix, rows: list[list[int]], width: int) -> Tensor:
        model, device = self._backbone.model, self._backbone.device
        state = copy.deepcopy(prefix.state)  # Recurrent layers overwrite theirs.
        if state is not None and len(rows) > 1:
            state.reorder_cache(torch.zeros(len(rows), dtype=torch.long, device=device))
        ids, ends = _padded(rows, width, device)
        positions = torch.arange(width, device=device).expand_as(ids) + prefix.next_position
        output = model.get_decoder()(
            input_ids=ids, position_ids=positions, cache=state, use_cache=state is not None
        )
        return _logits_at(model, output.last_hidden_state, ends)


class LlamaPrefix(SharedPrefix):
    """The same for the decoder whose steps are spelt out in `llama.py`."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone)
        self._llama = Llama(backbone.model.get_decoder())

    @staticmethod
    def size_of(row: list[int]) -> int:
        return bucket(len(row), 128)

    def prefill(self, picture: Picture) -> Prefix:
        [embeddings] = self._backbone.head(picture).embeddings
        state = self._llama.start(embeddings)
        return Prefix(state, len(embeddings), sum(part.nbytes for pair in state for part in pair))

    def resume(self, prefix: Prefix, rows: list[list[int]], width: int) -> Tensor:
        logits: Tensor = self._backbone.model.lm_head(self._llama.resume(prefix.state, rows))
        return logits


class OnePass:
    """Where launches are the cost: each prompt passes whole, in a shape that has its own graph."""

    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone
        self.cache: Cache[Head] = Cache(_CACHE_BYTES, lambda head: head.embeddings.nbytes)
        self.run = Graphed(self._run)

    def __call__(self, picture: Picture | None, prompts: list[str]) -> list[Tensor]:
        backbone = self._backbone
        head = self.cache.get(picture.sha256, lambda: backbone.head(picture)) if picture else None
        start = head.embeddings.shape[1] if head else 0

        def run(rows: list[list[int]], length: int) -> Tensor:
            filled = rows + rows[:1] * (bucket(len(rows), 1) - len(rows))
            ids, ends = _padded(filled, length - start, backbone.device)
            return self.run(*backbone.joined(head, ids), start + ends)[: len(rows)]

        tails = [backbone.tail(prompt, bool(picture)) for prompt in prompts]
        return in_buckets(tails, lambda row: bucket(start + len(row), 64), run, budget=6144)

    def _run(self, embeddings: Tensor, positions: Tensor, ends: Tensor) -> Tensor:
        model, length = self._backbone.model, embeddings.shape[1]
        # Left to itself, transformers reads values to choose a mask, which a graph cannot.
        mask = embeddings.new_ones(1, 1, length, length, dtype=torch.bool).tril()
        output = model.get_decoder()(
            inputs_embeds=embeddings, position_ids=positions, attention_mask=mask, use_cache=False
        )
        return _logits_at(model, output.last_hidden_state, ends)


class Plain:
    """For a backbone of which nothing is known: its own forward pass, a prompt at a time."""

    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone

    def __call__(self, picture: Picture | None, prompts: list[str]) -> list[Tensor]:
        model, logits = self._backbone.model, []
        for prompt in prompts:
            inputs = self._backbone.inputs(picture, prompt).to(model.device, model.dtype)
            logits.append(model(**inputs, logits_to_keep=1, use_cache=False).logits[0, -1])
        return logits


def _padded(rows: list[list[int]], width: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The rows and where each ends. Recurrent layers would take padding on the left for text."""
    ids = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=device)
    return ids, torch.tensor([len(row) - 1 for row in rows], device=device)


def _logits_at(model: Any, hidden: Tensor, ends: Tensor) -> Tensor:
    last = hidden.take_along_dim(ends[:, None, None], 1)[:, 0]
    logits: Tensor = model.get_output_embeddings()(last)
    return logits


def _bytes_of(state: Any) -> int:
    fields = [value for layer in state.layers for value in vars(layer).values()]
    fields += [value for field in fields if isinstance(field, dict) for value in field.values()]
    return sum(field.nbytes for field in fields if isinstance(field, Tensor))
