"""Linear layers in 8-bit integers, which an x86 CPU multiplies twice as fast as float32 or more.

Inputs and weights are first turned by the same Hadamard matrix. That leaves their product as it
was, and spreads the few huge channels that would otherwise use up all 256 levels.
"""

from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import GELUTanh

from pixeljev_core.runtime.kernels import InPlaceGelu, swap_layers

_BLOCK = 32
_TURN = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5) / _BLOCK**0.5
_ZERO = 128
_ROUNDED_ZERO = torch.tensor(_ZERO + 0.5)


def quantise(part: nn.Module, passes_gradients: bool = False) -> None:
    """Put the linear layers of a part of a model in integers."""

    def in_integers(layer: nn.Module) -> nn.Module:
        if (
            type(layer) is nn.Linear
            and layer.in_features % _BLOCK == layer.out_features % _BLOCK == 0
        ):
            return Int8Linear(layer, passes_gradients)
        # The two forms of GELU differ by far less than a level, and this one is three times faster.
        return InPlaceGelu("none") if type(layer) is GELUTanh else layer

    swap_layers(part, in_integers)


def _turned(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, _BLOCK) @ _TURN).view(-1, rows.shape[-1])


class Product:
    """Multiplies by fixed weights. Each row has its own scale, so rows cannot affect each other."""

    def __init__(self, weight: Tensor) -> None:
        weight = _turned(weight.float())
        # AVX2 adds neighbouring products in 16 bits, so a pair must fit where one weight does.
        pairs = weight.view(len(weight), -1, 2).sum(-1)
        self._scales = torch.cat([weight, pairs], 1).abs().amax(1).clamp(min=1e-20) / 127
        levels = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, inputs: Tensor, bias: Tensor | None = None) -> Tensor:
        rows = _turned(inputs)
        scales = torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_(min=1e-20) / 127
        levels = torch.addcdiv(_ROUNDED_ZERO, rows, scales, out=rows).to(torch.uint8)
        weights = self._packed, self._scales, self._zeros
        sums: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        sums = sums.mul_(scales) if bias is None else torch.addcmul(bias, sums, scales, out=sums)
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
