"""Faster CPU forms of attention and of linear layers, which fit any transformers model."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.activations import GELUTanh
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "pixeljev"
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
    """A linear layer whose weights are laid out for oneDNN once, not on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 128)
        self.bias = linear.bias
        self.then_gelu = False

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs,
            self.packed,
            self.bias,
            *(("gelu", [], "tanh") if self.then_gelu else ("none", [], "")),
        )
        return outputs


def pack(model: nn.Module) -> None:
    """Swap in packed layers throughout a model's stacks, if it runs on a CPU with oneDNN."""
    if next(model.parameters()).device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return
    stacks = [stack for stack in model.modules() if isinstance(stack, nn.ModuleList)]
    for parent in [parent for stack in stacks for parent in stack.modules() if parent._modules]:
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                setattr(parent, name, PackedLinear(child))
        # The vision towers' names for a layer and the activation that follows it.
        for layer, activation in (("fc1", "activation_fn"), ("linear_fc1", "act_fn")):
            first = getattr(parent, layer, None)
            if isinstance(first, PackedLinear) and isinstance(
                getattr(parent, activation, None), GELUTanh
            ):
                first.then_gelu = True
                setattr(parent, activation, nn.Identity())
