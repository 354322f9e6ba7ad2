"""Fits the ranker's networks to listings, once without each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pixeljev_core.models.packaged import Weights
from pixeljev_core.models.ranker import Ranker
from training.run import Run, optimise, surprise


@dataclass(frozen=True)
class Listing:
    """Rows to choose among. The right one may be none, whose score is 0."""

    features: NDArray[np.float16]
    offsets: NDArray[np.float64]
    is_right: NDArray[np.bool_]
    is_none_right: bool
    fold: int


class Perceptron(nn.Module):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.hidden, self.direct = nn.Linear(features, units), nn.Linear(features, 1)
        self.output = nn.Linear(units, 1, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        units = self.hidden(rows).relu()
        units = units * nn.functional.dropout(torch.ones_like(units[:, :1]), 0.2, self.training)
        return torch.squeeze(self.output(units) + self.direct(rows), -1)


def train(listings: Sequence[Listing], run: Run, stage: str) -> Perceptron:
    config = run.config[stage]
    width = max(len(each.offsets) for each in listings)
    features = torch.zeros(len(listings), width, listings[0].features.shape[1], dtype=torch.half)
    offsets = torch.full((len(listings), width), -1e4)
    is_right = torch.zeros(len(listings), width + 1, dtype=torch.bool)
    for row, each in enumerate(listings):
        count = len(each.offsets)
        features[row, :count] = torch.from_numpy(each.features)
        offsets[row, :count] = torch.from_numpy(each.offsets)
        is_right[row, :count], is_right[row, -1] = (
            torch.from_numpy(each.is_right),
            each.is_none_right,
        )
    net = Perceptron(features.shape[2], config["units"])

    def loss() -> Tensor:
        batch = torch.randint(len(listings), [config["batch"]])
        with run.autocast():
            logits = net(features[batch].to(run.dtype)) + offsets[batch]
        size = net.hidden.weight.square().sum() + net.output.weight.square().sum()
        size += 0.1 * net.direct.weight.square().sum()
        return torch.add(surprise(logits, is_right[batch]), size, alpha=config["decay"])

    list(optimise(net, loss, config["steps"], config["rate"]))
    return net.eval()


def merged(nets: Sequence[Perceptron], stage: str) -> dict[str, Tensor]:
    parts = {
        "hidden": torch.cat([net.hidden.weight for net in nets]).T,
        "hidden_bias": torch.cat([net.hidden.bias for net in nets]),
        "output": torch.cat([net.output.weight[0] for net in nets]) / len(nets),
        "direct": torch.stack([net.direct.weight[0] for net in nets]).mean(0),
        "bias": torch.stack([net.direct.bias for net in nets]).mean(0),
    }
    return {f"{stage}.{name}": tensor.detach() for name, tensor in parts.items()}


def cross_fitted(
    listings: Sequence[Listing], run: Run, stage: str
) -> tuple[list[Ranker], dict[str, Tensor]]:
    """For each fold a ranker that has not seen it, and the weights of their mean."""
    folds = range(run.config["folds"])
    nets = [train([each for each in listings if each.fold != fold], run, stage) for fold in folds]
    rankers = [
        Ranker(Weights({k: v.numpy() for k, v in merged([net], stage).items()}, ""), stage)
        for net in nets
    ]
    return rankers, merged(nets, stage)
