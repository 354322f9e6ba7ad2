"""How well labels, icons and pictures fit a phrase when the words themselves differ."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pixeljev_core.grounding.labels import icons_of, label_of, plain
from pixeljev_core.io.images import Picture
from pixeljev_core.models.imaging import squared
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.screen.appearance import crop
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Flags, Indices, Numbers
from pixeljev_core.text import symbol_names, words

if TYPE_CHECKING:
    from pixeljev_core.models.vectors import Vectors

_MOST_PICTURES, _MOST_TEXTS = 48, 150
_LONGEST_TEXT = 80  # characters


class Phrases:
    """Texts that are embedded when they are first compared."""

    def __init__(self, models: ModelRegistry, texts: Sequence[str]) -> None:
        self._models, self.texts = models, texts

    def cosines(self, asked: Vectors | None) -> Numbers:
        """0 for an empty text."""
        if asked is None or not any(self.texts):
            return np.zeros(len(self.texts))
        vectors, numbers = self._embedded
        return np.append(np.einsum("td,d->t", vectors, asked), 0)[numbers]

    @cached_property
    def _embedded(self) -> tuple[Vectors, Indices]:
        numbers = {text: number for number, text in enumerate(sorted(set(self.texts) - {""}))}
        vectors = self._models.matcher.embed(list(numbers))
        return vectors, np.array([numbers.get(text, -1) for text in self.texts])


class Meanings:
    """What a screen's rows say and show."""

    def __init__(self, models: ModelRegistry, scene: Scene) -> None:
        self._models, self._scene = models, scene
        self.labels = Phrases(models, _labels(scene))
        self.captions = Phrases(models, [plain(row.caption) for row in scene.rows])
        shown = np.flatnonzero(scene.is_target & scene.is_shown)
        named = [(place, *icon) for place in shown for icon in icons_of(scene.rows[place])]
        self._icon_places = np.array([place for place, _, _ in named], np.intp)
        self._icon_shares = np.array([share for _, _, share in named], float)
        self.icon_names = Phrases(models, [name for _, name, _ in named])

    @cached_property
    def are_english(self) -> Flags:
        return np.array([is_english(self._models, text) for text in self.labels.texts])

    def icon_cosines(self, asked: Vectors | None) -> tuple[Numbers, Numbers]:
        """That of the best of an icon's names, and the mean by their probabilities."""
        places, shares, cosines = (
            self._icon_places,
            self._icon_shares,
            self.icon_names.cosines(asked),
        )
        best, sums, totals = np.zeros((3, len(self._scene.rows)))
        np.maximum.at(best, places, cosines)
        np.add.at(sums, places, shares * cosines)
        np.add.at(totals, places, shares)
        return best, sums / totals.clip(0.3)

    @cached_property
    def pictures(self) -> Indices:
        """The largest of the controls that are photos or logos."""
        scene = self._scene
        places = np.flatnonzero(scene.is_control & [r.is_photo or r.is_unread for r in scene.rows])
        areas = scene.structure.extents[places].prod(axis=1)
        return places[np.argsort(-areas, kind="stable")][:_MOST_PICTURES]

    def picture_fits(self, phrase: str) -> Numbers:
        """SigLIP's log-odds, brought to the range of a cosine."""
        found = np.zeros(len(self._scene.rows))
        if phrase and len(self.pictures):
            logits = self._models.siglip.logits(self._crops, [f"a photo of {phrase}."])
            found[self.pictures] = logits[:, 0] / 15 + 2 / 3
        return found.clip(0, 0.8)

    @cached_property
    def _crops(self) -> list[Picture]:
        picture = self._scene.screen.picture
        boxes = filter(None, (self._scene.rows[place].pixel_box for place in self.pictures))
        return [Picture(squared(crop(picture, box))) for box in boxes] if picture else []


def vector_of(models: ModelRegistry, phrase: str) -> Vectors | None:
    spelt = phrase if any(map(str.isalnum, phrase)) else " ".join(symbol_names(phrase)) or phrase
    return models.matcher.embed_alone(spelt.lower()) if phrase else None


def is_english(models: ModelRegistry, text: str) -> bool:
    """One word is too short for its language to be told, but the English vocabulary lacks it."""
    known = [word in models.english_words for word in words(text) if word.isalpha()]
    return text.isascii() and 2 * sum(known) >= len(known) + (len(known) == 2)


def _labels(scene: Scene) -> list[str]:
    """What is embedded of each row: all controls, and the first of the short texts in view."""
    labels, texts = [], set[str]()
    for place, row in enumerate(scene.rows):
        label = label_of(row) if row.is_control or (row.is_target and scene.is_shown[place]) else ""
        if label and not row.is_control:
            is_worded = bool(re.search(r"[^\W\d]{2}", label)) and len(label) < _LONGEST_TEXT
            label = label if is_worded and (len(texts) < _MOST_TEXTS or label in texts) else ""
            texts.add(label)
        labels.append(label)
    return labels
