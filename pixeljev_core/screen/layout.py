"""Finds the elements that look alike, and the text on the screen that belongs with each one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pixeljev_core.geometry import Box
from pixeljev_core.screen.table import TAKES_VALUE, TOGGLES, Row
from pixeljev_core.text import spelling

if TYPE_CHECKING:
    from pixeljev_core.models.ocr.reader import Line

Boxes = NDArray[np.float64]
Indices = NDArray[np.intp]

_SAME_ICON = 0.95


def look_alikes(table: Sequence[Row]) -> list[list[int]]:
    """The elements' indices, grouped by label or by icon. Most groups have one member."""
    groups: dict[object, list[int]] = defaultdict(list)
    icons: dict[int, NDArray[np.float32]] = {}
    for index, row in enumerate(table):
        key: object = spelling(row.name, row.was_read) or row.kind
        if row.is_photo or row.is_unread:
            key = index
        elif (icon := row.appearance.icon) is not None and (row.was_read or not row.name):
            first = next((i for i, other in icons.items() if icon @ other > _SAME_ICON), index)
            icons.setdefault(first, icon)
            key = first, "icon"
        groups[key].append(index)
    return list(groups.values())


def surroundings(
    table: Sequence[Row], groups: list[list[int]], lines: Sequence[Line]
) -> dict[int, list[Line]]:
    """For each element with a box, the lines of its row, its card or its form label."""
    if not lines:
        return {}
    rects = np.array([line.rect for line in lines], float)
    boxes = {i: row.pixel_box for i, row in enumerate(table) if row.pixel_box}
    # Repeated controls say nothing about the row that they are in.
    is_free = np.ones(len(lines), bool)
    for index in (i for group in groups if len(group) > 1 for i in group if i in boxes):
        is_free &= ~_inside(rects, boxes[index])

    found = {}
    for group in groups:
        placed = [index for index in group if index in boxes]
        if len(placed) > 1 and any(table[i].name or table[i].is_icon for i in placed):
            shares = _share_out(np.array([boxes[i] for i in placed], float), rects)
        else:
            shares = [_beside(table[i], boxes[i], rects) for i in placed]
        for index, share in zip(placed, shares, strict=True):
            share = share[is_free[share] & ~_inside(rects[share], boxes[index])]
            found[index] = [lines[i] for i in share]
    return found


def needs_caption(row: Row) -> bool:
    """It says nothing of itself. What a field shows may be no more than its value."""
    if row.role and row.kind in (*TAKES_VALUE, *TOGGLES):
        return row.was_read or not row.name
    return not (row.name or row.is_icon or row.is_photo or row.is_unread)


def _beside(row: Row, box: Box, rects: Boxes) -> Indices:
    """The row of an element that has a label, or the one caption of an element that has none."""
    x0, y0, x1, y1 = box
    in_row = _inside(rects, (-np.inf, y0, np.inf, y1))
    if not needs_caption(row):
        return np.flatnonzero(in_row)
    is_above = _inside(rects, (x0 - 8, y0 - 1.2 * min(y1 - y0, 60), x1, y0))
    across = np.maximum(rects[:, 0] - x1, x0 - rects[:, 2]).clip(0)
    is_wide = x1 - x0 > 2 * (y1 - y0)
    # Fields are labelled from the left or above, and tick boxes from the right.
    unusual = (rects[:, 0] > x0) == is_wide
    distance = np.where(
        is_above & is_wide, y0 - rects[:, 3], np.where(in_row, across * (1 + 3 * unusual), np.inf)
    )
    return np.flatnonzero((distance == distance.min()) & np.isfinite(distance))


def _share_out(twins: Boxes, rects: Boxes) -> list[Indices]:
    """Cut the screen into rows, and into columns if there is a grid: a cell for each look-alike."""
    rows, columns = _bands(twins[:, 1::2]), _bands(twins[:, ::2])
    heights = twins[:, 3:] - twins[:, 1:2]
    down = twins[:, 1::2] + heights * (-10, 1)
    if len(rows) > 1:
        down = _stretches(twins[:, 1::2], rows, rects[_spanned(twins, rects)][:, 1::2])
    across = np.full_like(down, np.inf) * (-1, 1)
    if len(columns) > 1 and len(rows) < len(twins):
        nearby = _inside(rects, (-np.inf, down.min(), np.inf, down.max()))
        across = _stretches(twins[:, ::2], columns, rects[nearby][:, ::2])
    return [
        np.flatnonzero(_inside(rects, (left, top, right, bottom)))
        for (left, right), (top, bottom) in zip(across, down, strict=True)
    ]


def _spanned(twins: Boxes, rects: Boxes) -> NDArray[np.bool_]:
    """The lines that may decide where rows part: not those of a side bar with its own rhythm."""
    centres = (twins[:, 1] + twins[:, 3]) / 2
    above_or_below = (rects[:, 0] < twins[:, 2].max()) & (rects[:, 2] > twins[:, 0].min())
    level = np.searchsorted(np.sort(centres), rects[:, 1]) < np.searchsorted(
        np.sort(centres), rects[:, 3]
    )
    found: NDArray[np.bool_] = above_or_below | level
    return found


def _bands(spans: Boxes) -> list[Indices]:
    """Along one axis, the groups of look-alikes that lie level with each other."""
    order = np.argsort(spans[:, 0], kind="stable")
    middles, ends = spans[order].mean(axis=1), np.maximum.accumulate(spans[order, 1])
    return np.split(order, np.flatnonzero(middles[1:] > ends[:-1]) + 1)


def _stretches(spans: Boxes, bands: list[Indices], others: Boxes) -> Boxes:
    """Along one axis, where each look-alike's cell starts and ends.

    All reach equally far, or one would swallow a neighbouring row that has no such control.
    """
    limits = [(spans[band, 0].min(), spans[band, 1].max()) for band in bands]
    after, before = np.min(
        [_reach(one[1], other[0], others) for one, other in pairwise(limits)], axis=0
    )
    stretches = np.empty_like(spans)
    for band, (start, end) in zip(bands, limits, strict=True):
        stretches[band] = start - before, end + after
    return stretches


def _reach(start: float, end: float, others: Boxes) -> tuple[float, float]:
    """How far it is from each end of a stretch to the middle of the nearest wide gap in it."""
    between = others[(others[:, 1] > start) & (others[:, 0] < end)]
    between = between[np.argsort(between[:, 0])]
    opens, closes = np.maximum.accumulate([start, *between[:, 1]]), np.array([*between[:, 0], end])
    gaps = closes - opens
    middles = ((opens + closes) / 2)[gaps >= min(gaps.max(), 0.6 * gaps.max())]
    return middles[0] - start, end - middles[-1]


def _inside(rects: Boxes, box: Box) -> NDArray[np.bool_]:
    centres = (rects[:, :2] + rects[:, 2:]) / 2
    return np.asarray(((centres >= box[:2]) & (centres <= box[2:])).all(axis=1))
