"""Linear layers in 8-bit integers, which an x86 CPU multiplies twice as fast as float32 or more.

Inputs and weights are first turned by the same Hadamard matrix. That leaves their product as it
was, and spreads the few huge channels that would otherwise use up all 256 levels.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import GELUTanh

from pixeljev_core.runtime import memory
from pixeljev_core.runtime.kernels import InPlaceGelu, swap_layers

_BLOCK = 32
_TURN = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5) / _BLOCK**0.5
_ZERO = 128
_ROUNDED_ZERO = torch.tensor(_ZERO + 0.5)


def quantise(model: nn.Module, parts: Iterable[nn.Module], passes_gradients: bool = False) -> None:
    """Put the linear layers of these parts in integers, and the rest of the model in float32."""

    def in_integers(layer: nn.Module) -> nn.Module:
        if type(layer) is nn.Linear and not any(side % _BLOCK for side in layer.weight.shape):
            replacement = Int8Linear(layer, passes_gradients)
            memory.discard(layer.weight)
            return replacement
        # The two forms of GELU differ by far less than a level, and this one is three times faster.
        return InPlaceGelu("none") if type(layer) is GELUTanh else layer

    for part in parts:
        swap_layers(part, in_integers)
    memory.trim()
    for weight in model.parameters():
        if weight.dtype != torch.float32:
            stored, weight.data = weight.data, weight.data.float()
            memory.discard(stored)


def _turned(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, _BLOCK) @ _TURN).view(-1, rows.shape[-1])


def _step(rows: Tensor) -> Tensor:
    """For each row, the distance between levels at which 127 of them reach its largest value."""
    return torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_(min=1e-20) / 127


class Product:
    """Multiplies by fixed weights. Each row has its own step, so rows cannot affect each other."""

    def __init__(self, weight: Tensor) -> None:
        weight = _turned(weight.float())
        # AVX2 adds neighbouring products in 16 bits, so a pair must fit where one weight does.
        steps = torch.maximum(_step(weight), _step(weight[:, ::2] + weight[:, 1::2]))
        levels = weight.div_(steps).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self._steps = steps[:, 0]
        # Inputs are unsigned. oneDNN would work this correction out again on every call.
        self._offsets = -_ZERO * levels.sum(1) * self._steps
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, inputs: Tensor, bias: Tensor | None = None) -> Tensor:
        rows = _turned(inputs)
        steps = _step(rows)
        levels = torch.addcdiv(_ROUNDED_ZERO, rows, steps, out=rows).to(torch.uint8)
        weights = self._packed, self._steps, self._zeros, self._offsets
        sums: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        sums = sums.mul_(steps) if bias is None else torch.addcmul(bias, sums, steps, out=sums)
        return sums.view(*inputs.shape[:-1], -1)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, passes_gradients: bool = False) -> None:
        super().__init__()
        self.bias, self.product = linear.bias, Product(linear.weight)
        self.transposed = Product(linear.weight.T) if passes_gradients else None

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.requires_grad:
            outputs: Tensor = _Through.apply(inputs, self)  # type: ignore[no-untyped-call]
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
