"""What every training run shares: its config, its output folder, its batches and its loop."""

import argparse
import random
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.utils.data import DataLoader

TRAINING = Path(__file__).parent

Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Run:
    config: dict[str, Any]
    out: Path
    seed: int
    given: argparse.Namespace

    def save(self, name: str, tensors: Mapping[str, Tensor]) -> None:
        halves = {key: value.detach().half().cpu().contiguous() for key, value in tensors.items()}
        save_file(halves, self.out / f"{name}.safetensors")

    def batches(self, draw: Callable[[random.Random], Batch]) -> Iterator[Batch]:
        """One for each step, which seeds it, so that the number of workers changes nothing."""
        steps: Any = range(self.config["steps"])

        def drawn(step: Any) -> Batch:
            return draw(random.Random(f"{self.seed} {step}"))

        return iter(DataLoader(steps, None, collate_fn=drawn, num_workers=self.given.workers))

    @property
    def dtype(self) -> torch.dtype:
        has_bfloat16 = self.given.device != "cpu" or torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if has_bfloat16 else torch.float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(
            self.given.device, enabled=self.dtype != torch.float32, dtype=torch.bfloat16
        )


def start(section: str, parser: argparse.ArgumentParser) -> Run:
    parser.add_argument("--out", type=Path, required=True, help="where the weights are written")
    parser.add_argument("--config", type=Path, default=TRAINING / "config.toml")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--workers", type=int, default=0, help="processes that draw batches")
    given = parser.parse_args()
    config = tomllib.loads(given.config.read_text())
    given.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(config["seed"])
    torch.set_flush_denormal(True)
    return Run(config[section], given.out, config["seed"], given)


def optimise(
    net: torch.nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, pauses: int = 1
) -> Iterator[int]:
    """Minimise `loss`, which draws its own batch. The last pause comes after the last step."""
    learnt = [parameter for parameter in net.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learnt, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.06, anneal_strategy="linear"
    )
    for pause in range(pauses):
        net.train()
        for _ in range(steps * pause // pauses, steps * (pause + 1) // pauses):
            optimiser.zero_grad()
            loss().backward()
            torch.nn.utils.clip_grad_norm_(learnt, 1.0)
            optimiser.step()
            schedule.step()
        net.eval()
        yield steps * (pause + 1) // pauses


def surprise(logits: Tensor, is_right: Tensor) -> Tensor:
    """The mean loss where any of several is right. `is_right` ends with none, which scores 0."""
    logits = torch.nn.functional.pad(logits, (0, 1))
    return (logits.logsumexp(1) - logits.masked_fill(~is_right, -1e4).logsumexp(1)).mean()
