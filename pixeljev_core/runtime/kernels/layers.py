"""Swaps the layers of any transformers model for forms that are faster on an x86 CPU."""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import GELUTanh

from pixeljev_core.runtime.device import is_x86
from pixeljev_core.runtime.kernels import int8, memory
from pixeljev_core.runtime.kernels.linear import packed

Form = Callable[[Tensor, Tensor | None], nn.Module]
"""Makes a linear layer of a weight and a bias."""

_SAME_INPUT = (
    ("q_proj", "k_proj", "v_proj"),
    ("gate_proj", "up_proj"),
    ("in_proj_qkv", "in_proj_z", "in_proj_b", "in_proj_a"),
)


def quantise(
    model: nn.Module, parts: Iterable[nn.Module], dtype: torch.dtype, passes_gradients: bool = False
) -> None:
    """Put the linear layers of these parts in integers, and the rest of the model in `dtype`."""
    for part in parts:
        _reform(part, partial(int8.Int8Linear, passes_gradients=passes_gradients), int8.BLOCK)
    memory.trim()
    cast(model, dtype)


def cast(model: nn.Module, dtype: torch.dtype) -> None:
    """Convert the weights one at a time, so that memory never holds two whole copies."""
    for weight in model.parameters():
        if weight.dtype != dtype:
            stored, weight.data = weight.data, weight.data.to(dtype)
            memory.discard(stored)


def pack(model: Any) -> None:
    """Give the linear layers of a model's stacks their fastest form in floating point."""
    weight = next(model.parameters())
    if not is_x86(weight.device):
        return
    if (head := getattr(model, "lm_head", None)) and not model.config.tie_word_embeddings:
        [model.lm_head] = _fused([head], packed)
    for stack in [stack for stack in model.modules() if isinstance(stack, nn.ModuleList)]:
        _reform(stack, packed)
        # A vision tower's patches arrive transposed, and every sum would keep them so.
        stack[0].register_forward_pre_hook(_contiguous)
    memory.trim()


def _reform(part: nn.Module, form: Form, block: int = 1) -> None:
    for child in part.children():
        _reform(child, form, block)
    linears = {
        name: child
        for name, child in part.named_children()
        if type(child) is nn.Linear and child.in_features % block == 0
    }
    while linears:
        alone = [next(iter(linears))]
        names = next((names for names in _SAME_INPUT if linears.keys() >= {*names}), alone)
        layers = _fused([linears.pop(name) for name in names], form)
        for name, layer in zip(names, layers, strict=True):
            setattr(part, name, layer)
    for name, child in list(part.named_children()):
        if type(child) is GELUTanh:
            setattr(part, name, InPlaceGelu(is_exact=block == 1))


def _fused(linears: list[nn.Linear], form: Form) -> list[nn.Module]:
    """Stand-ins for layers that read the same input, with one product between them."""
    weight = torch.cat([linear.weight for linear in linears]).detach()
    biases: list[Tensor] = [linear.bias for linear in linears if linear.bias is not None]
    whole = form(weight, nn.Parameter(torch.cat(biases), False) if biases else None)
    for linear in linears:
        memory.discard(linear.weight)
    if len(linears) == 1:
        return [whole]
    waiting, widths = threading.local(), [linear.out_features for linear in linears]
    return [_Share(whole, widths, waiting), *(_Share(None, widths, waiting) for _ in widths[1:])]


class _Share(nn.Module):
    """The first of a group works for all, and each takes the next part. Their order is fixed."""

    def __init__(self, whole: nn.Module | None, widths: list[int], waiting: Any) -> None:
        super().__init__()
        self.whole, self._widths, self._waiting = whole, widths, waiting

    def forward(self, inputs: Tensor) -> Tensor:
        if self.whole:
            self._waiting.parts = list(self.whole(inputs).split(self._widths, -1))
        part: Tensor = self._waiting.parts.pop(0)
        return part


class InPlaceGelu(nn.Module):
    """A new tensor of this size would cost more in page faults than in arithmetic."""

    def __init__(self, is_exact: bool) -> None:
        super().__init__()
        self.is_exact = is_exact

    def forward(self, inputs: Tensor) -> Tensor:
        # GELU's two forms differ by less than 8 bits can show, and the plain one is much faster.
        form = "tanh" if self.is_exact and inputs.dtype == torch.float32 else "none"
        outputs: Tensor = torch.ops.aten.gelu_(inputs, approximate=form)
        return outputs


def _contiguous(_: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return (inputs[0].contiguous(), *inputs[1:]) if inputs else inputs
