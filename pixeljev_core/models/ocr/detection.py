"""Finds the lines of text on a piece of screen.

Interfaces are drawn on flat grounds, so edges and connected components are enough to find them.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from pixeljev_core.geometry import Rect, reading_order
from pixeljev_core.models.imaging import (
    EDGE,
    Pixels,
    Rects,
    components,
    foreground,
    resized,
    strongest,
)

LINE_HEIGHT = 24
_TALLEST_TEXT = 120


def find_lines(pixels: Pixels) -> list[Rect]:
    """Boxes around runs of upright strokes, in reading order. Some will be icons."""
    height, width = pixels.shape[:2]
    if min(height, width) < 5:
        return []
    # Only changes along a row count, so rules, underlines and the long sides of frames vanish.
    wider = cv2.copyMakeBorder(pixels, 0, 0, 1, 1, cv2.BORDER_REFLECT)
    edges = strongest(cv2.absdiff(wider[:, 2:], wider[:, :-2])) > EDGE
    strokes = components(edges)
    tall = strokes[:, 3] - strokes[:, 1]
    is_frame = (tall > 0.8 * height) & (strokes[:, 2] - strokes[:, 0] < 0.3 * tall) & (height > 20)
    strokes = strokes[(tall >= 4) & (tall <= _TALLEST_TEXT) & ~is_frame]
    strokes = strokes[~_are_towering(strokes, edges.shape)]

    runs = _with_scraps(_merged(strokes, _run_members(strokes, edges.shape)), edges.shape)
    return reading_order(
        [(x0, y0, x1, y1) for x0, y0, x1, y1 in runs.tolist() if y1 - y0 >= 6 and x1 - x0 > 4]
    )


def line_image(pixels: Pixels, line: Rect) -> Pixels:
    """One line as the text reader takes it: widened a little, so that narrow letters stay apart."""
    x0, y0, x1, y1 = line
    margin = max(2, (y1 - y0) // 6)
    marks = foreground(
        pixels[max(0, y0 - margin) : y1 + margin, max(0, x0 - 2 * margin) : x1 + 2 * margin]
    )
    width = round(1.25 * marks.shape[1] * LINE_HEIGHT / marks.shape[0])
    return resized(marks, max(width, 8), LINE_HEIGHT)


def _are_towering(strokes: Rects, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Strokes far taller than the text beside them: avatars, and the sides of buttons and cells."""
    tall, wide = strokes[:, 3] - strokes[:, 1], strokes[:, 2] - strokes[:, 0]
    found = np.zeros(len(strokes), bool)
    for members in _run_members(strokes, shape):
        heights = np.sort(np.repeat(tall[members], wide[members]))
        found[members] = tall[members] > 1.9 * heights[len(heights) // 2]
    return found


def _with_scraps(runs: Rects, shape: tuple[int, ...]) -> Rects:
    """Large round letters fall into scraps, which are given back to the line beside them."""
    tall, wide = runs[:, 3] - runs[:, 1], runs[:, 2] - runs[:, 0]
    owners = np.zeros(shape, np.int32)
    for index in np.argsort(tall, kind="stable"):
        (x0, y0, x1, y1), reach = runs[index], tall[index] * 2 // 3
        owners[y0:y1, max(0, x0 - reach) : x1 + reach] = index
    owner = owners[(runs[:, 1] + runs[:, 3]) // 2, (runs[:, 0] + runs[:, 2]) // 2]
    is_scrap = (tall < 0.7 * tall[owner]) & (wide < 1.5 * tall[owner])
    return _merged(runs, _grouped(np.where(is_scrap, owner, np.arange(len(runs)))))


def _merged(rects: Rects, groups: list[NDArray[np.intp]]) -> Rects:
    corners = [(*rects[g, :2].min(axis=0), *rects[g, 2:].max(axis=0)) for g in groups]
    return np.array(corners, np.int32).reshape(-1, 4)


def _grouped(labels: NDArray[np.integer]) -> list[NDArray[np.intp]]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def _run_members(strokes: Rects, shape: tuple[int, ...]) -> list[NDArray[np.intp]]:
    """Groups the strokes whose middles lie on one line, no more than a space apart."""
    bands = np.zeros(shape, np.uint8)
    for x0, y0, x1, y1 in strokes.tolist():
        reach, trim = (y1 - y0) * 5 // 9 + 1, (y1 - y0) // 3
        bands[y0 + trim : y1 - trim, max(0, x0 - reach) : x1 + reach] = 1
    labels = cv2.connectedComponents(bands)[1][(strokes[:, 1] + strokes[:, 3]) // 2, strokes[:, 0]]
    return _grouped(np.asarray(labels, np.int32))
