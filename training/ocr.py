"""Trains the text reader on drawn text: python -m training.ocr NODE_MODULES --out DIR

Needs the fonts named in docs/models.md, and the icons that training.icons uses. It learns plain
lines first, and then to pass over icons. No screenshot of a real application is used.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import torch

from pixeljev_core.models.imaging import Pixels
from pixeljev_core.models.networks import ALPHABET, RecognitionNet
from training.icon_sets import collect, render
from training.lines import element_lines, plain_line
from training.run import Run, optimise, start

BATCH, NEIGHBOURS = 32, 4000


def learn(net: RecognitionNet, samples: list[tuple[Pixels, str]], run: Run, stage: str) -> None:
    samples = sorted(samples, key=lambda pair: pair[0].shape[1])
    rng = random.Random(0)

    def loss() -> torch.Tensor:
        # Lines of like width share a batch, so that little of it is padding.
        start = max(0, rng.randrange(-3000, len(samples) - NEIGHBOURS))
        rows = rng.sample(samples[start : start + NEIGHBOURS], BATCH)
        width = -(-max(line.shape[1] for line, _ in rows) // 16) * 16
        lines = np.stack([np.pad(line, ((0, 0), (0, width - line.shape[1]))) for line, _ in rows])
        logits = net(torch.from_numpy(lines)[:, None] / 255).float().log_softmax(-1)
        targets = torch.tensor([ALPHABET.index(c) + 1 for _, label in rows for c in label])
        lengths = [len(label) for _, label in rows]
        total = torch.nn.functional.ctc_loss(
            logits.transpose(0, 1),
            targets,
            torch.full((BATCH,), width // 4),
            torch.tensor(lengths),
            0,
            "sum",
            True,
        )
        return total / (sum(lengths) + BATCH)

    for _ in optimise(net, loss, **run.config[stage], pauses=20):
        run.save("reader", net.state_dict())


def cluttered_lines(modules: Path) -> list[tuple[Pixels, str]]:
    drawings = [svg for found in collect(modules).values() for svg in found]
    icons = [render(svg) for svg in random.Random(0).sample(drawings, 5000)]
    lines = [line for seed in range(40_000) for line in element_lines(seed, icons)]
    return lines + [plain_line(seed) for seed in range(200_000, 220_000)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path)
    started, reader = start("reader", parser), RecognitionNet()
    learn(reader, [plain_line(seed) for seed in range(140_000)], started, "plain")
    learn(reader, cluttered_lines(started.given.modules), started, "cluttered")
