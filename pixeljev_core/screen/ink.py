"""Finds the marks on a piece of screen: its lines of text and its icon.

Interfaces are drawn on flat grounds, so edges and connected components are enough to find them.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Rect = tuple[int, int, int, int]
Rects = NDArray[np.int32]

LINE_HEIGHT = 24
GLYPH_SIZE = 32
_EDGE = 24  # grey levels: above JPEG noise, below the contrast of placeholder text
_TALLEST_TEXT = 120


def ink(pixels: Pixels) -> Pixels:
    """Contrast with the ground, from 0 to 255, which makes light and dark themes look alike."""
    contrast = _strongest(cv2.absdiff(pixels, _ground(pixels, *pixels.shape[:2])))
    return np.asarray(cv2.convertScaleAbs(contrast, alpha=255 / max(int(contrast.max()), _EDGE)))


def find_lines(pixels: Pixels) -> list[Rect]:
    """Boxes around runs of upright strokes, in reading order. Some will be icons."""
    height, width = pixels.shape[:2]
    if min(height, width) < 5:
        return []
    # Only changes along a row count, so rules, underlines and the long sides of frames vanish.
    wider = cv2.copyMakeBorder(pixels, 0, 0, 1, 1, cv2.BORDER_REFLECT)
    edges = _strongest(cv2.absdiff(wider[:, 2:], wider[:, :-2])) > _EDGE
    strokes = _components(edges)
    tall = strokes[:, 3] - strokes[:, 1]
    is_frame = (tall > 0.8 * height) & (strokes[:, 2] - strokes[:, 0] < 0.3 * tall) & (height > 20)
    strokes = strokes[(tall >= 4) & (tall <= _TALLEST_TEXT) & ~is_frame]
    strokes = strokes[~_are_towering(strokes, edges.shape)]

    runs = _with_scraps(_merged(strokes, _run_members(strokes, edges.shape)), edges.shape)
    return reading_order(
        [(x0, y0, x1, y1) for x0, y0, x1, y1 in runs.tolist() if y1 - y0 >= 6 and x1 - x0 > 4]
    )


def reading_order(rects: list[Rect]) -> list[Rect]:
    """Rows from the top, and each row from the left."""
    row_end = -1
    keyed = []
    for rect in sorted(rects, key=lambda rect: rect[1] + rect[3]):
        if (rect[1] + rect[3]) / 2 > row_end:
            row_end = rect[3]
        keyed.append((row_end, rect))
    return [rect for _, rect in sorted(keyed)]


def line_image(pixels: Pixels, line: Rect) -> Pixels:
    """One line as the text reader takes it: widened a little, so that narrow letters stay apart."""
    x0, y0, x1, y1 = line
    margin = max(2, (y1 - y0) // 6)
    marks = ink(
        pixels[max(0, y0 - margin) : y1 + margin, max(0, x0 - 2 * margin) : x1 + 2 * margin]
    )
    width = round(1.25 * marks.shape[1] * LINE_HEIGHT / marks.shape[0])
    return _resized(marks, max(width, 8), LINE_HEIGHT)


def glyph_image(pixels: Pixels) -> Pixels | None:
    """An element's icon, without its frame and margins. None if it is blank or not icon-shaped."""
    marks = ink(pixels)
    parts = _components(marks > 70)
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
    scale = (GLYPH_SIZE - 4) / max(marks.shape)
    height, width = (max(1, round(side * scale)) for side in marks.shape)
    top, left = (GLYPH_SIZE - height) // 2, (GLYPH_SIZE - width) // 2
    square = np.zeros((GLYPH_SIZE, GLYPH_SIZE), np.uint8)
    square[top : top + height, left : left + width] = _resized(marks, width, height)
    return np.asarray(cv2.convertScaleAbs(square, alpha=255 / max(int(square.max()), 1)))


def shrunk(pixels: Pixels, most: int) -> Pixels:
    if (scale := most / max(pixels.shape)) >= 1:
        return pixels
    return _resized(pixels, *(max(1, round(side * scale)) for side in pixels.shape[1::-1]))


def squared(pixels: Pixels) -> Pixels:
    """A crop in the middle of a square of its own ground colour."""
    pixels = shrunk(pixels, 448)
    height, width = pixels.shape[:2]
    side = max(height, width)
    square = _ground(pixels, side, side)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = pixels
    return square


def _ground(pixels: Pixels, height: int, width: int) -> Pixels:
    """A sheet of the median colour."""
    rows, columns = (max(1, side // 32) for side in pixels.shape[:2])
    colours = np.sort(pixels[::rows, ::columns].reshape(-1, 3), axis=0, kind="stable")
    return np.tile(colours[len(colours) // 2], (1, width, 1)).repeat(height, axis=0)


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


def _components(mask: NDArray[np.bool_]) -> Rects:
    stats = np.asarray(cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, :4], np.int32)
    stats[:, 2:] += stats[:, :2]
    return stats


def _strongest(channels: cv2.typing.MatLike) -> Pixels:
    red, green, blue = cv2.split(channels)
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def _resized(marks: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if height < marks.shape[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(marks, (width, height), interpolation=method))
