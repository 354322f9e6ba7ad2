import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pixeljev_core.runtime.kernels.attention import attention
from pixeljev_core.runtime.kernels.int8 import Int8Linear
from pixeljev_core.runtime.kernels.linear import PackedLinear, WeightsFirstLinear
from tests.conftest import x86_only

has_bfloat16 = pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx512_bf16"), reason="needs a CPU with bfloat16"
)


@pytest.mark.parametrize("shift", [0, 8, -8])
def test_our_bfloat16_attention_matches_torch(shift):
    """A shift puts every score past what an exponential can hold."""
    query, key, value = torch.randn(
        3, 2, 3, 700, 16, generator=torch.Generator().manual_seed(0)
    ).bfloat16()
    if shift:
        query[..., 1:], query[..., 0], key[..., 0] = 0, 8 * shift, 8
    module = torch.nn.Module()
    module.is_causal = False
    expected = torch.nn.functional.scaled_dot_product_attention(
        query.float(), key.float(), value.float()
    )
    ours = attention(module, query, key, value, None)[0]
    torch.testing.assert_close(ours.transpose(1, 2).float(), expected, atol=0.02, rtol=0.02)


@x86_only
@pytest.mark.parametrize("kind", [PackedLinear, WeightsFirstLinear])
@pytest.mark.parametrize("rows", [3, 300])
@torch.inference_mode()
def test_our_linear_layers_match_torch(kind, rows):
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(24, 40), torch.randn(rows, 2, 24).transpose(0, 1)
    torch.testing.assert_close(kind(linear.weight, linear.bias)(inputs), linear(inputs))


def error(ours, exact):
    return ((ours - exact).norm(dim=-1) / exact.norm(dim=-1)).max()


@x86_only
@pytest.mark.parametrize("dtype", [torch.float32, pytest.param(torch.bfloat16, marks=has_bfloat16)])
@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from([1e-3, 1, 1e4]))
@torch.no_grad()
def test_int8_bears_huge_channels_and_keeps_rows_apart(dtype, seed, rows, outlier):
    torch.manual_seed(seed)
    linear, inputs = torch.nn.Linear(256, 96, dtype=dtype), torch.randn(rows, 256, dtype=dtype)
    inputs[0, seed % 256] *= outlier
    ours = Int8Linear(linear.weight, linear.bias)
    assert error(ours(inputs), linear(inputs)) < 0.08
    assert torch.equal(ours(inputs)[-1:], ours(inputs[-1:]))
    assert torch.equal(ours(inputs * 0)[0], linear.bias)


@x86_only
@torch.no_grad()
def test_int8_sums_do_not_saturate():
    linear, inputs = torch.nn.Linear(64, 32, bias=False), torch.zeros(1, 64)
    linear.weight.zero_()[:, ::32] = inputs[:, ::32] = 1  # Turned, every value is the largest.
    assert error(Int8Linear(linear.weight, linear.bias)(inputs), linear(inputs)) < 0.01


@x86_only
def test_gradients_pass_through_int8():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(64, 96).requires_grad_(False), torch.randn(1, 5, 64)
    inputs.requires_grad_()
    ours, exact = (
        torch.autograd.grad(layer(inputs).square().sum(), inputs)[0]
        for layer in (Int8Linear(linear.weight, linear.bias, passes_gradients=True), linear)
    )
    assert error(ours, exact) < 0.03
