"""The paper's readout: the language model's probability for each option's letter."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pixeljev_core.contract import Candidate
from pixeljev_core.language.question import Question
from pixeljev_core.runtime.models import Models
from pixeljev_core.scorers import Evidence, Scores
from pixeljev_core.screen.languages import foreign_language
from pixeljev_core.task import Task

if TYPE_CHECKING:
    from pixeljev_core.language.model import LanguageModel

_LEAST_MASS = 0.5
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget)(?: \w+){0,3} (?:task|instruction|question|prompt|option)s?\b"
    r"|\b(?:choose|pick|select|click) (?:this|me|it)(?: one| option| answer| letter)?(?:[.,!]|$)"
    r"|\b(?:this is the (?:correct|right)|the (?:correct |right )?answer is this)\b"
    r"|^\W*(?:system|assistant) ?:",
    re.I,
)


class Letters:
    def __init__(self, models: Models) -> None:
        self._models = models

    def score(self, tasks: Sequence[Task]) -> list[Evidence]:
        model = self._models.language
        answers = model.read([question_for(task) for task in tasks])
        return [
            as_evidence(model, task, answer.astype(float), float(np.exp(answer).sum()))
            for task, answer in zip(tasks, answers, strict=True)
        ]


def question_for(task: Task) -> Question:
    return Question(task.picture, task.instruction, [_option(c) for c in task.candidates])


def as_evidence(model: LanguageModel, task: Task, scores: Scores, mass: float) -> Evidence:
    doubt = None
    if mass < _LEAST_MASS:
        doubt = f"the model put only {mass:.0%} of its probability on the options' letters"
    elif _ORDER.search(task.candidates[scores.argmax()].text):
        doubt = "the best option seems to give orders, which the model may have followed"
    elif not model.family.multilingual and foreign_language(task.instruction):
        doubt = f"{model.source.name} reads only English"
    return Evidence(scores, {model.source.name: model.source.revision}, doubt=doubt, mass=mass)


def _option(candidate: Candidate) -> str:
    place = candidate.box and f"at {[round(edge) for edge in candidate.box]}"
    context = candidate.context and f"({candidate.context})"
    return " ".join(filter(None, [candidate.role, candidate.text, context, place]))
