"""Attention as plain matrix products, which beat torch's fused bfloat16 kernel on a CPU."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "pixeljev"
_SCORES_AT_ONCE = 2**21  # as many as stay in the processor's cache


def attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Any,
    **options: Any,
) -> tuple[Tensor, None]:
    is_plain = attention_mask is None and not getattr(module, "is_causal", True)
    if not is_plain or query.dtype != torch.bfloat16 or query.shape[1] != key.shape[1]:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    batch, heads, length, width = query.shape
    scaling = options.get("scaling") or width**-0.5
    step = min(batch * heads, max(1, _SCORES_AT_ONCE // (length * key.shape[2])))
    scores = query.new_empty(step, length, key.shape[2])
    parts = (tensor.flatten(0, 1).contiguous().split(step) for tensor in (query, key, value))
    mixed = torch.cat([_mix(q, k, v, scaling, scores) for q, k, v in zip(*parts, strict=True)])
    return mixed.view(batch, heads, length, width).transpose(1, 2).contiguous(), None


def _mix(query: Tensor, key: Tensor, value: Tensor, scaling: float, room: Tensor) -> Tensor:
    """bfloat16 has the range to skip softmax's search for each row's peak, nearly always."""
    weights = room[: len(query)].baddbmm_(query, key.mT, beta=0, alpha=scaling / math.log(2))
    totals = weights.exp2_().sum(-1, keepdim=True)
    if totals.min() > 1e-30 and totals.max() < 1e30:
        return (weights @ value).div_(totals)
    return (query @ key.mT * scaling).softmax(-1) @ value


AttentionInterface.register(ATTENTION, attention)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
