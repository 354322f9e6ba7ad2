"""Scores UI elements by a weighted sum of clues from their names, pixels and surroundings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pixeljev_core.runtime.models import Models
from pixeljev_core.scorers import Evidence, Scores
from pixeljev_core.screen import meaning
from pixeljev_core.screen.context import look_alikes, surroundings
from pixeljev_core.screen.languages import READABLE, foreign_language
from pixeljev_core.screen.position import meant
from pixeljev_core.screen.query import Query, parse
from pixeljev_core.screen.sight import Seen, Sight
from pixeljev_core.screen.wording import Wording, compare
from pixeljev_core.task import Task


@dataclass(frozen=True)
class Findings:
    """Everything that is known about the candidates and then the decoys, before any weighting."""

    clues: dict[str, Scores]
    doubts: list[str | None]
    models: dict[str, str]


class Elements:
    def __init__(self, models: Models, weights: Mapping[str, float]) -> None:
        self._models, self._weights = models, weights
        self.sight = Sight(models)

    def score(self, tasks: Sequence[Task]) -> list[Evidence]:
        return [as_evidence(task, self.investigate(task), self._weights) for task in tasks]

    def investigate(self, task: Task) -> Findings:
        query = parse(task.instruction)
        elements = self.sight.see(task.picture, [*task.candidates, *task.decoys])
        groups = look_alikes(elements)
        wordings = [compare(query, element, (), False) for element in elements]
        # Once an element bears the very name, neither context nor pictures can change the answer.
        is_named = any(w.exact == 1 and not w.place_words for w in wordings)
        if not is_named:
            wordings = self._in_context(task, query, elements, groups)

        language = foreign_language(task.instruction)
        clues = _word_clues(query, elements, groups, wordings)
        clues |= self._meaning_clues(elements, wordings, is_english=language is None)
        models = {each.source.name: each.source.revision for each in self._models.sentences.values()}
        if any(candidate.box for candidate in task.candidates):
            models["pixeljev/reader"] = self._models.reader.revision
            models["pixeljev/glyphs"] = self._models.glyphs.revision

        pictures = [i for i, e in enumerate(elements) if e.look.is_picture and e.was_read]
        clues["picture"], clues["is_picture"] = np.zeros((2, len(elements)))
        if task.picture and pictures and not is_named:
            shown = [elements[i] for i in pictures]
            odds = meaning.of_pictures(self._models, query.target, task.picture, shown)
            clues["picture"][pictures], clues["is_picture"][pictures] = odds / 10 + 1, 1
            models[self._models.siglip.source.name] = self._models.siglip.source.revision
        return Findings(clues, [_doubt(wording, language) for wording in wordings], models)

    def _in_context(
        self, task: Task, query: Query, elements: list[Seen], groups: list[list[int]]
    ) -> list[Wording]:
        read: dict[int, list[str]] = {}
        if task.picture and any(c.box and c.context is None for c in task.candidates):
            read = surroundings(elements, groups, self.sight.read_all(task.picture))
        return [
            compare(query, element, read.get(index, ()), True)
            if element.candidate.context is None
            else compare(query, element, element.candidate.context.splitlines(), False)
            for index, element in enumerate(elements)
        ]

    def _meaning_clues(
        self, elements: list[Seen], wordings: list[Wording], is_english: bool
    ) -> dict[str, Scores]:
        phrases = [wording.phrase.lower() for wording in wordings]
        direct, glossed = meaning.of_labels(self._models, phrases, elements)
        icons = np.zeros(len(elements))
        if any(element.look.glyph is not None for element in elements):
            icons = meaning.of_icons(self._models, phrases, elements, is_english)
        is_icon = np.array([element.is_icon for element in elements], float)
        return {
            "meaning": direct * (1 - is_icon),
            "glossed": glossed * (1 - is_icon),
            "icon": icons * is_icon,
            "is_icon": is_icon,
            "named_icon": (icons - 0.2).clip(0) * (1 - is_icon),
        }


def as_evidence(task: Task, findings: Findings, weights: Mapping[str, float]) -> Evidence:
    total = np.sum([weights[name] * clue for name, clue in findings.clues.items()], axis=0)
    scores, decoys = np.split(total, [len(task.candidates)])
    nothing, doubt = weights["nothing"], findings.doubts[int(scores.argmax())]
    if len(decoys) and decoys.max() > max(scores.max() + 1, nothing):
        absence = f"the element that fits best is {task.decoys[int(decoys.argmax())].id}"
        return Evidence(scores, findings.models, decoys.max(), absence=absence)
    if doubt and doubt != _UNREADABLE and scores.max() < nothing:
        doubt = None
    return Evidence(scores, findings.models, nothing, doubt)


_UNREADABLE = "the instruction is in a language that the models cannot read"


def _doubt(wording: Wording, language: str | None) -> str | None:
    if language and language not in READABLE and not wording.exact:
        return _UNREADABLE
    if wording.mismatch:
        return f'nothing on or near the best element says "{wording.mismatch}"'
    return None


def _word_clues(
    query: Query, elements: list[Seen], groups: list[list[int]], wordings: list[Wording]
) -> dict[str, Scores]:
    is_twin, ruled_out = np.zeros((2, len(elements)))
    for group in groups:
        is_twin[group], ruled_out[group] = len(group) > 1, 1
        ruled_out[meant(query, group, elements, wordings)] = 0
    placed = np.array([wording.placed for wording in wordings])
    is_bare = np.array([not (e.label or e.is_icon or e.look.is_picture) for e in elements], float)
    is_kind = np.array([element.kind == query.kind is not None for element in elements], float)
    return {
        "exact": np.array([wording.exact for wording in wordings]),
        "near": np.array([wording.near for wording in wordings]),
        "recall": np.array([wording.recall for wording in wordings]),
        "precision": np.array([wording.precision for wording in wordings]),
        "row": (placed > 0) * is_twin * (1 - is_bare),
        "caption": placed * is_bare,
        "is_bare": is_bare,
        "ruled_out": ruled_out,
        "field": is_kind * (query.kind == "field"),
    }
