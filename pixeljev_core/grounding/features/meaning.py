"""Likeness in meaning, to labels, captions, icons and pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding import semantic
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.lexical import Overlap
from pixeljev_core.grounding.query import Description
from pixeljev_core.screen.structure import Flags, Numbers
from pixeljev_core.text import words

if TYPE_CHECKING:
    from pixeljev_core.models.vectors import Vectors

_SYNONYM, _SAME_COMMAND = 0.85, 0.92  # cosines


def by_meaning(index: Index, asked: Description, overlap: Overlap) -> dict[str, ArrayLike]:
    models, name, phrase = index.models, asked.name, asked.phrase
    vectors = {
        "name": semantic.vector_of(models, name or phrase),
        "phrase": semantic.vector_of(models, phrase),
        "whole": asked.gist,
    }
    columns: dict[str, Numbers] = {}
    for part, vector in vectors.items():
        columns |= {f"{part}_{key}": v for key, v in _cosines(index, vector).items()}
    is_translated = np.zeros(len(index.rows), bool)
    if name:
        is_translated = ~(index.meanings.are_english & semantic.is_english(models, name))
    worded = np.maximum(columns["name_label"], columns["name_caption"])
    # "Log out" may stand for "sign out". "Every week" is embedded as near to "every month".
    is_reworded = np.zeros(len(index.rows), bool)
    for place in np.flatnonzero(worded >= _SAME_COMMAND):
        row = index.rows[place]
        is_reworded[place] = words(row.name or row.caption)[1:] == words(name)[1:]
    substitution = _has_other_words(index, name, overlap) & ~is_reworded
    is_synonym = (worded >= _SYNONYM) & ~substitution & (len(words(name)) <= 3)
    picture, fixed = index.meanings.picture_fits(name), index.fixed
    return {
        **columns,
        "is_translated": is_translated,
        "is_synonym": is_synonym,
        "close_meaning": (worded - 0.6).clip(0) * 2.5,
        "substitution": substitution,
        "nameless_icon": columns["name_icon"] * np.maximum(fixed["is_nameless"], fixed["was_read"]),
        "photo": picture * fixed["is_photo"],
        "unread": picture * fixed["is_unread"],
    }


def _cosines(index: Index, asked: Vectors | None) -> dict[str, Numbers]:
    label = index.meanings.labels.cosines(asked)
    caption = index.meanings.captions.cosines(asked)
    icon, mean_icon = index.meanings.icon_cosines(asked)
    is_icon = index.fixed["is_icon"]
    best = np.max([label, caption, (icon + mean_icon) / 2 * np.maximum(is_icon, 0.8)], axis=0)
    return {
        "label": label,
        "caption": caption,
        "icon": icon * is_icon,
        "mean_icon": mean_icon * is_icon,
        "side_icon": icon * (1 - is_icon),
        "best": best,
        "behind": 2 * index.behind(best),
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
