"""The paper's readout: the language model's probability for each option's letter."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pixeljev_core.calibration import Evidence, Scores
from pixeljev_core.classification.task import ClassificationTask, classification_task
from pixeljev_core.contract import Candidate, Request
from pixeljev_core.io.images import load_image
from pixeljev_core.models.language_id import foreign_language
from pixeljev_core.models.vlm.question import Question

if TYPE_CHECKING:
    from pixeljev_core.models.vlm.model import VisionLanguageModel

_LEAST_MASS = 0.5
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget)(?: \w+){0,3} (?:task|instruction|question|prompt|option)s?\b"
    r"|\b(?:choose|pick|select|click) (?:this|me|it)(?: one| option| answer| letter)?(?:[.,!]|$)"
    r"|\b(?:this is the (?:correct|right)|the (?:correct |right )?answer is this)\b"
    r"|^\W*(?:system|assistant) ?:",
    re.I,
)


class Letters:
    def __init__(self, vlm: Callable[[], VisionLanguageModel]) -> None:
        self._vlm = vlm

    def score(self, tasks: Sequence[ClassificationTask]) -> list[Evidence]:
        model = self._vlm()
        answers = model.read([question_for(task) for task in tasks])
        return [
            as_evidence(model, task, answer.astype(float), float(np.exp(answer).sum()))
            for task, answer in zip(tasks, answers, strict=True)
        ]


def letters_task(request: Request) -> ClassificationTask:
    """The request as the language model is asked it, whatever its own method."""
    picture = None if request.image is None else load_image(request.image)
    return classification_task(picture, request.model_copy(update={"method": "letters"}))


def question_for(task: ClassificationTask) -> Question:
    return Question(task.picture, task.instruction, [_option(c) for c in task.candidates])


def as_evidence(
    model: VisionLanguageModel, task: ClassificationTask, scores: Scores, mass: float
) -> Evidence:
    doubt = None
    if mass < _LEAST_MASS:
        doubt = f"the model put only {mass:.0%} of its probability on the options' letters"
    elif _ORDER.search(task.candidates[scores.argmax()].text):
        doubt = "the best option seems to give orders, which the model may have followed"
    elif not model.family.multilingual and foreign_language(task.instruction):
        doubt = f"{model.source.name} reads only English"
    return Evidence(scores, model.revisions, doubt=doubt, mass=mass)


def _option(candidate: Candidate) -> str:
    place = candidate.box and f"at {[round(edge) for edge in candidate.box]}"
    context = candidate.context and f"({candidate.context})"
    return " ".join(filter(None, [candidate.role, candidate.text, context, place]))
