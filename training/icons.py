"""Trains the icon model to name icons: python -m training.icons NODE_MODULES --out DIR

NODE_MODULES holds the npm package @iconify/json 2.2.562. One drawing in fifty is the dev set.
"""

import argparse
import random
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from pixeljev_core.models.icons.preprocessing import centred
from pixeljev_core.models.imaging import Pixels
from pixeljev_core.models.networks import IconNet
from training import icon_sets
from training.grounding.commands import read_conventions
from training.run import optimise, start

_SIZES = (12, 14, 14, 16, 16, 16, 18, 20, 24, 24, 32, 48)  # pixels


def as_on_screen(icon: Pixels, rng: random.Random) -> Pixels:
    """The icon at a random size, shape and weight, at times with a caret, a badge or a plate."""
    warp = np.eye(2, 3) + [[rng.gauss(0, 0.06), rng.gauss(0, 0.02), 0], [rng.gauss(0, 0.02), 0, 0]]
    warp[:, 2] = 48 - warp[:, :2].sum(axis=1) * 24 + (rng.uniform(-2, 2), rng.uniform(-2, 2))
    canvas: Pixels = np.asarray(cv2.warpAffine(icon, warp, (96, 96)), np.uint8)
    weight = rng.random()
    if weight < 0.2:
        canvas = np.asarray(cv2.dilate(canvas, np.ones((rng.choice([2, 2, 3]),) * 2, np.uint8)))
    elif weight < 0.35 and (thinner := cv2.erode(canvas, np.ones((2, 2), np.uint8))).max() > 200:
        canvas = np.asarray(thinner)
    scale = rng.choice(_SIZES) / 48 * rng.uniform(0.95, 1.05)
    small = cv2.resize(
        _dressed(canvas, rng), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    marks = (255 * (small / max(int(small.max()), 1)) ** rng.uniform(0.7, 1.4)).astype(np.uint8)
    x, y, width, height = cv2.boundingRect((marks > 70).view(np.uint8))
    return centred(marks[y : y + height, x : x + width] if width else marks)


def _dressed(canvas: Pixels, rng: random.Random) -> Pixels:
    extra, shade, reach = rng.random(), rng.randint(120, 255), rng.randint(30, 46)
    corners = (48 - reach, 48 - reach), (48 + reach, 48 + reach)
    if extra < 0.07:
        caret = np.array([[76, 44], [92, 44], [84, 53]]) + (rng.randint(-3, 3), 0)
        cv2.fillPoly(canvas, [caret], shade)
    elif extra < 0.11:
        cv2.circle(canvas, (68, 30), rng.randint(6, 16), shade, -1)
    elif extra < 0.13:
        cv2.rectangle(canvas, *corners, shade // 2, 2)
    elif extra < 0.15:
        cv2.circle(canvas, (48, 48), reach, shade // 2, 2)
    elif extra < 0.19:
        plate = cv2.circle(np.zeros_like(canvas), (48, 48), reach, 255, -1)
        return np.asarray(cv2.subtract(plate, canvas))
    elif extra < 0.22:
        plate = cv2.rectangle(np.zeros_like(canvas), *corners, 255, -1)
        return np.asarray(cv2.subtract(plate, canvas))
    return canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path)
    run = start("icons", parser)
    config, device = run.config, run.given.device
    icons = icon_sets.rendered(run.given.modules)
    names = sorted(icons)
    pairs = [(icon, number) for number, name in enumerate(names) for icon in icons[name]]
    # An icon that many sets draw is one that many applications use, and so are the conventional.
    usual = {name for command in read_conventions() for name in command.looks}
    learnt = [pair for place, pair in enumerate(pairs) if place % 50]
    learnt += [(icon, number) for icon, number in learnt if names[number] in usual] * 2
    print(f"{len(pairs)} drawings of {len(names)} names", flush=True)

    def shown(chosen: list[tuple[Pixels, int]], rng: random.Random) -> tuple[Tensor, Tensor]:
        images = np.stack([as_on_screen(icon, rng) for icon, _ in chosen])
        return torch.from_numpy(images)[:, None], torch.tensor([number for _, number in chosen])

    def logits_of(images: Tensor) -> Tensor:
        with run.autocast():
            logits: Tensor = net.name_logits(net(images.to(device) / 255))
        return logits.float()

    cv2.setNumThreads(0)
    net = IconNet(len(names)).to(device).to(memory_format=torch.channels_last)
    batches = run.batches(lambda rng: shown(rng.choices(learnt, k=config["batch"]), rng))
    dev_images, dev_numbers = shown(pairs[::50], random.Random(run.seed))

    def loss() -> Tensor:
        images, numbers = next(batches)
        return torch.nn.functional.cross_entropy(logits_of(images), numbers.to(device))

    (run.out / "glyphs.txt").write_text("\n".join([*names, ""]), "utf-8")
    for step in optimise(net, loss, config["steps"], config["rate"], pauses=5):
        with torch.no_grad():
            is_right = logits_of(dev_images).topk(3).indices.cpu() == dev_numbers[:, None]
        first, among = is_right[:, 0].float().mean(), is_right.any(1).float().mean()
        print(f"step {step}: own name first {first:.1%}, among three {among:.1%}", flush=True)
        run.save("glyphs", net.state_dict())


if __name__ == "__main__":
    main()
