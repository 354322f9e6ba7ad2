"""How well labels, icons and pictures fit a phrase when the words themselves differ."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from pixeljev_core.calibration import Scores
from pixeljev_core.grounding.glossary import commands, translations
from pixeljev_core.io.images import Picture
from pixeljev_core.models.imaging import squared
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.screen.appearance import crop
from pixeljev_core.screen.table import Row
from pixeljev_core.text import words

_IGNORED = {"a", "an", "the", "my", "i", "your", "this"}
_LONGEST_KEY = 10  # Each Chinese or Japanese character is a word.


def of_labels(models: ModelRegistry, phrases: Sequence[str], labels: Sequence[str]) -> Scores:
    """Each label's likeness to its phrase: as it stands or through the glossary."""
    english = _similarity(models, "english", phrases, labels)
    # This encoder rates everything higher, so it is brought to the English one's range.
    likeness: Scores = np.maximum(
        english, 1.3 * _similarity(models, "multilingual", phrases, labels) - 0.4
    )
    if found := [(i, *gloss) for i, label in enumerate(labels) for gloss in _glosses_of(label)]:
        indices, glosses, worths = zip(*found, strict=True)
        through = _similarity(models, "english", [phrases[i] for i in indices], glosses)
        np.maximum.at(likeness, list(indices), through * worths)
    return likeness


def of_keywords(models: ModelRegistry, keywords: Sequence[str], labels: Sequence[str]) -> Scores:
    """Each label's likeness to the one word that suits it best, which a sentence would dilute."""
    vectors = models.sentences["english"].embed([*keywords, *labels])
    pairs = np.einsum("kd,ld->kl", vectors[: len(keywords)], vectors[len(keywords) :])
    return np.asarray(pairs.max(axis=0), float)


def of_icons(
    models: ModelRegistry, phrases: Sequence[str], rows: Sequence[Row], is_english: bool
) -> Scores:
    distinct = sorted(set(phrases))
    moved = models.icons.phrases(
        {key: each.embed(distinct) for key, each in models.sentences.items()}
    )
    # A name of a word or two is too short for its language to be told, but English keeps it whole.
    share = np.array(
        [[0.7 * (is_english and models.sentences["english"].knows(p))] for p in distinct]
    )
    table = share * moved["english"] + (1 - share) * moved["multilingual"]
    vectors = dict(zip(distinct, table, strict=True))
    return np.array(
        [
            0.0 if row.appearance.icon is None else float(row.appearance.icon @ vectors[phrase])
            for phrase, row in zip(phrases, rows, strict=True)
        ]
    )


def of_pictures(
    models: ModelRegistry, phrase: str, picture: Picture, rows: Sequence[Row]
) -> Scores:
    """SigLIP's log-odds for each element's crop."""
    crops = [Picture(squared(crop(picture, e.pixel_box))) for e in rows if e.pixel_box]
    return models.siglip.logits(crops, [f"a photo of {phrase}."])[:, 0].astype(float)


def _similarity(
    models: ModelRegistry, encoder: str, ones: Sequence[str], others: Sequence[str]
) -> Scores:
    vectors = models.sentences[encoder].embed([*ones, *others])
    return np.asarray((vectors[: len(ones)] * vectors[len(ones) :]).sum(axis=1), float)


def _key(label: str) -> tuple[str, ...]:
    return tuple(word for word in words(label) if word not in _IGNORED and not word.isdigit())


@lru_cache(2**12)
def _glosses_of(label: str) -> list[tuple[str, float]]:
    """The glossary's entry for the longest start of the label, worth less if that is not all."""
    key = _key(label)
    for length in range(min(len(key), _LONGEST_KEY), 0, -1):
        if glosses := _glosses().get(key[:length]):
            return [(gloss, 0.7 + 0.3 * length / len(key)) for gloss in glosses]
    return []


@cache
def _glosses() -> dict[tuple[str, ...], list[str]]:
    found: dict[tuple[str, ...], list[str]] = {}
    for command in commands():
        for label in command.labels:
            found.setdefault(_key(label), []).extend([*command.labels, *command.purposes])
    for name, meanings in translations().items():
        glosses = [gloss for english in meanings for gloss in found.get(_key(english), [english])]
        found.setdefault(_key(" ".join(name)), glosses)
    return found
