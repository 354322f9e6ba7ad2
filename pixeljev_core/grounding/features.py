"""Computes, for each element, the numbers that speak for or against it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pixeljev_core.calibration import Scores
from pixeljev_core.grounding import semantic
from pixeljev_core.grounding.glossary import in_english
from pixeljev_core.grounding.matcher import Match, compare, named_lines
from pixeljev_core.grounding.parser import Query, parse
from pixeljev_core.grounding.resolver import of_kind, ruled_out
from pixeljev_core.io.images import Picture
from pixeljev_core.models.language_id import READABLE, foreign_language
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.screen.appearance import PixelReader
from pixeljev_core.screen.layout import look_alikes, surroundings
from pixeljev_core.screen.table import Row, Screen
from pixeljev_core.text import lines_of, without_shortcut

Columns = dict[str, Scores]

_NAMED = 0.8
_MOST_KEYWORDS = 16
_HIDDEN = "the best element seems to be covered, or scrolled out of sight"


@dataclass(frozen=True)
class Features:
    """What is known about the available rows and then the unavailable ones, before weighting."""

    columns: Columns
    """A feature that is left out is zero for every row."""
    doubts: list[str | None]
    models: dict[str, str]
    is_readable: bool = True
    labels: Sequence[str] = ()


class FeatureExtractor:
    def __init__(self, models: ModelRegistry) -> None:
        self._models = models
        self.pixels = PixelReader(models)

    def extract(self, screen: Screen, instruction: str) -> Features:
        """Cheap features come first. Once a row bears the very name, dearer ones are skipped."""
        query = parse(instruction)
        rows = self.pixels.with_appearance(screen.picture, screen.available) + screen.unavailable
        groups = look_alikes(rows)
        matches = [compare(query, row, (), False) for row in rows]
        if not any(match.exact >= _NAMED and not match.place_words for match in matches):
            matches = self._in_context(screen.picture, query, rows, groups)
        columns = _word_features(query, rows, groups, matches)
        hidden = [row.may_be_hidden and row.is_out_of_sight for row in rows]
        columns["is_hidden"] = _flags(hidden)
        doubts = [_HIDDEN if flag else m.doubt for flag, m in zip(hidden, matches, strict=True)]
        used = {}
        if any(row.pixel_box for row in rows):
            used["pixeljev/reader"] = self._models.ocr.revision
            used["pixeljev/glyphs"] = self._models.icons.revision
        if columns["exact"].max() >= _NAMED:
            return Features(columns | {"meaning": columns["exact"]}, doubts, used)

        language = foreign_language(instruction)
        columns["near"] = np.array([match.near for match in matches], float)
        columns |= self._semantic_features(query, rows, matches, is_english=language is None)
        sources = [encoder.source for encoder in self._models.sentences.values()]
        if screen.picture and any(row.is_picture for row in rows):
            columns |= self._picture_features(screen.picture, query, rows)
            sources.append(self._models.siglip.source)
        used |= {source.name: source.revision for source in sources}
        labels = [row.label for row in rows if not row.was_read]
        return Features(columns, doubts, used, language is None or language in READABLE, labels)

    def _in_context(
        self, picture: Picture | None, query: Query, rows: list[Row], groups: list[list[int]]
    ) -> list[Match]:
        read: dict[int, list[str]] = {}
        if picture and any(row.pixel_box and row.context is None for row in rows):
            read = surroundings(rows, groups, self.pixels.all_lines(picture))
        twins = {index for group in groups if len(group) > 1 for index in group}
        matches = []
        for index, row in enumerate(rows):
            lines = read.get(index, []) if row.context is None else lines_of(row.context)
            if index not in twins and (row.label or row.is_icon):
                lines = named_lines(query, lines, row.context is None)
            matches.append(compare(query, row, lines, row.context is None))
        return matches

    def _semantic_features(
        self, query: Query, rows: list[Row], matches: list[Match], is_english: bool
    ) -> Columns:
        models, labels = self._models, [without_shortcut(e.label).lower() for e in rows]
        readings = [[match.phrase.lower() for match in matches]]
        translated = in_english(query.head or query.target)
        for other in [*filter(None, [query.head]), *translated]:
            readings.append([other.lower()] * len(rows))
        exact = np.array([match.exact for match in matches])
        likeness = np.max([exact, *(semantic.of_labels(models, r, labels) for r in readings)], 0)
        keyword = semantic.of_keywords(models, query.words[:_MOST_KEYWORDS], labels)
        icons = np.zeros(len(rows))
        if any(row.appearance.icon is not None for row in rows):
            is_english |= bool(translated)
            icons = np.max([semantic.of_icons(models, r, rows, is_english) for r in readings], 0)
        is_icon = _flags([row.is_icon for row in rows])
        has_words = _flags([bool(label) for label in labels]) * (1 - is_icon)
        return {
            "meaning": likeness * has_words,
            "keyword": keyword * has_words * (not query.is_quotation),
            "icon": icons * is_icon,
            "named_icon": (icons - 0.2).clip(0) * (1 - is_icon),
            "is_icon": is_icon,
            # A quoted name that nothing spells out is an icon's. A goal is more often met by words.
            "is_quoted_icon": is_icon * query.is_quotation,
            "is_goal_icon": is_icon * (not query.is_command),
        }

    def _picture_features(self, picture: Picture, query: Query, rows: list[Row]) -> Columns:
        is_picture = _flags([row.is_picture for row in rows])
        is_photo = _flags([row.is_photo for row in rows])
        is_unread, fits = is_picture - is_photo, np.zeros(len(rows))
        shown = [row for row in rows if row.is_picture]
        fits[is_picture > 0] = (
            semantic.of_pictures(self._models, query.target, picture, shown) / 10 + 1
        )
        return {
            "photo": fits * is_photo,
            "is_photo": is_photo,
            "unread": fits * is_unread,
            "is_unread": is_unread,
        }


def _word_features(
    query: Query, rows: list[Row], groups: list[list[int]], matches: list[Match]
) -> Columns:
    exact, headed, placed = np.array([(w.exact, w.headed, w.placed) for w in matches], float).T
    if counted := of_kind(query, rows, matches):  # "The second link" names no label.
        groups, exact[counted] = [counted], 1
    is_out, is_twin = np.zeros((2, len(rows)))
    for group in groups:
        is_twin[group] = len(group) > 1
        is_out[ruled_out(query, group, rows, matches)] = 1
    is_bare = _flags([row.needs_caption for row in rows])
    return {
        "exact": exact,
        "headed": headed,
        "row": (placed > 0) * is_twin * (1 - is_bare),
        "caption": placed * is_bare,
        "is_bare": is_bare,
        "ruled_out": is_out,
        "field": _flags([e.kind == query.kind in ("field", "checkbox") for e in rows]),
    }


def _flags(values: Sequence[bool]) -> Scores:
    return np.array(values, float)
