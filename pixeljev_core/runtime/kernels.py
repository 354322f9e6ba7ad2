"""Faster CPU forms of attention and of linear layers, which fit any transformers model."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.activations import GELUTanh
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "pixeljev"
_FEW_ROWS = 256
_SCORES_AT_ONCE = 2**21  # as many attention scores as stay in the processor's cache


def attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Any,
    **options: Any,
) -> tuple[Tensor, None]:
    """Unmasked attention as plain matrix products, which beat torch's fused bf16 CPU kernel."""
    is_plain = attention_mask is None and not getattr(module, "is_causal", True)
    if not is_plain or query.dtype != torch.bfloat16 or query.shape[1] != key.shape[1]:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    batch, heads, length, width = query.shape
    query = query * (options.get("scaling") or width**-0.5)
    step = max(1, _SCORES_AT_ONCE // (length * key.shape[2]))
    parts = (tensor.flatten(0, 1).contiguous().split(step) for tensor in (query, key, value))
    mixed = torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(*parts, strict=True)])
    return mixed.view(batch, heads, length, width).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION, attention)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)


class PackedLinear(nn.Module):
    """For bfloat16: the weights are laid out for oneDNN once, and not on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 128)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self.packed, self.bias, "none", [], ""
        )
        return outputs


class WeightsFirstLinear(nn.Module):
    """For float32: MKL copies its right operand, so with few rows those go on the right."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        if len(rows) > _FEW_ROWS:
            return nn.functional.linear(inputs, self.weight, self.bias)
        outputs = (self.weight @ rows.T).T.contiguous()
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)


class InPlaceGelu(nn.Module):
    """A new tensor of this size would cost more in page faults than in arithmetic."""

    def __init__(self, approximate: str) -> None:
        super().__init__()
        self.approximate = approximate

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.aten.gelu_(inputs, approximate=self.approximate)
        return outputs


def swap_layers(part: nn.Module, better: Callable[[nn.Module], nn.Module]) -> None:
    for name, child in list(part.named_children()):
        swap_layers(child, better)
        setattr(part, name, better(child))


def pack(model: nn.Module) -> None:
    """Swap in the faster layers throughout a model's stacks, if it runs on an x86 CPU."""
    weight = next(model.parameters())
    if not is_x86(weight.device):
        return
    linear = PackedLinear if weight.dtype == torch.bfloat16 else WeightsFirstLinear

    def faster(layer: nn.Module) -> nn.Module:
        if type(layer) is nn.Linear:
            return linear(layer)
        return InPlaceGelu("tanh") if type(layer) is GELUTanh else layer

    for stack in [stack for stack in model.modules() if isinstance(stack, nn.ModuleList)]:
        swap_layers(stack, faster)
        # A vision tower's patches arrive transposed, and every sum would keep them so.
        stack[0].register_forward_pre_hook(_contiguous)


def _contiguous(_: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return (inputs[0].contiguous(), *inputs[1:]) if inputs else inputs


def is_x86(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.backends.mkl.is_available())
