"""Likeness in meaning, to labels, captions, icons and pictures."""

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding import semantic
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.lexical import Overlap
from pixeljev_core.grounding.query import Description
from pixeljev_core.models.language_id import foreign_language
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.screen.structure import Flags, Numbers
from pixeljev_core.text import words

SYNONYM = 0.85
"""The English matcher's cosine between two names for one thing. Opposites fall below it."""


def by_meaning(
    models: ModelRegistry, index: Index, asked: Description, overlap: Overlap
) -> dict[str, ArrayLike]:
    name, phrase = asked.name, asked.phrase
    language = foreign_language(phrase) if len(phrase) > 12 or not phrase.isascii() else None
    texts = _of_texts(models, index, asked)
    # One word is too short for its language to be told, but the English vocabulary lacks it.
    is_translated = np.zeros(len(index.rows), bool)
    if name:
        is_english = np.array([semantic.is_english(models, text) for text in index.labels])
        is_translated = ~(is_english & semantic.is_english(models, name))
    across = np.maximum(texts["multilingual_name"], texts["multilingual_caption"])
    # The matcher tells "log out" for "sign out" from "sign up" for "sign in", in a short name.
    is_synonym = np.maximum(texts["english_name"], texts["english_caption"]) >= SYNONYM
    is_synonym &= len(words(name)) <= 3
    return {
        **texts,
        **_of_drawings(models, index, name, language is None),
        "is_foreign": language is not None,
        "is_translated": is_translated,
        "translation": is_translated * across,
        "close_translation": is_translated * (across - 0.6).clip(0) * 2.5,
        "close_meaning": (texts["english_name"] - 0.6).clip(0) * 2.5,
        "substitution": _has_other_words(index, name, overlap) & ~is_synonym,
    }


def _of_texts(models: ModelRegistry, index: Index, asked: Description) -> dict[str, Numbers]:
    name, phrase = asked.name, asked.phrase
    captions = [text.lower() for text in index.captions.texts]
    general = semantic.of_texts(models, "general", name or phrase, index.labels)
    columns = {"general_name": general, "general_behind": index.behind(general)}
    for encoder in ("english", "multilingual"):
        by_name = semantic.of_texts(models, encoder, name or phrase, index.labels)
        by_phrase = semantic.of_texts(models, encoder, phrase, index.labels)
        by_caption = semantic.of_texts(models, encoder, name, captions)
        columns |= {
            f"{encoder}_name": by_name,
            f"{encoder}_phrase": by_phrase,
            f"{encoder}_caption": by_caption,
            f"{encoder}_behind": index.behind(np.max([by_name, by_phrase, by_caption], axis=0)),
        }
    return columns


def _of_drawings(
    models: ModelRegistry, index: Index, name: str, is_english: bool
) -> dict[str, Numbers]:
    fixed = index.fixed
    icon = semantic.of_icons(models, name, index, is_english)
    picture = semantic.of_pictures(models, name, index)
    drawn = np.maximum(icon * fixed["is_icon"], picture * fixed["is_photo"])
    return {
        "icon": drawn,
        "icon_behind": index.behind(drawn),
        "nameless_icon": drawn * np.maximum(fixed["is_nameless"], fixed["was_read"]),
        "icon_beside_words": icon * (1 - fixed["is_icon"]),
        "unread": picture * fixed["is_unread"],
    }


def _has_other_words(index: Index, name: str, overlap: Overlap) -> Flags:
    """The labels that have some of the name's words, and a few others in place of the rest."""
    found, asked = np.zeros(len(index.rows), bool), words(name)[: len(overlap.weights)]
    starts = {word[:4] for word in asked}
    is_content = overlap.weights > overlap.weights.max(initial=0) / 2
    lacking = ((overlap.found < 0.6) & is_content[:, None]).sum(axis=0)
    for place in np.flatnonzero((overlap.matched > 0.2) & (lacking > 0) & (lacking <= 2)):
        row = index.rows[place]
        label = words((row.name or row.caption).partition("\n")[0])
        found[place] = 0 < sum(len(word) > 1 and word[:4] not in starts for word in label) <= 3
    return found
