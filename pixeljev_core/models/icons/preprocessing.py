"""Cuts an icon out of an element, as the icon model takes it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pixeljev_core.models.imaging import Pixels, components, foreground, resized

ICON_SIZE = 32


def icon_image(pixels: Pixels, has_words: bool) -> tuple[Pixels | None, bool]:
    """An element's icon, without its frame and margins, and whether that is all that it shows."""
    marks = foreground(pixels)
    parts = components(marks > 70)
    size = np.array(marks.shape[::-1])
    spans = (parts[:, 2:] - parts[:, :2]) / size
    near_edge = (parts[:, :2] <= 0.06 * size).any(axis=1) | (parts[:, 2:] >= 0.94 * size).any(
        axis=1
    )
    on_edge = (parts[:, :2] == 0).any(axis=1) | (parts[:, 2:] == size).any(axis=1)
    is_frame = near_edge & (spans.max(axis=1) > 0.75) | on_edge & (spans.min(axis=1) < 0.15)
    inner = parts[~is_frame]
    if (
        len(inner)
        and (inner[:, 2:].max(axis=0) - inner[:, :2].min(axis=0)).max() > 0.2 * size.min()
    ):
        parts = inner
    if not len(parts):
        return None, False
    (x0, y0), (x1, y1) = parts[:, :2].min(axis=0), parts[:, 2:].max(axis=0)
    if not has_words and x1 - x0 <= 2.5 * max(y1 - y0, size[1] / 3):
        return centred(marks[y0:y1, x0:x1]), True
    for axis in (0, 1):  # before the words, or else above them
        (x0, y0), (x1, y1), gap = _first_group(parts, axis)
        if min(x1 - x0, y1 - y0) > max(7, max(x1 - x0, y1 - y0) / 1.7) and gap:
            return centred(marks[y0:y1, x0:x1]), False
    return None, False


def _first_group(parts: NDArray[Any], axis: int) -> tuple[NDArray[Any], NDArray[Any], bool]:
    """The corners of the parts before the first gap that is wider than those between letters."""
    parts = parts[np.argsort(parts[:, axis], kind="stable")]
    gaps = parts[1:, axis] - np.maximum.accumulate(parts[:-1, axis + 2])
    is_wide = gaps >= max(3, 0.35 * float(np.median(parts[:, 3] - parts[:, 1])))
    first = parts[: int(is_wide.argmax()) + 1] if is_wide.any() else parts
    return first[:, :2].min(axis=0), first[:, 2:].max(axis=0), bool(is_wide.any())


def centred(marks: Pixels) -> Pixels:
    """Trimmed marks in the middle of the icon model's square."""
    scale = (ICON_SIZE - 4) / max(marks.shape)
    height, width = (max(1, round(side * scale)) for side in marks.shape)
    top, left = (ICON_SIZE - height) // 2, (ICON_SIZE - width) // 2
    square = np.zeros((ICON_SIZE, ICON_SIZE), np.uint8)
    square[top : top + height, left : left + width] = resized(marks, width, height)
    return np.asarray(cv2.convertScaleAbs(square, alpha=255 / max(int(square.max()), 1)))
