"""The fastest forms of a linear layer in floating point, on an x86 CPU."""

import torch
from torch import Tensor, nn

_FEW_ROWS = 256


def packed(weight: Tensor, bias: Tensor | None) -> nn.Module:
    can_pack = weight.dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return PackedLinear(weight, bias) if can_pack else WeightsFirstLinear(weight, bias)


class PackedLinear(nn.Module):
    """For bfloat16: the weights are laid out for oneDNN once, and not on every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed, self.bias = torch.ops.mkldnn._reorder_linear_weight(weight, 128), bias

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self.packed, self.bias, "none", [], ""
        )
        return outputs


class WeightsFirstLinear(nn.Module):
    """For float32: MKL copies its right operand, so with few rows those go on the right."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        if len(rows) > _FEW_ROWS:
            return nn.functional.linear(inputs, self.weight, self.bias)
        outputs = (self.weight @ rows.T).T.contiguous()
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)
