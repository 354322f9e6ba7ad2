"""Measures colour, contrast and detail in each of many boxes."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from pixeljev_core.io.images import Picture
from pixeljev_core.models.imaging import strongest
from pixeljev_core.screen.structure import Flags, Indices, Numbers

# Degrees of hue. People draw the lines in different places, so neighbours overlap.
_HUES = {
    "red": (340, 16),
    "orange": (12, 46),
    "brown": (10, 45),
    "yellow": (40, 70),
    "green": (70, 172),
    "teal": (160, 198),
    "blue": (188, 256),
    "purple": (245, 305),
    "pink": (295, 352),
}
_WIDEST = 1400
_RING = 4
_FAINTEST_EDGE = 8


class Colours:
    def __init__(self, picture: Picture, boxes: Numbers) -> None:
        step = -(-min(picture.size) // _WIDEST)
        self._pixels = np.ascontiguousarray(picture.pixels[::step, ::step])
        self._boxes = np.nan_to_num(boxes) / step

    def shares(self, colour: str) -> tuple[Numbers, Numbers]:
        """How much of each box has this colour, and how much of a ring around it."""
        return self._inside_and_around(self._mask(colour).view(np.uint8))

    def ranges(self, places: Indices) -> Numbers:
        """The darkest and the lightest shade in some of the boxes."""
        found = np.zeros((len(places), 2))
        for index, (x0, y0, x1, y1) in enumerate(self._boxes[places].clip(0).astype(int).tolist()):
            step = 1 + min(x1 - x0, y1 - y0) // 100
            if (shades := self._grey[y0 : y1 + 1 : step, x0 : x1 + 1 : step]).size:
                found[index] = shades.min(), shades.max()
        return found

    @cached_property
    def _grey(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self._pixels, cv2.COLOR_RGB2GRAY), np.uint8)

    @cached_property
    def means(self) -> tuple[Numbers, Numbers]:
        """The mean colour of each box and of a ring around it, from 0 to 1."""
        inside, around = self._inside_and_around(self._pixels)
        return inside / 255, around / 255

    @cached_property
    def vividness(self) -> Numbers:
        """How much of each box has any strong colour."""
        _, saturation, value = np.moveaxis(self._hsv, -1, 0)
        return self._inside_and_around(((saturation > 90) & (value > 70)).view(np.uint8))[0]

    @cached_property
    def is_blank(self) -> Flags:
        pixels = self._pixels
        edges = np.zeros(pixels.shape[:2], np.uint8)
        if pixels.shape[1] > 1:
            edges[:, 1:] = strongest(cv2.absdiff(pixels[:, 1:], pixels[:, :-1])) > _FAINTEST_EDGE
        sums, areas = self._sums(cv2.integral(edges), 1)
        return np.asarray((sums == 0) & (areas > 0))

    @cached_property
    def _hsv(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self._pixels, cv2.COLOR_RGB2HSV), np.uint8)

    def _mask(self, colour: str) -> Flags:
        hue, saturation, value = np.moveaxis(self._hsv, -1, 0)
        match colour:
            case "black":
                return np.asarray(value < 70)
            case "white":
                return np.asarray((value > 240) & (saturation < 14))
            case "grey":
                return np.asarray((value >= 70) & (value <= 243) & (saturation < 45))
        low, high = (degrees // 2 for degrees in _HUES[colour])
        is_hue = (hue >= low) & (hue <= high) if low < high else (hue >= low) | (hue <= high)
        is_bright = (value > 60) & (value < 180) if colour == "brown" else value > 90
        return np.asarray(is_hue & is_bright & (saturation > 50))

    def _inside_and_around(self, image: NDArray[np.uint8]) -> tuple[Numbers, Numbers]:
        table = cv2.integral(image, sdepth=cv2.CV_64F)
        (inner, inner_area), (outer, outer_area) = self._sums(table, 0), self._sums(table, _RING)
        return (inner.T / inner_area.clip(1)).T, (
            (outer - inner).T / (outer_area - inner_area).clip(1)
        ).T

    def _sums(self, table: cv2.typing.MatLike, margin: int) -> tuple[Numbers, Numbers]:
        height, width = self._pixels.shape[:2]
        grown = self._boxes + margin * np.array([-1, -1, 1, 1])
        x0, y0, x1, y1 = grown.clip(0, [width, height] * 2).round().astype(int).T
        sums = table[y1, x1] - table[y0, x1] - table[y1, x0] + table[y0, x0]
        return np.asarray(sums, float), np.asarray((x1 - x0) * (y1 - y0), float)
