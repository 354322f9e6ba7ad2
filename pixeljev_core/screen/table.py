"""The element table. Each stage adds to the same rows, from the snapshot to the result."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, InstanceOf

from pixeljev_core.contract import Candidate, Decision
from pixeljev_core.geometry import Box, Point, Rect
from pixeljev_core.io.images import Picture
from pixeljev_core.snapshots.roles import KIND_OF_ROLE
from pixeljev_core.text import likeness, words


@dataclass(frozen=True)
class Appearance:
    """What an element's own pixels show."""

    lines: tuple[str, ...] = ()
    icon: NDArray[np.float32] | None = None
    is_photo: bool = False
    is_unread: bool = False
    """A logo, or writing that the reader does not know."""
    is_field: bool = False


class Row(Candidate):
    """One element. `box` is its corners in the caller's units."""

    raw_description: str | None = Field(default=None, repr=False)
    """The description with what may have been typed left in. It is never returned."""
    is_filled: bool = False
    pixel_box: Rect | None = None
    """The part of it that is on the screenshot."""
    unavailable: str | None = None
    """Why it cannot be acted on just now: "disabled", "off screen" and so on."""
    may_be_hidden: bool = False
    """It counts only if it can be seen where the snapshot puts it."""
    appearance: InstanceOf[Appearance] = Appearance()

    @property
    def text(self) -> str:
        return self.raw_description or super().text

    @property
    def was_read(self) -> bool:
        return not self.text.strip()

    @property
    def lines(self) -> tuple[str, ...]:
        """Its name if the caller gave one, or else what it says on the screen."""
        return self.appearance.lines if self.was_read else tuple(self.text.strip().splitlines())

    @property
    def label(self) -> str:
        return " ".join(self.lines)

    @property
    def kind(self) -> str | None:
        if self.role:
            return KIND_OF_ROLE.get(self.role.lower())
        return "field" if self.appearance.is_field else None

    @property
    def shown_part(self) -> tuple[str, ...]:
        """The words of its name that it shows: "Rename" on a button that is named "Rename File"."""
        name = set(words(self.label))
        lines = [line for line in map(words, self.appearance.lines) if name.intersection(line)]
        shown = tuple(word for line in lines for word in line)
        return shown if name.issuperset(shown) and len("".join(shown)) > 2 else ()

    @property
    def needs_caption(self) -> bool:
        """It says nothing of itself. What a field shows may be no more than its value."""
        if self.was_read and self.role and self.kind in ("field", "checkbox"):
            return True
        return not (self.label or self.is_icon or self.is_picture)

    @property
    def is_out_of_sight(self) -> bool:
        """Its place on the screen is blank, or says something other than its name."""
        look = self.appearance
        shown = [word for line in look.lines for word in words(line) if len(word) > 2]
        if not shown:
            return not (look.lines or look.is_photo or look.is_unread) and look.icon is None
        name = words(self.label)
        return all(map(str.isascii, name)) and not any(likeness(w, name, True) for w in shown)

    @property
    def is_picture(self) -> bool:
        """It has no name, and is for SigLIP to judge."""
        return self.is_photo or (self.was_read and self.appearance.is_unread)

    @property
    def is_photo(self) -> bool:
        is_declared = self.role in ("image", "img") and self.pixel_box is not None
        return self.was_read and (self.appearance.is_photo or is_declared)

    @property
    def is_icon(self) -> bool:
        """Icons often read as a stray letter or two, or carry a count on a badge."""
        is_wordless = sum(map(str.isalpha, self.label)) < (3 if self.was_read else 2)
        return self.appearance.icon is not None and is_wordless and not self.is_picture


@dataclass(frozen=True)
class Screen:
    """A screenshot, if there is one, and a row for each element in the caller's order."""

    picture: Picture | None
    rows: tuple[Row, ...]
    view: Box | None
    """The screenshot's extent in the caller's units."""

    @cached_property
    def available(self) -> list[Row]:
        """What may be chosen, sorted by content so that the caller's order cannot matter."""
        return sorted((row for row in self.rows if not row.unavailable), key=_content)

    @cached_property
    def unavailable(self) -> list[Row]:
        """What an instruction could name although it cannot be chosen."""
        return [row for row in self.rows if row.unavailable not in (None, "nested") and row.text]

    @property
    def left_out(self) -> dict[str, int]:
        return dict(Counter(row.unavailable for row in self.rows if row.unavailable))

    def in_pixels(self, point: Point) -> Point:
        """Where a point in the caller's units lies on the screenshot."""
        if not (self.picture and self.view):
            return point
        (x0, y0, x1, y1), (width, height) = self.view, self.picture.size
        return (point[0] - x0) * width / (x1 - x0), (point[1] - y0) * height / (y1 - y0)

    def ranked_by(self, decision: Decision) -> list[Row]:
        shares = decision.probabilities
        return sorted(self.available, key=lambda row: (-shares[row.id], row.id != decision.choice))


def _content(row: Row) -> tuple[object, ...]:
    x, y, right, bottom = row.pixel_box or (0, 0, 0, 0)
    return y, x, bottom, right, row.text, row.context or "", str(row.id)
