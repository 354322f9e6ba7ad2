"""The form that every snapshot format is read into."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pixeljev_core import limits
from pixeljev_core.contract import Box, BoxFormat
from pixeljev_core.errors import InvalidRequest

Size = tuple[int, int]
Point = tuple[float, float]

DEVICE_SCALES = (1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.625, 2.75, 3, 3.5, 4)


@dataclass(eq=False)
class Node:
    role: str
    name: str = ""
    """Never what was typed into a field, which may be a password."""
    box: Box | None = None
    id: str | int | None = None
    """The source's own. It is used if no other element has it."""
    actionable: bool = False
    left_out: str | None = None
    """Why it cannot be acted on just now: "disabled", "hidden" and so on."""
    children: list[Node] = field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)


@dataclass(frozen=True)
class Snapshot:
    root: Node
    find_scale: Callable[[Size], float | None] = lambda _: 1
    """Pixels of a screenshot of this size in one unit of the boxes, if the snapshot tells."""
    find_origin: Callable[[Size, float], Point] = lambda *_: (0, 0)
    """Where that screenshot's corner lies among the boxes, at this scale."""
    box_format: BoxFormat = "xyxy"


def check_depth(depth: int) -> None:
    if depth > limits.SNAPSHOT_DEPTH:
        raise InvalidRequest(
            f"snapshot: is nested over the limit of {limits.SNAPSHOT_DEPTH} levels"
        )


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
