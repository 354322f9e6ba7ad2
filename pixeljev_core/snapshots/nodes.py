"""The form that every snapshot format is read into."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pixeljev_core import limits
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box, BoxFormat, Point, Size

DEVICE_SCALES = (1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.625, 2.75, 3, 3.5, 4)


@dataclass(eq=False)
class Node:
    role: str
    name: str = ""
    """Fit to be returned: `typed_text` takes out what was typed, which may be a password."""
    box: Box | None = None
    id: str | int | None = None
    """The source's own. It is used if no other element has it."""
    actionable: bool = False
    left_out: str | None = None
    """Why it cannot be acted on just now: "disabled", "hidden" and so on."""
    children: list[Node] = field(default_factory=list)
    value: str = field(default="", repr=False)
    """What the field holds. It is never returned."""
    raw_name: str = field(default="", repr=False)
    """The name as it came, where part of it may have been typed. It is only matched against."""
    is_target: bool = False
    """It is no control, but can be pointed at, as plain text can."""
    state: set[str] = field(default_factory=set)
    """Any of "checked", "unchecked", "selected" and "expanded"."""
    hint: str = field(default="", repr=False)
    """What its developers call it: a link's address, or a resource's id."""
    options: tuple[str, ...] = field(default=(), repr=False)
    """Those of a native dropdown, which cannot be clicked themselves."""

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
    is_web: bool = False
    """A page may be of any width, and its screenshot may be taller than its viewport."""


def check_depth(depth: int) -> None:
    if depth > limits.SNAPSHOT_DEPTH:
        raise InvalidRequest(
            f"snapshot: is nested over the limit of {limits.SNAPSHOT_DEPTH} levels"
        )
