"""Where to click an element."""

import math
from functools import partial
from itertools import product

from pixeljev_core.geometry import Box, Point, Rect, area, centre, contains, overlap
from pixeljev_core.models.ocr.detection import find_lines
from pixeljev_core.screen.table import Row, Screen

# Places to click in a box, from its middle outwards.
_SPOTS = sorted(
    product([n / 10 for n in range(1, 10)], repeat=2), key=partial(math.dist, (0.5, 0.5))
)
_MOST_SEARCHED = 500_000  # pixels


def click_point(screen: Screen, row: Row) -> Point | None:
    """On what the element itself draws, and clear of others. None where no click can reach it."""
    box = _own_part(screen, row)
    if box and screen.viewport:
        box = overlap(box, screen.viewport)
    if box is None:
        return None
    x0, y0, x1, y1 = box
    others = [
        other.box
        for other in screen.available
        if other.is_control and other.box and other is not row
        if row.group < 0 or other.group != row.group
    ]
    crossing = [b for b in others if overlap(b, box) not in (None, box)]
    nested = [b for b in crossing if area(b) < area(box) and contains(box, centre(b))]
    for avoided, (across, down) in product([crossing, nested], _SPOTS):
        point = round(x0 + across * (x1 - x0), 6), round(y0 + down * (y1 - y0), 6)
        if not any(contains(b, point) for b in avoided):
            return point
    return centre(box)


def _own_part(screen: Screen, row: Row) -> Box | None:
    if row.box is None:
        return _found_in_parent(screen, row)
    x0, y0, x1, y1 = row.box
    if row.role == "Switch" and x1 - x0 > 4 * (y1 - y0):  # Its frame is its whole row.
        return x1 - 1.4 * (y1 - y0), y0, x1 - 0.4 * (y1 - y0), y1
    if not (screen.is_tree and row.name and (row.kind == "link" or not row.is_control)):
        return row.box
    lines = _lines_in(screen, row.pixel_box)
    if not row.is_control and lines:
        return min(lines, key=lambda line: math.dist(centre(line), centre(row.box or line)))
    is_wrapped = len(lines) > 1 and lines[-1][1] > lines[0][3] and lines[-1][0] < x0 + 8
    if is_wrapped and screen.rows[row.parent].name:  # It is inside a paragraph.
        left, top, _, bottom = lines[-1]  # Its box spans other text, but it ends on the last line.
        return left, top, left + bottom - top, bottom
    return row.box


def _found_in_parent(screen: Screen, row: Row) -> Box | None:
    """Items without boxes are their parent's lines of text, if there are as many of those."""
    if not (screen.is_tree and screen.view):
        return None
    siblings = [other for other in screen.rows if other.parent == row.parent]
    lines = _lines_in(screen, screen.rows[row.parent].pixel_box)
    if len(lines) != len(siblings):
        return None
    return next(line for line, other in zip(lines, siblings, strict=True) if other is row)


def _lines_in(screen: Screen, rect: Rect | None) -> list[Box]:
    """In the caller's units."""
    if not (screen.picture and rect) or area(rect) > _MOST_SEARCHED:
        return []
    x, y, right, bottom = rect
    return [
        (*screen.in_units((x + x0, y + y0)), *screen.in_units((x + x1, y + y1)))
        for x0, y0, x1, y1 in find_lines(screen.picture.pixels[y:bottom, x:right])
    ]
