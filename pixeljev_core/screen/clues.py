"""Gathers, for each element, the numbers that speak for or against it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pixeljev_core.runtime.models import Models
from pixeljev_core.scorers import Scores
from pixeljev_core.screen import meaning
from pixeljev_core.screen.context import look_alikes, surroundings
from pixeljev_core.screen.languages import READABLE, foreign_language
from pixeljev_core.screen.position import of_kind, ruled_out
from pixeljev_core.screen.query import Query, parse
from pixeljev_core.screen.sight import Seen, Sight
from pixeljev_core.screen.wording import Wording, compare, named_lines
from pixeljev_core.task import Task

Clues = dict[str, Scores]

_MOST_KEYWORDS = 16


@dataclass(frozen=True)
class Findings:
    """What is known about the candidates and then the decoys, before any weighting."""

    clues: Clues
    doubts: list[str | None]
    is_readable: bool
    models: dict[str, str]


class Detective:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.sight = Sight(models)

    def investigate(self, task: Task) -> Findings:
        query, language = parse(task.instruction), foreign_language(task.instruction)
        elements = self.sight.see(task.picture, [*task.candidates, *task.decoys])
        groups = look_alikes(elements)
        wordings = [compare(query, element, (), False) for element in elements]
        # Once an element bears the very name, neither context nor pictures can change the answer.
        is_named = any(wording.exact >= 0.9 and not wording.place_words for wording in wordings)
        if not is_named:
            wordings = self._in_context(task, query, elements, groups)
        pictures = [] if is_named else [i for i, e in enumerate(elements) if e.is_picture]

        clues = _word_clues(query, elements, groups, wordings)
        clues |= self._meaning_clues(query, elements, wordings, is_english=language is None)
        clues |= self._picture_clues(task, query, elements, pictures)
        is_readable = language is None or language in READABLE or is_named
        return Findings(
            clues, [w.doubt for w in wordings], is_readable, self._used(task, bool(pictures))
        )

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
            lines = read.get(index, []) if given is None else given.splitlines()
            if index not in twins and (element.label or element.is_icon):
                lines = named_lines(query, lines, given is None)
            wordings.append(compare(query, element, lines, given is None))
        return wordings

    def _meaning_clues(
        self, query: Query, elements: list[Seen], wordings: list[Wording], is_english: bool
    ) -> Clues:
        labels = [element.label.lower() for element in elements]
        readings = [[wording.phrase.lower() for wording in wordings]]
        readings += [[query.head.lower()] * len(elements)] if query.head else []
        direct, glossed = np.max(
            [meaning.of_labels(self._models, r, labels) for r in readings], axis=0
        )
        icons = np.zeros(len(elements))
        if any(element.look.glyph is not None for element in elements):
            icons = np.max(
                [meaning.of_icons(self._models, r, elements, is_english) for r in readings], axis=0
            )
        keyword = meaning.of_keywords(self._models, query.words[:_MOST_KEYWORDS], labels)
        is_icon = _flags([element.is_icon for element in elements])
        has_words = _flags([bool(label) for label in labels]) * (1 - is_icon)
        return {
            "meaning": direct * has_words,
            "glossed": np.maximum(glossed, [wording.exact for wording in wordings]) * has_words,
            "keyword": keyword * has_words * (not query.is_quotation),
            "icon": icons * is_icon,
            "named_icon": (icons - 0.2).clip(0) * (1 - is_icon),
            "is_icon": is_icon,
            # A quoted name that nothing spells out is an icon's. A goal is more often met by words.
            "is_quoted_icon": is_icon * query.is_quotation,
            "is_wordy_icon": is_icon * min(len(query.words) / 6, 1),
            "is_misfit_icon": is_icon * (query.kind in ("field", "link", "tab")),
            "is_goal_icon": is_icon * (not query.is_command),
        }

    def _picture_clues(
        self, task: Task, query: Query, elements: list[Seen], pictures: list[int]
    ) -> Clues:
        fits, is_picture = np.zeros((2, len(elements)))
        if task.picture and pictures:
            odds = meaning.of_pictures(
                self._models, query.target, task.picture, [elements[i] for i in pictures]
            )
            fits[pictures], is_picture[pictures] = odds / 10 + 1, 1
        is_photo = is_picture * _flags([element.is_photo for element in elements])
        is_unread = is_picture - is_photo
        return {
            "photo": fits * is_photo,
            "is_photo": is_photo,
            "unread": fits * is_unread,
            "is_unread": is_unread,
        }

    def _used(self, task: Task, saw_pictures: bool) -> dict[str, str]:
        encoders = [*self._models.sentences.values()]
        sources = [e.source for e in encoders] + (
            [self._models.siglip.source] if saw_pictures else []
        )
        used = {source.name: source.revision for source in sources}
        if any(candidate.box for candidate in task.candidates):
            used["pixeljev/reader"] = self._models.reader.revision
            used["pixeljev/glyphs"] = self._models.glyphs.revision
        return used


def _word_clues(
    query: Query, elements: list[Seen], groups: list[list[int]], wordings: list[Wording]
) -> Clues:
    exact, near, headed, precision, placed = np.array(
        [(w.exact, w.near, w.headed, w.precision, w.placed) for w in wordings], float
    ).T
    if counted := of_kind(query, elements, wordings):  # "The second link" names no label.
        groups, exact[counted] = [counted], 1
    is_out, is_twin = np.zeros((2, len(elements)))
    for group in groups:
        is_twin[group] = len(group) > 1
        is_out[ruled_out(query, group, elements, wordings)] = 1
    is_bare = _flags(
        [
            not (e.label or e.is_icon or e.is_picture) or (not e.label and e.kind == "checkbox")
            for e in elements
        ]
    )
    return {
        "exact": exact,
        "near": near * (exact.max() < 0.9),
        "headed": headed,
        "precision": precision * query.is_command,
        "row": (placed > 0) * is_twin * (1 - is_bare),
        "caption": placed * is_bare,
        "is_bare": is_bare,
        "ruled_out": is_out,
        "field": _flags([element.kind == query.kind == "field" for element in elements]),
    }


def _flags(values: Sequence[bool]) -> Scores:
    return np.array(values, float)
