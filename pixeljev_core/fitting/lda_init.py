"""Starts an adapter on Fisher's linear discriminants: the directions that part the answers.

What sets one class of image apart is faint beside what all share. From a random start, three
epochs are not enough to find it. The adapter's second matrix is zero, so the model is unchanged.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

_READ_VALUES = ("v_proj.lora_A.default", "in_proj_qkv.lora_A.default")
_LEAST_CASES = 4
_TOKENS_SAMPLED = 12_000
_WITHIN, _RIDGE, _GAIN = 10, 0.01, 6


@contextmanager
def lda_init(adapted: Any, answers: Sequence[str]) -> Iterator[None]:
    """Run the model inside this on one case for each of `answers`, in order."""
    statistics = {
        m: _InputStatistics() for name, m in adapted.named_modules() if name.endswith(_READ_VALUES)
    }
    hooks = [first.register_forward_pre_hook(inputs) for first, inputs in statistics.items()]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()
    groups = groups_in(answers)
    for first, inputs in statistics.items():
        found = inputs.directions(groups)[: first.out_features]
        first.weight.data[: len(found)] = _GAIN * found


def groups_in(answers: Sequence[str]) -> list[list[int]]:
    """The places of each answer that is common enough to learn a direction from."""
    groups = defaultdict(list)
    for index, answer in enumerate(answers):
        groups[answer].append(index)
    return [group for group in groups.values() if len(group) >= _LEAST_CASES]


class _InputStatistics:
    """Keeps the mean of each case's inputs to a layer, and the second moment of single tokens."""

    def __init__(self) -> None:
        self._means: list[Tensor] = []
        self._squares, self._tokens = torch.zeros(()), 0

    def __call__(self, _: Any, inputs: tuple[Tensor, ...]) -> None:
        self._means.append(inputs[0].mean(1).cpu())
        if self._tokens < _TOKENS_SAMPLED:
            rows = inputs[0].flatten(0, 1)
            self._squares = self._squares + (rows.T @ rows).cpu()
            self._tokens += len(rows)

    def directions(self, groups: list[list[int]]) -> Tensor:
        """Fisher's discriminants, best first, each scaled to give single tokens unit size."""
        means, moment = torch.cat(self._means).double(), self._squares.double() / self._tokens
        centres = torch.stack([means[group].mean(0) for group in groups])
        rests = torch.cat([means[group] - means[group].mean(0) for group in groups])
        noise = moment + _WITHIN * rests.T @ rests / len(rests)
        noise.diagonal().add_(_RIDGE * noise.diagonal().median())
        centres -= centres.mean(0)
        whitened = torch.linalg.solve(noise, centres.T)
        best = torch.linalg.eigh(centres @ whitened).eigenvectors[:, 1:].flip(1)
        found: Tensor = (whitened @ best).T
        return found / ((found @ moment) * found).sum(1, keepdim=True).sqrt().clamp(min=1e-12)
