"""Linear layers in 8-bit integers, which an x86 CPU multiplies about twice as fast as floats.

Inputs and weights are first turned by the same Hadamard matrix. That leaves their product as it
was, and spreads the few huge channels that would otherwise use up all 256 levels.
"""

from functools import cache, reduce
from typing import Any

import torch
from torch import Tensor, nn

BLOCK = 32
_SIGNS = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5)
_TURNS = {dtype: _SIGNS.to(dtype) for dtype in (torch.float32, torch.bfloat16)}
_ZERO = 128


def _turned(rows: Tensor) -> Tensor:
    turned = rows.reshape(-1, BLOCK) @ _TURNS[rows.dtype]
    return turned.view(-1, rows.shape[-1])


def _step(rows: Tensor) -> Tensor:
    """For each row, the distance between levels at which 127 of them reach its largest value."""
    # Positive floats are in the order of their bits, and integers are faster to compare.
    bits = rows.abs().view(torch.int16 if rows.itemsize == 2 else torch.int32)
    return bits.amax(1, True).view(rows.dtype).clamp_(min=1e-20) / 127


@cache
def _pairs_saturate() -> bool:
    """Without VNNI instructions, neighbouring products are added in 16 bits."""
    inputs = torch.full((BLOCK, BLOCK), 255, dtype=torch.uint8)
    packed = torch.ops.onednn.qlinear_prepack((inputs // 2).to(torch.int8), None)
    weights = packed, torch.ones(BLOCK), torch.zeros(BLOCK, dtype=torch.long), None
    return bool((_multiply(inputs, weights, torch.float32) < 255 * 127 * BLOCK).any())


def _multiply(levels: Tensor, weights: tuple[Any, ...], dtype: torch.dtype) -> Tensor:
    sums: Tensor = torch.ops.onednn.qlinear_pointwise(
        levels, 1.0, 0, *weights, 1.0, 0, dtype, "none", [], ""
    )
    return sums


class Product:
    """Multiplies by fixed weights. Each row has its own step, so rows cannot affect each other."""

    def __init__(self, weight: Tensor) -> None:
        weight = _turned(weight.float() / BLOCK)
        steps = _step(weight)
        if _pairs_saturate():  # A pair of weights must then fit where one does.
            steps = torch.maximum(steps, _step(weight[:, ::2] + weight[:, 1::2]))
        levels = weight.div_(steps).round_()
        packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        # Inputs are unsigned. oneDNN would work this correction out again on every call.
        offsets = -_ZERO * levels.sum(1) * steps[:, 0]
        self._weights = packed, steps[:, 0], torch.zeros(len(weight), dtype=torch.long), offsets

    def __call__(self, inputs: Tensor, bias: Tensor | None = None) -> Tensor:
        rows = _turned(inputs)
        steps = _step(rows)
        # Added to 2**23, a float32 is rounded to a whole number, which is then its lowest byte.
        levels = rows.float().div_(steps).add_(2**23 + _ZERO).view(torch.int32).to(torch.uint8)
        sums = _multiply(levels, self._weights, inputs.dtype)
        sums = sums.mul_(steps) if bias is None else torch.addcmul(bias, sums, steps, out=sums)
        return sums.view(*inputs.shape[:-1], -1)


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, passes_gradients: bool = False) -> None:
        super().__init__()
        self.bias, self.product = bias, Product(weight)
        self.transposed = Product(weight.T) if passes_gradients else None

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.requires_grad:
            outputs: Tensor = _Through.apply(inputs, self)
            return outputs
        return self.product(inputs, self.bias)


class _Through(torch.autograd.Function):
    """Lets an adapter be trained around frozen layers, as if they did not round."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: Int8Linear) -> Tensor:
        context.layer = layer
        return layer.product(inputs, layer.bias)

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, None]:
        return context.layer.transposed(gradients), None
