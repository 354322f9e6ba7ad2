"""Finds the things that an instruction places its target by. Their names must match whole."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.lexical import content_terms
from pixeljev_core.grounding.matcher import kind_fit
from pixeljev_core.grounding.places import narrowed, region_fit
from pixeljev_core.grounding.query import Description
from pixeljev_core.screen.structure import Flags, Numbers
from pixeljev_core.screen.table import TAKES_VALUE, TOGGLES

Scorer = Callable[[Description], Numbers]

_MOST_PARTS = 3
_GUESSED = 0.3
_ALIKE = 1.0  # Rows whose scores are this near are equally good anchors.


@dataclass(frozen=True)
class Anchor:
    parts: tuple[Flags, ...]
    """The rows that have its words. Those may be spread over several cells, each a part."""
    sureness: float
    """1 if all was found to the letter, and less if by meaning or in part."""


def find_anchor(index: Index, asked: Description, score: Scorer) -> Anchor:
    parts, lacking = _by_terms(index, asked)
    if parts and not lacking:
        return Anchor((_narrowed(index, parts[0], asked), *parts[1:]), 1)
    has_words = index.names.overlap(asked.name, lambda _: True).matched
    if re.fullmatch(r"[a-z ]+", asked.name) and has_words.max() > 0.89:
        return Anchor((_in_view(index, has_words > 0.89),), 0.8)  # as vendor-rates.xlsx is said
    if parts or re.search(r"\d|\w[-_.@]\w", asked.name):
        return Anchor(tuple(parts), _GUESSED if parts else 0)
    return _by_meaning(index, asked, score)


def _by_meaning(index: Index, asked: Description, score: Scorer) -> Anchor:
    """An icon, a translation, or whatever has a colour or a state."""
    scores = np.where(index.scene.is_target & index.scene.is_shown, score(asked), -np.inf)
    best = scores.max()
    rows = _narrowed(index, scores > best - _ALIKE * (2.5 if asked.ordinal else 1), asked)
    if not rows.any() or (asked.name and best < -2):
        return Anchor((), 0)
    if not asked.name:
        return Anchor((rows,), 0.9)
    # Christina is not Christine. What is meant by another word is not spelt almost alike.
    spelt = [
        partial_ratio(asked.name.lower(), index.rows[p].name.lower()) for p in np.flatnonzero(rows)
    ]
    return Anchor((rows,), _GUESSED if max(spelt) > 70 or best < 0 else 0.7)


def _by_terms(index: Index, asked: Description) -> tuple[list[Flags], list[str]]:
    """The rows with the most of the name, then those with the most of the rest, and so on."""
    if not asked.name:
        return [], []
    exact = np.maximum(index.names.exact(asked.name), index.names.exact(asked.phrase))
    if (exact >= 0.9).any():
        exact_rows = _in_view(index, exact >= 0.9)
        if index.scene.is_shown[exact_rows].any():
            return [exact_rows], []
    lacking, parts = content_terms(asked.name), list[Flags]()
    hits = {term: _with_term(index, term) for term in lacking}
    while lacking and len(parts) < _MOST_PARTS:
        counts = np.sum([hits[term] for term in lacking], axis=0)
        if not counts.any():
            break
        parts.append(rows := _in_view(index, counts == counts.max()))
        lacking = [term for term in lacking if not hits[term][rows.argmax()]]
    if len(parts) > 1:  # Rows that tied for the first part may each have had another of its words.
        terms = [term for term in hits if term not in lacking]
        parts = [_in_view(index, hits[term]) for term in terms[: _MOST_PARTS + 1]]
    return parts, lacking


def _with_term(index: Index, term: str) -> Flags:
    forms = {term}
    if term.isalpha() and len(term) > 3:
        forms |= {f"{term}s", term.removesuffix("s")}
    found = [each.with_term(form) for form in forms for each in (index.names, index.contents)]
    return np.asarray(np.any(found, axis=0))


def _in_view(index: Index, rows: Flags) -> Flags:
    shown = rows & index.scene.is_shown
    return shown if shown.any() else rows


def _narrowed(index: Index, rows: Flags, asked: Description) -> Flags:
    structure = index.structure
    if asked.kind in (*TAKES_VALUE, *TOGGLES):  # Its label stands for a field.
        rows = np.isin(structure.groups, structure.groups[rows])
    for preferred in (
        structure.within(structure.kinds == asked.kind) & bool(asked.kind),
        kind_fit(index, asked.kind) == 1,
        index.in_state(asked.state) > 0 if asked.state else rows,
        region_fit(structure, asked.regions) > 0,
    ):
        rows = rows & preferred if (rows & preferred).any() else rows
    if not asked.ordinal and (asked.name or not asked.regions):
        return rows
    chosen = narrowed(structure, np.flatnonzero(rows), replace(asked, style=""))
    return np.isin(structure.places, chosen)
