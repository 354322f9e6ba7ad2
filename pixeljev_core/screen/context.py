"""Finds the elements that look alike, and the text on the screen that belongs with each one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pixeljev_core.contract import Box
from pixeljev_core.screen.sight import Seen
from pixeljev_core.screen.words import spelling, words

if TYPE_CHECKING:
    from pixeljev_core.encoders.reader import Line

Boxes = NDArray[np.float64]
Indices = NDArray[np.intp]

_SAME_ICON = 0.95


def look_alikes(elements: Sequence[Seen]) -> list[list[int]]:
    """The elements' indices, grouped by label or by icon. Most groups have one member."""
    groups: dict[object, list[int]] = defaultdict(list)
    icons: dict[int, NDArray[np.float32]] = {}
    for index, element in enumerate(elements):
        key: object = spelling(words(element.label), element.was_read) or element.kind
        if element.look.is_picture and element.was_read:
            key = index
        elif element.is_icon and element.look.glyph is not None:
            glyph = element.look.glyph
            first = next((i for i, other in icons.items() if glyph @ other > _SAME_ICON), index)
            icons.setdefault(first, glyph)
            key = first, "" if element.was_read else element.label
        groups[key].append(index)
    return list(groups.values())


def surroundings(
    elements: Sequence[Seen], groups: list[list[int]], lines: Sequence[Line]
) -> dict[int, list[str]]:
    """For each element with a box, the lines of its row, its card or its form label."""
    if not lines:
        return {}
    rects = np.array([line.rect for line in lines], float)
    boxes = {
        i: element.candidate.box for i, element in enumerate(elements) if element.candidate.box
    }
    # Repeated controls say nothing about the row that they are in.
    is_free = np.ones(len(lines), bool)
    for index in (i for group in groups if len(group) > 1 for i in group if i in boxes):
        is_free &= ~_inside(rects, boxes[index])

    found = {}
    for group in groups:
        placed = [index for index in group if index in boxes]
        if len(placed) > 1 and any(elements[i].label or elements[i].is_icon for i in placed):
            shares = _share_out(np.array([boxes[i] for i in placed]), rects)
        else:
            shares = [_beside(elements[i], boxes[i], rects) for i in placed]
        for index, share in zip(placed, shares, strict=True):
            share = share[is_free[share] & ~_inside(rects[share], boxes[index])]
            found[index] = [lines[i].text for i in share]
    return found


def _beside(element: Seen, box: Box, rects: Boxes) -> Indices:
    """The row of an element that has a label, or the one caption of an element that has none."""
    x0, y0, x1, y1 = box
    in_row = _inside(rects, (-np.inf, y0, np.inf, y1))
    if element.label or (element.is_icon and element.kind != "checkbox"):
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
    """Cut the screen into a cell for each look-alike: into rows, and then each row into columns."""
    shares = {}
    for row, top, bottom in _bands(twins[:, 1::2], rects[_spanned(twins, rects)][:, 1::2]):
        if not np.isfinite(top):
            height = twins[row[0], 3] - twins[row[0], 1]
            top, bottom = twins[row[0], 1] - 10 * height, twins[row[0], 3] + height
        nearby = np.flatnonzero(_inside(rects, (-np.inf, top, np.inf, bottom)))
        for column, left, right in _bands(twins[row][:, ::2], rects[nearby][:, ::2]):
            share = nearby[_inside(rects[nearby], (left, top, right, bottom))]
            shares |= dict.fromkeys(row[column].tolist(), share)
    return [shares[index] for index in range(len(twins))]


def _spanned(twins: Boxes, rects: Boxes) -> NDArray[np.bool_]:
    """The lines that may decide where rows part: not those of a side bar with its own rhythm."""
    centres = (twins[:, 1] + twins[:, 3]) / 2
    above_or_below = (rects[:, 0] < twins[:, 2].max()) & (rects[:, 2] > twins[:, 0].min())
    level = np.searchsorted(np.sort(centres), rects[:, 1]) < np.searchsorted(
        np.sort(centres), rects[:, 3]
    )
    found: NDArray[np.bool_] = above_or_below | level
    return found


def _bands(twins: Boxes, others: Boxes) -> list[tuple[Indices, float, float]]:
    """Along one axis: the look-alikes that overlap, and the stretch that is theirs."""
    order = np.argsort(twins[:, 0], kind="stable")
    middles, ends = twins[order].mean(axis=1), np.maximum.accumulate(twins[order, 1])
    bands = np.split(order, np.flatnonzero(middles[1:] > ends[:-1]) + 1)
    if len(bands) == 1:
        return [(order, -np.inf, np.inf)]
    spans = [(twins[band, 0].min(), twins[band, 1].max()) for band in bands]
    cuts = [_widest_gap(one[1], other[0], others) for one, other in pairwise(spans)]
    # The outer bands reach as far out as their neighbours do.
    cuts = [spans[0][0] - (spans[1][0] - cuts[0]), *cuts, spans[-1][1] + (cuts[-1] - spans[-2][1])]
    return list(zip(bands, cuts, cuts[1:], strict=False))


def _widest_gap(start: float, end: float, others: Boxes) -> float:
    between = others[(others[:, 1] > start) & (others[:, 0] < end)]
    between = between[np.argsort(between[:, 0])]
    opens, closes = np.maximum.accumulate([start, *between[:, 1]]), np.array([*between[:, 0], end])
    widest = np.argmax(closes - opens)
    return float(opens[widest] + closes[widest]) / 2


def _inside(rects: Boxes, box: Box) -> NDArray[np.bool_]:
    centres = (rects[:, :2] + rects[:, 2:]) / 2
    return np.asarray(((centres >= box[:2]) & (centres <= box[2:])).all(axis=1))
