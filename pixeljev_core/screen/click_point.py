"""Where to click an element."""

import math
from functools import partial
from itertools import product

from pixeljev_core.geometry import Point, area, centre, contains, overlap
from pixeljev_core.screen.table import Row, Screen

# Places to click in a box, from its middle outwards.
_SPOTS = sorted(
    product([n / 10 for n in range(1, 10)], repeat=2), key=partial(math.dist, (0.5, 0.5))
)


def click_point(screen: Screen, row: Row) -> Point | None:
    """The middle of what can be seen of the element, or as near as is clear of others."""
    if (box := row.box) is None:
        return None
    if screen.view:
        box = overlap(box, screen.view) or box
    x0, y0, x1, y1 = box
    others = [other.box for other in screen.available if other.box]
    crossing = [b for b in others if overlap(b, box) not in (None, box)]
    nested = [b for b in crossing if area(b) < area(box) and contains(box, centre(b))]
    for avoided, (across, down) in product([crossing, nested], _SPOTS):
        point = round(x0 + across * (x1 - x0), 6), round(y0 + down * (y1 - y0), 6)
        if not any(contains(b, point) for b in avoided):
            return point
    return centre(box)
