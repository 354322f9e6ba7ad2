"""A Llama decoder's layers, run in as few steps as possible.

On a prompt this short, transformers' own bookkeeping takes a third of the time. Here several
questions also lie end to end, unpadded, and meet the image's state only in attention.
"""

from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor

from pixeljev_core.runtime.cancellation import raise_if_cancelled

State = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values, by head."""

_QUERIES_AT_ONCE = 256


class Llama:
    def __init__(self, decoder: Any) -> None:
        self._decoder, config = decoder, decoder.config
        self._heads, self._width = config.num_key_value_heads, config.head_dim
        self._group = config.num_attention_heads // self._heads
        future = torch.full([_QUERIES_AT_ONCE] * 2, -torch.inf, dtype=decoder.dtype).triu(1)
        self._future = future.repeat_interleave(self._group, 0).to(decoder.device)

    def start(self, hidden: Tensor) -> State:
        """The state after these embeddings."""
        turn, state = self._turn(hidden, torch.arange(len(hidden))), []
        for layer in self._decoder.layers:
            query, key, value = self._project(layer, hidden, turn)
            state.append((key.contiguous(), value.contiguous()))
            if len(state) < len(self._decoder.layers):  # Nothing reads the last layer's output.
                hidden = self._finish(layer, hidden, self._attend(query, *state[-1]))
        return state

    def resume(self, state: State | None, rows: list[list[int]]) -> Tensor:
        """The final hidden state of each row, as if it alone had followed."""
        start = state[0][0].shape[1] if state else 0
        spans = list(pairwise(accumulate(map(len, rows), initial=0)))
        ids = torch.tensor([id for row in rows for id in row], device=self._decoder.device)
        hidden = self._decoder.embed_tokens(ids)
        turn = self._turn(hidden, start + torch.cat([torch.arange(len(row)) for row in rows]))
        for depth, layer in enumerate(self._decoder.layers):
            query, key, value = self._project(layer, hidden, turn)
            past_key, past_value = state[depth] if state else (key[:, :0], value[:, :0])
            is_last = depth == len(self._decoder.layers) - 1  # and read only at each row's end
            mixed = [
                self._attend(
                    query[:, end - 1 if is_last else first : end],
                    torch.cat([past_key, key[:, first:end]], 1),
                    torch.cat([past_value, value[:, first:end]], 1),
                )
                for first, end in spans
            ]
            hidden = hidden[[end - 1 for _, end in spans]] if is_last else hidden
            hidden = self._finish(layer, hidden, torch.cat(mixed, 1))
        return _normed(self._decoder.norm, hidden)

    def _turn(self, hidden: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        angles = self._decoder.rotary_emb(hidden, positions[None].to(hidden.device))
        cos, sin = (part.view(len(hidden), 1, 2, -1) for part in angles)
        return cos, sin * sin.new_tensor([[-1], [1]])

    def _project(self, layer: Any, hidden: Tensor, turn: tuple[Tensor, Tensor]) -> list[Tensor]:
        """Queries, keys and values by head. The queries that share a head lie side by side."""
        raise_if_cancelled()
        attention, inputs = layer.self_attn, _normed(layer.input_layernorm, hidden)
        parts = [attention.q_proj(inputs), attention.k_proj(inputs), attention.v_proj(inputs)]
        for index in (0, 1):
            halves = parts[index].view(len(hidden), -1, 2, self._width // 2)
            parts[index] = halves.flip(2).mul_(turn[1]).addcmul_(halves, turn[0])
        return [part.view(len(hidden), self._heads, -1).transpose(0, 1) for part in parts]

    def _attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """The queries belong to the last of the keys' tokens."""
        seen, mixed = key.shape[1] - query.shape[1], []
        for block in query.split(_QUERIES_AT_ONCE, 1):
            count = block.shape[1]
            seen += count
            scores = torch.bmm(block.reshape(self._heads, -1, self._width), key[:, :seen].mT)
            scores.mul_(self._width**-0.5)[..., -count:] += self._future[: scores.shape[1], :count]
            mixed.append(torch.bmm(scores.softmax(-1), value[:, :seen]).view_as(block))
        return mixed[0] if len(mixed) == 1 else torch.cat(mixed, 1)

    def _finish(self, layer: Any, hidden: Tensor, mixed: Tensor) -> Tensor:
        hidden = layer.self_attn.o_proj(mixed.transpose(0, 1).flatten(1)).add_(hidden)
        mlp, inputs = layer.mlp, _normed(layer.post_attention_layernorm, hidden)
        gated = mlp.act_fn(mlp.gate_proj(inputs)).mul_(mlp.up_proj(inputs))
        outputs: Tensor = mlp.down_proj(gated).add_(hidden)
        return outputs


def _normed(norm: Any, hidden: Tensor) -> Tensor:
    return torch.rms_norm(hidden, hidden.shape[-1:], norm.weight, norm.variance_epsilon)
