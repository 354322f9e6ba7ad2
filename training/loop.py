"""The optimisation loop that both small networks use."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file


def train(
    net: torch.nn.Module,
    loss: Callable[[], torch.Tensor],
    steps: int,
    out: Path,
    rate: float = 3e-3,
) -> None:
    """Minimise `loss`, which draws its own batch, and save the weights in half precision."""
    out.parent.mkdir(parents=True, exist_ok=True)
    torch.set_flush_denormal(True)
    net.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.08)
    recent = 0.0
    for step in range(1, steps + 1):
        value = loss()
        optimiser.zero_grad()
        value.backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        recent += value.item() / 100
        if step % 100 == 0:
            print(f"step {step} of {steps}: loss {recent:.3f}", flush=True)
            recent = 0.0
            save_file({k: v.half().contiguous() for k, v in net.state_dict().items()}, out)
