"""Reads Latin text off a piece of screen, in lower case and without accents."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch

from pixeljev_core.geometry import Rect
from pixeljev_core.models.imaging import Pixels
from pixeljev_core.models.networks import ALPHABET, RecognitionNet, load_network
from pixeljev_core.models.ocr.detection import find_lines, line_image
from pixeljev_core.runtime.batching import bucket, in_buckets
from pixeljev_core.runtime.cache import Cache, content_key

_LEAST_CERTAINTY = 0.75


@dataclass(frozen=True)
class Line:
    text: str
    rect: Rect


class TextReader:
    def __init__(self, device: torch.device) -> None:
        self._net, self._device = RecognitionNet(), device
        self.revision = load_network(self._net, "reader", device)
        self.cache: Cache[str] = Cache(16 * 2**20, len)

    def read(self, regions: Sequence[Pixels]) -> list[list[Line]]:
        """The legible lines of each region, in reading order."""
        found = [find_lines(region) for region in regions]
        images = [
            line_image(region, r) for region, rs in zip(regions, found, strict=True) for r in rs
        ]
        texts = iter(self.cache.get_many(images, self._read, content_key))
        return [[Line(text, rect) for rect in rects if (text := next(texts))] for rects in found]

    def _read(self, images: list[Pixels]) -> list[str]:
        return in_buckets(images, lambda image: bucket(image.shape[1], 64), self._run, budget=8192)

    @torch.inference_mode()
    def _run(self, images: list[Pixels], width: int) -> list[str]:
        padded = np.stack(
            [np.pad(image, ((0, 0), (0, width - image.shape[1]))) for image in images]
        )
        lines = torch.from_numpy(padded).to(self._device)[:, None] / 255
        certainties, classes = self._net(lines).softmax(-1).max(-1)
        return list(map(_decode, classes.tolist(), certainties.tolist()))


def _decode(classes: list[int], certainties: list[float]) -> str:
    """Greedy CTC. A line read with little certainty is an icon or another script, not text."""
    letters = [
        (ALPHABET[index - 1], max(certainty for _, certainty in frames))
        for index, frames in groupby(zip(classes, certainties, strict=True), lambda frame: frame[0])
        if index
    ]
    if not letters or np.mean([certainty for _, certainty in letters]) < _LEAST_CERTAINTY:
        return ""
    return " ".join("".join(letter for letter, _ in letters).split())
