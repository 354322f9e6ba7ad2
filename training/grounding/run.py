"""What every training run here shares: its config, its output folder and its LoRA."""

import argparse
import random
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import save_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from transformers import AutoModel

from pixeljev_core.models.registry import ModelRegistry

TRAINING = Path(__file__).parents[1]


@dataclass(frozen=True)
class Run:
    config: dict[str, Any]
    out: Path
    rng: random.Random
    given: argparse.Namespace

    def save(self, name: str, tensors: Mapping[str, Tensor]) -> None:
        halves = {key: value.detach().half().contiguous() for key, value in tensors.items()}
        save_file(halves, self.out / f"{name}.safetensors")


def start(section: str, parser: argparse.ArgumentParser) -> Run:
    parser.add_argument("--out", type=Path, required=True, help="where the weights are written")
    parser.add_argument("--config", type=Path, default=Path(__file__).with_name("config.toml"))
    given = parser.parse_args()
    config = tomllib.loads(given.config.read_text())
    given.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(config["seed"])
    torch.set_flush_denormal(True)
    return Run(config[section], given.out, random.Random(config["seed"]), given)


class AdaptedEncoder(torch.nn.Module):
    """One of the pinned sentence encoders, with a trainable LoRA on each linear layer."""

    def __init__(self, role: str, rank: int, layers: int | None = None) -> None:
        super().__init__()
        folder = ModelRegistry(device="cpu").locate(role).folder
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(64)
        # Drawing dropout's masks would take a CPU as long as the products do.
        self.model = AutoModel.from_pretrained(
            folder, add_pooling_layer=False, hidden_dropout_prob=0, attention_probs_dropout_prob=0
        )
        self.model.encoder.layer = self.model.encoder.layer[:layers]
        targets = ["query", "key", "value", "dense"]
        config = LoraConfig(r=rank, lora_alpha=rank, target_modules=targets)
        inject_adapter_in_model(config, self.model)

    def forward(self, encodings: Sequence[Encoding]) -> tuple[Tensor, Tensor]:
        """Each token's state, and which tokens are real."""
        width = -(-max(map(len, encodings)) // 4) * 4
        ids = torch.tensor([each.ids + [-1] * (width - len(each)) for each in encodings])
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            states = self.model(ids.clamp(min=0), attention_mask=ids >= 0)[0]
        return states.float(), ids >= 0

    def adapter(self) -> dict[str, Tensor]:
        named = self.model.named_parameters()
        return {key.replace(".default.weight", ""): v for key, v in named if v.requires_grad}


def optimise(
    net: torch.nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, every: int
) -> Iterator[int]:
    """Minimise `loss`, which draws its own batch. Pauses `every` steps, and after the last."""
    learnt = [parameter for parameter in net.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learnt, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.06, anneal_strategy="linear"
    )
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        loss().backward()
        torch.nn.utils.clip_grad_norm_(learnt, 1.0)
        optimiser.step()
        schedule.step()
        if step % every == 0 or step == steps:
            yield step
