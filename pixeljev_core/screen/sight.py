"""Looks at each element's own pixels, once, whatever is later asked about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pixeljev_core.contract import Box, Candidate
from pixeljev_core.images import Picture
from pixeljev_core.runtime.cache import Cache, content_key
from pixeljev_core.runtime.models import Models
from pixeljev_core.screen.ink import Pixels, glyph_image, ink, shrunk
from pixeljev_core.screen.words import likeness, words

if TYPE_CHECKING:
    from pixeljev_core.encoders.reader import Line
    from pixeljev_core.encoders.vectors import Vectors

_ROLES = {
    "field": "textbox searchbox combobox spinbutton textfield securetextfield searchfield edittext "
    "autocompletetextview input textarea",
    "checkbox": "checkbox switch radio radiobutton togglebutton",
    "button": "button imagebutton",
    "link": "link a",
    "tab": "tab",
    "menu": "menuitem option select spinner",
}
_KIND_OF_ROLE = {role: kind for kind, roles in _ROLES.items() for role in roles.split()}


@dataclass(frozen=True)
class Look:
    lines: tuple[str, ...] = ()
    glyph: Vectors | None = None
    is_photo: bool = False
    is_unread: bool = False
    """A logo, or writing that the reader does not know."""
    is_field: bool = False


@dataclass(frozen=True)
class Seen:
    """A candidate together with how it looks."""

    candidate: Candidate
    look: Look

    @property
    def was_read(self) -> bool:
        return not self.candidate.text.strip()

    @property
    def lines(self) -> tuple[str, ...]:
        """Its name if the caller gave one, or else what it says on the screen."""
        return self.look.lines if self.was_read else tuple(self.candidate.text.strip().splitlines())

    @property
    def label(self) -> str:
        return " ".join(self.lines)

    @property
    def kind(self) -> str | None:
        if self.candidate.role:
            return _KIND_OF_ROLE.get(self.candidate.role.lower())
        return "field" if self.look.is_field else None

    @property
    def shown_part(self) -> tuple[str, ...]:
        """The words of its name that it shows: "Rename" on a button that is named "Rename File"."""
        name = set(words(self.label))
        lines = [line for line in map(words, self.look.lines) if name.intersection(line)]
        shown = tuple(word for line in lines for word in line)
        return shown if name.issuperset(shown) and len("".join(shown)) > 2 else ()

    @property
    def needs_caption(self) -> bool:
        """It says nothing of itself. What a field shows may be no more than its value."""
        if self.was_read and self.candidate.role and self.kind in ("field", "checkbox"):
            return True
        return not (self.label or self.is_icon or self.is_picture)

    @property
    def is_out_of_sight(self) -> bool:
        """Its place on the screen is blank, or says something other than its name."""
        look = self.look
        shown = [word for line in look.lines for word in words(line) if len(word) > 2]
        if not shown:
            return not (look.lines or look.is_photo or look.is_unread) and look.glyph is None
        name = words(self.label)
        return all(map(str.isascii, name)) and not any(likeness(w, name, True) for w in shown)

    @property
    def is_picture(self) -> bool:
        """It has no name, and is for SigLIP to judge."""
        return self.is_photo or (self.was_read and self.look.is_unread)

    @property
    def is_photo(self) -> bool:
        is_declared = self.candidate.role in ("image", "img") and self.candidate.box is not None
        return self.was_read and (self.look.is_photo or is_declared)

    @property
    def is_icon(self) -> bool:
        """Icons often read as a stray letter or two, or carry a count on a badge."""
        is_wordless = sum(map(str.isalpha, self.label)) < (3 if self.was_read else 2)
        return self.look.glyph is not None and is_wordless and not self.is_picture


class Sight:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.looks: Cache[Look] = Cache(32 * 2**20, lambda _: 1500)
        self.screens: Cache[list[Line]] = Cache(16 * 2**20, lambda lines: 400 * len(lines))

    def see(self, picture: Picture | None, candidates: Sequence[Candidate]) -> list[Seen]:
        crops = [crop(picture, c.box) for c in candidates if picture and c.box]
        looks = iter(self.looks.get_many(crops, self._look, content_key))
        return [Seen(c, next(looks) if picture and c.box else Look()) for c in candidates]

    def read_all(self, picture: Picture) -> list[Line]:
        return self.screens.get(
            picture.sha256, lambda: self._models.reader.read([picture.pixels])[0]
        )

    def _look(self, crops: list[Pixels]) -> list[Look]:
        crops = [
            shrunk(pixels, 1500) if min(pixels.shape[:2]) > 1000 else pixels for pixels in crops
        ]
        texts = [
            _without_specks([line.text for line in found])
            for found in self._models.reader.read(crops)
        ]
        glyphs = [glyph_image(pixels) for pixels in crops]
        icons = iter(self._models.glyphs.icons([glyph for glyph in glyphs if glyph is not None]))
        return [
            _describe(pixels, lines, None if glyph is None else next(icons))
            for pixels, lines, glyph in zip(crops, texts, glyphs, strict=True)
        ]


def crop(picture: Picture, box: Box) -> Pixels:
    x0, y0, x1, y1 = map(int, box)
    return picture.pixels[y0:y1, x0:x1]


def _without_specks(lines: list[str]) -> tuple[str, ...]:
    """Beside real words, a lone letter is more likely a piece of an icon."""
    real = [line for line in lines if sum(map(str.isalnum, line)) > 1 or line in "234567890"]
    return tuple(real or lines)


def _describe(pixels: Pixels, lines: tuple[str, ...], glyph: Vectors | None) -> Look:
    height, width = pixels.shape[:2]
    inner = pixels[height // 6 : height - height // 6, width // 20 : width - width // 20]
    marked = ink(inner) > 70
    sample = pixels[:: max(1, height // 24), :: max(1, width // 24)].reshape(-1, 3) // 8
    ground = np.unique(sample @ np.array([1024, 32, 1]), return_counts=True)[1].max() / len(sample)
    is_photo = min(height, width) >= 28 and ground < 0.3
    is_legible = any(len(word) > 2 for line in lines for word in words(line))
    is_writing = glyph is None and not is_legible and marked.mean() > 0.01
    is_field = width > 5 * height and marked[:, marked.shape[1] * 2 // 3 :].mean() < 0.03
    return Look(
        lines, None if is_photo else glyph, bool(is_photo), bool(is_writing), bool(is_field)
    )
