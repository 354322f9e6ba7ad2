"""Looks at each element's own pixels, once, whatever is later asked about it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from pixeljev_core.geometry import Rect, area
from pixeljev_core.io.images import Picture
from pixeljev_core.models.icons.preprocessing import icon_image
from pixeljev_core.models.imaging import Pixels, foreground, shrunk
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.runtime.cache import Cache, content_key
from pixeljev_core.runtime.cancellation import raise_if_cancelled
from pixeljev_core.screen.table import Appearance
from pixeljev_core.text import words

if TYPE_CHECKING:
    from pixeljev_core.models.icons.encoder import Named
    from pixeljev_core.models.ocr.reader import Line

_MOST_SCREENFULS, _LEAST_BUDGET = 3, 8_000_000
_CROPS_AT_ONCE = 128


class PixelReader:
    def __init__(self, models: ModelRegistry) -> None:
        self._models = models
        self.crops: Cache[Appearance] = Cache(32 * 2**20, lambda _: 1500)
        self.screens: Cache[list[Line]] = Cache(16 * 2**20, lambda lines: 400 * len(lines))

    def appearances(self, picture: Picture, boxes: Sequence[Rect]) -> list[Appearance]:
        """Boxes may overlap without end, so past a few screenfuls the largest are not read."""
        order = sorted(range(len(boxes)), key=lambda index: (area(boxes[index]), boxes[index]))
        totals = accumulate(area(boxes[index]) for index in order)
        budget = max(_MOST_SCREENFULS * picture.size[0] * picture.size[1], _LEAST_BUDGET)
        read = [index for index, total in zip(order, totals, strict=True) if total <= budget]
        found = [Appearance()] * len(boxes)
        for start in range(0, len(read), _CROPS_AT_ONCE):
            raise_if_cancelled()
            chunk = read[start : start + _CROPS_AT_ONCE]
            crops = [crop(picture, boxes[index]) for index in chunk]
            looks = self.crops.get_many(crops, self._read_crops, content_key)
            for index, look in zip(chunk, looks, strict=True):
                found[index] = look
        return found

    def all_lines(self, picture: Picture) -> list[Line]:
        return self.screens.get(picture.sha256, lambda: self._models.ocr.read([picture.pixels])[0])

    def _read_crops(self, crops: list[Pixels]) -> list[Appearance]:
        crops = [
            shrunk(pixels, 1500) if min(pixels.shape[:2]) > 1000 else pixels for pixels in crops
        ]
        texts = [
            _without_specks([line.text for line in found]) for found in self._models.ocr.read(crops)
        ]
        # Icons often read as a stray letter or two.
        has_words = [sum(map(str.isalpha, "".join(lines))) > 2 for lines in texts]
        images = list(map(icon_image, crops, has_words))
        icons = iter(self._models.icons.name([image for image, _ in images if image is not None]))
        return [
            _describe(pixels, lines, None if image is None else next(icons), is_alone)
            for pixels, lines, (image, is_alone) in zip(crops, texts, images, strict=True)
        ]


def crop(picture: Picture, box: Rect) -> Pixels:
    x0, y0, x1, y1 = box
    return picture.pixels[y0:y1, x0:x1]


def _without_specks(lines: list[str]) -> tuple[str, ...]:
    """Beside real words, a lone letter is more likely a piece of an icon."""
    real = [line for line in lines if sum(map(str.isalnum, line)) > 1 or line in "234567890"]
    return tuple(real or lines)


def _describe(
    pixels: Pixels, lines: tuple[str, ...], named: Named | None, is_alone: bool
) -> Appearance:
    height, width = pixels.shape[:2]
    inner = pixels[height // 6 : height - height // 6, width // 20 : width - width // 20]
    marked = foreground(inner) > 70
    sample = pixels[:: max(1, height // 24), :: max(1, width // 24)].reshape(-1, 3) // 8
    ground = np.unique(sample @ np.array([1024, 32, 1]), return_counts=True)[1].max() / len(sample)
    is_photo = min(height, width) >= 28 and ground < 0.3
    is_legible = any(len(word) > 2 for line in lines for word in words(line))
    is_writing = not is_alone and not is_legible and marked.mean() > 0.01
    is_field = width > 5 * height and marked[:, marked.shape[1] * 2 // 3 :].mean() < 0.03
    icon, names = named if named and not is_photo else (None, ())
    icon = icon if is_alone else None
    return Appearance(lines, icon, bool(is_photo), bool(is_writing), bool(is_field), names)
