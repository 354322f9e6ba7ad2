"""Cuts an icon out of an element, as the icon model takes it."""

import cv2
import numpy as np

from pixeljev_core.models.imaging import Pixels, components, foreground, resized

ICON_SIZE = 32


def icon_image(pixels: Pixels) -> Pixels | None:
    """An element's icon, without its frame and margins. None if it is blank or not icon-shaped."""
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
        return None
    (x0, y0), (x1, y1) = parts[:, :2].min(axis=0), parts[:, 2:].max(axis=0)
    if x1 - x0 > 2.5 * max(y1 - y0, size[1] / 3):
        return None
    return centred(marks[y0:y1, x0:x1])


def centred(marks: Pixels) -> Pixels:
    """Trimmed marks in the middle of the icon model's square."""
    scale = (ICON_SIZE - 4) / max(marks.shape)
    height, width = (max(1, round(side * scale)) for side in marks.shape)
    top, left = (ICON_SIZE - height) // 2, (ICON_SIZE - width) // 2
    square = np.zeros((ICON_SIZE, ICON_SIZE), np.uint8)
    square[top : top + height, left : left + width] = resized(marks, width, height)
    return np.asarray(cv2.convertScaleAbs(square, alpha=255 / max(int(square.max()), 1)))
