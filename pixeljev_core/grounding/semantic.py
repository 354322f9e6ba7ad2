"""How well labels, icons and pictures fit a phrase when the words themselves differ."""

from collections.abc import Sequence

import numpy as np

from pixeljev_core.grounding.index import Index
from pixeljev_core.io.images import Picture
from pixeljev_core.models.imaging import squared
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.screen.appearance import crop
from pixeljev_core.screen.structure import Indices, Numbers
from pixeljev_core.text import words

_MOST_PICTURES = 48


def of_texts(models: ModelRegistry, encoder: str, phrase: str, texts: Sequence[str]) -> Numbers:
    """The cosine to each text, or 0 for an empty one. "general" is English without the adapter."""
    distinct = sorted(set(texts) - {""})
    if not (phrase and distinct):
        return np.zeros(len(texts))
    model = models.sentences["english"] if encoder == "general" else models.matchers[encoder]
    vectors = model.embed([phrase.lower(), *distinct])
    cosines = dict(zip(distinct, (vectors[1:] * vectors[0]).sum(axis=1).tolist(), strict=True))
    return np.array([cosines.get(text, 0) for text in texts], float)


def is_english(models: ModelRegistry, text: str) -> bool:
    known = [models.matchers["english"].has_word(word) for word in words(text) if word.isalpha()]
    return text.isascii() and 2 * sum(known) >= len(known) + (len(known) == 2)


def of_icons(models: ModelRegistry, phrase: str, index: Index, is_english: bool) -> Numbers:
    icons = [row.appearance.icon for row in index.rows]
    if not phrase or all(icon is None for icon in icons):
        return np.zeros(len(icons))
    phrase = phrase.lower()
    moved = models.icons.phrases({key: e.embed([phrase]) for key, e in models.sentences.items()})
    # A name of a word or two is too short for its language to be told, but English keeps it whole.
    share = 0.7 * (is_english and models.sentences["english"].knows(phrase))
    vector = share * moved["english"][0] + (1 - share) * moved["multilingual"][0]
    return np.array([0 if icon is None else float(icon @ vector) for icon in icons], float)


def pictures_of(index: Index) -> Indices:
    """The largest of the controls that are photos or logos."""
    is_picture = (index.fixed["is_photo"] > 0) | (index.fixed["is_unread"] > 0)
    places = np.flatnonzero(is_picture & index.scene.is_control)
    return places[np.argsort(-index.fixed["size"][places], kind="stable")][:_MOST_PICTURES]


def of_pictures(models: ModelRegistry, phrase: str, index: Index) -> Numbers:
    """SigLIP's log-odds, brought to the range of a cosine."""
    found, picture = np.zeros(len(index.rows)), index.scene.screen.picture
    if phrase and picture and len(places := pictures_of(index)):
        boxes = filter(None, (index.rows[place].pixel_box for place in places))
        crops = [Picture(squared(crop(picture, box))) for box in boxes]
        found[places] = models.siglip.logits(crops, [f"a photo of {phrase}."])[:, 0] / 15 + 2 / 3
    return found.clip(0, 0.8)
