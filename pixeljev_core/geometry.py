"""Boxes and points. A box is its corners: x0, y0, x1, y1."""

import math
from typing import Literal, TypeVar

from pixeljev_core.errors import InvalidRequest

Box = tuple[float, float, float, float]
Rect = tuple[int, int, int, int]
"""A box of whole pixels."""
Point = tuple[float, float]
Size = tuple[int, int]
BoxFormat = Literal["xyxy", "xywh", "fraction"]
Corners = TypeVar("Corners", bound=tuple[float, ...])


def overlap(one: Box, other: Box) -> Box | None:
    x0, y0 = max(one[0], other[0]), max(one[1], other[1])
    x1, y1 = min(one[2], other[2]), min(one[3], other[3])
    return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def contains(box: Box, point: Point) -> bool:
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def relative_to(box: Box, origin: Point) -> Box:
    return box[0] - origin[0], box[1] - origin[1], box[2] - origin[0], box[3] - origin[1]


def corners(box: Box, box_format: BoxFormat) -> Box:
    x, y, a, b = box
    return (x, y, x + a, y + b) if box_format == "xywh" else box


def pixels_per_unit(box_format: BoxFormat, scale: float, size: Size) -> tuple[float, float]:
    return size if box_format == "fraction" else (scale, scale)


def in_pixels(
    box: Box, box_format: BoxFormat, scale: float, size: Size | None, field: str
) -> Rect | None:
    """A caller's box, checked and clipped to an image of this size. Errors call it `field`."""
    field = f"{field}: {list(box)}"
    x0, y0, x1, y1 = corners(box, box_format)
    if x1 <= x0 or y1 <= y0:
        raise InvalidRequest(
            f'{field} is empty; give [x0, y0, x1, y1], or box_format="xywh" for width and height'
        )
    if size is None:
        return None
    (across, down), (width, height) = pixels_per_unit(box_format, scale, size), size
    x0, y0, x1, y1 = x0 * across, y0 * down, x1 * across, y1 * down
    if max(x1, y1) <= 1 < min(width, height) and min(x1 - x0, y1 - y0) < 1:
        raise InvalidRequest(f'{field} is under a pixel; for 0 to 1, give box_format="fraction"')
    is_unseen = x0 >= width or y0 >= height or x1 <= 0 or y1 <= 0
    if is_unseen or min(x0 + width, y0 + height, 2 * width - x1, 2 * height - y1) < 0:
        raise InvalidRequest(
            f"{field} lies outside the {width}x{height} image; leave it out, or give the `scale`"
        )
    return clipped(corners(box, box_format), box_format, scale, size)


def clipped(box: Box, box_format: BoxFormat, scale: float, size: Size) -> Rect:
    """The pixels that a box's corners enclose. There is at least one."""
    (across, down), (width, height) = pixels_per_unit(box_format, scale, size), size
    x0, y0 = (
        min(max(0, int(box[0] * across)), width - 1),
        min(max(0, int(box[1] * down)), height - 1),
    )
    x1, y1 = min(width, math.ceil(box[2] * across)), min(height, math.ceil(box[3] * down))
    return x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)


def reading_order(rects: list[Corners]) -> list[Corners]:
    """Rows from the top, and each row from the left. Anything may follow the four corners."""
    row_end = -math.inf
    keyed = []
    for rect in sorted(rects, key=lambda rect: rect[1] + rect[3]):
        if (rect[1] + rect[3]) / 2 > row_end:
            row_end = rect[3]
        keyed.append((row_end, rect))
    return [rect for _, rect in sorted(keyed)]
