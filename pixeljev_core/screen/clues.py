"""Gathers, for each element, the numbers that speak for or against it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pixeljev_core.images import Picture
from pixeljev_core.runtime.models import Models
from pixeljev_core.scorers import Scores
from pixeljev_core.screen import meaning
from pixeljev_core.screen.context import look_alikes, surroundings
from pixeljev_core.screen.glossary import in_english
from pixeljev_core.screen.languages import READABLE, foreign_language
from pixeljev_core.screen.position import of_kind, ruled_out
from pixeljev_core.screen.query import Query, parse
from pixeljev_core.screen.sight import Seen, Sight
from pixeljev_core.screen.wording import Wording, compare, named_lines
from pixeljev_core.screen.words import lines_of, without_shortcut
from pixeljev_core.task import Task

Clues = dict[str, Scores]

_NAMED = 0.8
_MOST_KEYWORDS = 16
_HIDDEN = "the best element seems to be covered, or scrolled out of sight"


@dataclass(frozen=True)
class Findings:
    """What is known about the candidates and then the decoys, before any weighting."""

    clues: Clues
    """A clue that is left out is zero for every element."""
    doubts: list[str | None]
    models: dict[str, str]
    is_readable: bool = True
    labels: Sequence[str] = ()


class Detective:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.sight = Sight(models)

    def investigate(self, task: Task) -> Findings:
        """Cheap clues come first. Once an element bears the very name, dearer ones are skipped."""
        query = parse(task.instruction)
        elements = self.sight.see(task.picture, [*task.candidates, *task.decoys])
        groups = look_alikes(elements)
        wordings = [compare(query, element, (), False) for element in elements]
        if not any(wording.exact >= _NAMED and not wording.place_words for wording in wordings):
            wordings = self._in_context(task, query, elements, groups)
        clues, doubts = _word_clues(query, elements, groups, wordings), [w.doubt for w in wordings]
        hidden = [e.candidate.id in task.may_be_hidden and e.is_out_of_sight for e in elements]
        clues["is_hidden"] = _flags(hidden)
        doubts = [_HIDDEN if flag else doubt for flag, doubt in zip(hidden, doubts, strict=True)]
        used = {}
        if any(candidate.box for candidate in task.candidates):
            used["pixeljev/reader"] = self._models.reader.revision
            used["pixeljev/glyphs"] = self._models.glyphs.revision
        if clues["exact"].max() >= _NAMED:
            return Findings(clues | {"meaning": clues["exact"]}, doubts, used)

        language = foreign_language(task.instruction)
        clues["near"] = np.array([wording.near for wording in wordings], float)
        clues |= self._meaning_clues(query, elements, wordings, is_english=language is None)
        sources = [encoder.source for encoder in self._models.sentences.values()]
        if task.picture and any(element.is_picture for element in elements):
            clues |= self._picture_clues(task.picture, query, elements)
            sources.append(self._models.siglip.source)
        used |= {source.name: source.revision for source in sources}
        labels = [element.label for element in elements if not element.was_read]
        return Findings(clues, doubts, used, language is None or language in READABLE, labels)

    def _in_context(
        self, task: Task, query: Query, elements: list[Seen], groups: list[list[int]]
    ) -> list[Wording]:
        read: dict[int, list[str]] = {}
        if task.picture and any(c.box and c.context is None for c in task.candidates):
            read = surroundings(elements, groups, self.sight.read_all(task.picture))
        twins = {index for group in groups if len(group) > 1 for index in group}
        wordings = []
        for index, element in enumerate(elements):
            given = element.candidate.context
            lines = read.get(index, []) if given is None else lines_of(given)
            if index not in twins and (element.label or element.is_icon):
                lines = named_lines(query, lines, given is None)
            wordings.append(compare(query, element, lines, given is None))
        return wordings

    def _meaning_clues(
        self, query: Query, elements: list[Seen], wordings: list[Wording], is_english: bool
    ) -> Clues:
        models, labels = self._models, [without_shortcut(e.label).lower() for e in elements]
        readings = [[wording.phrase.lower() for wording in wordings]]
        translated = in_english(query.head or query.target)
        for other in [*filter(None, [query.head]), *translated]:
            readings.append([other.lower()] * len(elements))
        exact = np.array([wording.exact for wording in wordings])
        likeness = np.max([exact, *(meaning.of_labels(models, r, labels) for r in readings)], 0)
        keyword = meaning.of_keywords(models, query.words[:_MOST_KEYWORDS], labels)
        icons = np.zeros(len(elements))
        if any(element.look.glyph is not None for element in elements):
            is_english |= bool(translated)
            icons = np.max([meaning.of_icons(models, r, elements, is_english) for r in readings], 0)
        is_icon = _flags([element.is_icon for element in elements])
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

    def _picture_clues(self, picture: Picture, query: Query, elements: list[Seen]) -> Clues:
        is_picture = _flags([element.is_picture for element in elements])
        is_photo = _flags([element.is_photo for element in elements])
        is_unread, fits = is_picture - is_photo, np.zeros(len(elements))
        shown = [element for element in elements if element.is_picture]
        fits[is_picture > 0] = (
            meaning.of_pictures(self._models, query.target, picture, shown) / 10 + 1
        )
        return {
            "photo": fits * is_photo,
            "is_photo": is_photo,
            "unread": fits * is_unread,
            "is_unread": is_unread,
        }


def _word_clues(
    query: Query, elements: list[Seen], groups: list[list[int]], wordings: list[Wording]
) -> Clues:
    exact, headed, placed = np.array([(w.exact, w.headed, w.placed) for w in wordings], float).T
    if counted := of_kind(query, elements, wordings):  # "The second link" names no label.
        groups, exact[counted] = [counted], 1
    is_out, is_twin = np.zeros((2, len(elements)))
    for group in groups:
        is_twin[group] = len(group) > 1
        is_out[ruled_out(query, group, elements, wordings)] = 1
    is_bare = _flags([element.needs_caption for element in elements])
    return {
        "exact": exact,
        "headed": headed,
        "row": (placed > 0) * is_twin * (1 - is_bare),
        "caption": placed * is_bare,
        "is_bare": is_bare,
        "ruled_out": is_out,
        "field": _flags([e.kind == query.kind in ("field", "checkbox") for e in elements]),
    }


def _flags(values: Sequence[bool]) -> Scores:
    return np.array(values, float)
