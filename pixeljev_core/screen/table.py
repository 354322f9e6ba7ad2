"""The element table. Each stage adds to the same rows, from the snapshot to the result."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pixeljev_core.contract import Decision
from pixeljev_core.geometry import Box, Point, Rect
from pixeljev_core.io.images import Picture

TAKES_VALUE = ("field", "dropdown", "slider")
TOGGLES = ("checkbox", "radio")


@dataclass(frozen=True)
class Appearance:
    """What an element's own pixels show."""

    lines: tuple[str, ...] = ()
    icon: NDArray[np.float32] | None = None
    """The icon model's vector, if it shows an icon and no words."""
    is_photo: bool = False
    is_unread: bool = False
    """A logo, or writing that the reader does not know."""
    is_field: bool = False
    icon_names: tuple[tuple[str, float], ...] = ()
    """What icon sets would call its icon, even one beside words, with probabilities."""


@dataclass(kw_only=True, slots=True)
class Row:
    """A control, a piece of text or a container. Only `description` is ever returned."""

    id: str | int = ""
    """Empty if a caller has no way to refer to it."""
    description: str | None = None
    role: str | None = None
    box: Box | None = None
    """Its corners in the caller's units."""
    pixel_box: Rect | None = None
    """The part of it that is on the screenshot."""

    kind: str = ""
    """Its canonical role."""
    is_control: bool = False
    is_target: bool = False
    """An instruction may mean it. Containers and the parts of a control are not."""
    unavailable: str | None = None
    """Why it cannot be acted on just now: "disabled", "off screen" and so on."""
    overlap: str | None = None
    """What else the tree puts in its place: a "control", or a "layer" such as a menu."""
    state: frozenset[str] = frozenset()

    parent: int = -1
    group: int = -1
    """Rows that do one job share this, as a tick box and its label do. -1 stands alone."""

    name: str = field(default="", repr=False)
    """Its own words, with anything that may have been typed left in."""
    caption: str = field(default="", repr=False)
    """The label that stands beside a field."""
    content: str = field(default="", repr=False)
    """A field's value, or what a control shows where that is not its name."""
    options: tuple[str, ...] = field(default=(), repr=False)
    hint: str = field(default="", repr=False)
    context: str | None = field(default=None, repr=False)
    """The text of its row, if the caller gave that."""
    was_read: bool = False
    """Its name is from the pixels."""
    appearance: Appearance = field(default=Appearance(), repr=False)

    @property
    def is_photo(self) -> bool:
        is_declared = self.kind == "image" and self.is_control and self.pixel_box is not None
        is_large = not self.is_icon
        return (self.was_read or not self.name) and (
            self.appearance.is_photo or (is_declared and is_large)
        )

    @property
    def is_unread(self) -> bool:
        return (self.was_read or not self.name) and self.appearance.is_unread and not self.is_photo

    @property
    def is_icon(self) -> bool:
        return self.appearance.icon is not None


@dataclass(frozen=True, eq=False)
class Screen:
    """A screenshot, if there is one, and its rows in the tree's order or else the caller's."""

    picture: Picture | None
    rows: tuple[Row, ...]
    view: Box | None
    """The screenshot's extent in the caller's units."""
    viewport: Box | None = None
    """Where a click can land, which on a capture of a whole page is less."""
    is_tree: bool = False

    @cached_property
    def available(self) -> list[Row]:
        """What may be chosen, in an order that the caller's cannot change."""
        named = [row for row in self.rows if row.id != ""]
        found = [row for row in named if row.is_target and not row.unavailable]
        # A result needs a `choice` even where its status can only be "absent".
        found = found or [row for row in named if row.is_target] or named[:1]
        return found if self.is_tree else sorted(found, key=_content)

    @property
    def left_out(self) -> dict[str, int]:
        return dict(Counter(r.unavailable for r in self.rows if r.unavailable and r.is_control))

    def bytes_held(self) -> int:
        """Roughly, for the caches."""
        return 1000 * len(self.rows) + (self.picture.pixels.nbytes if self.picture else 0)

    def in_pixels(self, point: Point) -> Point:
        """Where a point in the caller's units lies on the screenshot."""
        if not (self.picture and self.view):
            return point
        (x0, y0, x1, y1), (width, height) = self.view, self.picture.size
        return (point[0] - x0) * width / (x1 - x0), (point[1] - y0) * height / (y1 - y0)

    def in_units(self, point: Point) -> Point:
        if not (self.picture and self.view):
            return point
        (x0, y0, x1, y1), (width, height) = self.view, self.picture.size
        return x0 + point[0] * (x1 - x0) / width, y0 + point[1] * (y1 - y0) / height

    def ranked_by(self, decision: Decision) -> list[Row]:
        shares = decision.probabilities
        return sorted(self.available, key=lambda row: (-shares[row.id], row.id != decision.choice))


def _content(row: Row) -> tuple[object, ...]:
    x, y, right, bottom = row.pixel_box or row.box or (0, 0, 0, 0)
    return y, x, bottom, right, row.name, row.context or "", str(row.id)
