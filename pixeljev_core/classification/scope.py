"""Tells the questions that an adapter was fitted on from all others."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from pixeljev_core.classification.task import ClassificationTask
from pixeljev_core.contract import Request
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import QUESTIONS_FILE, Profile, Scope
from pixeljev_core.text import spaced

Asked = ClassificationTask | Request

_OPEN_ENDED = 0.2  # the share of cases with a question of their own, from which new ones are due
_ADMITTED = 0.9  # the share of such new questions that is let through
_LEAST_SIMILARITY = 0.5


class ScopeCheck:
    def __init__(self, models: ModelRegistry, profile: Profile, scope: Scope) -> None:
        self._models, self._profile, self._scope = models, profile, scope
        self._questions = set(scope.questions)

    @cached_property
    def _tensors(self) -> dict[str, NDArray[np.generic]]:
        return load_file(self._profile.file(QUESTIONS_FILE))

    def covers(self, task: ClassificationTask) -> bool:
        scope = self._scope
        if scope.classes and task.picture:
            has_the_ids = {str(candidate.id) for candidate in task.candidates} == {*scope.classes}
            return has_the_ids or _options(task) == sorted(map(_plain, scope.classes))
        if _digest(task) in self._questions:
            return True
        if scope.least_similarity is None:
            return False
        known = self._tensors["vectors"][self._tensors["has_image"] == _has_image(task)]
        [vector] = _embedded(self._models, [task])
        return bool((np.dot(known, vector) >= scope.least_similarity).any())


def fit_scope(models: ModelRegistry, requests: Sequence[Request], folder: Path) -> Scope:
    """The questions themselves and, if many are asked only once, others that are like those."""
    digests = [_digest(request) for request in requests]
    counts = Counter(digests)
    once = [r for r, digest in zip(requests, digests, strict=True) if counts[digest] == 1]
    if len(once) < max(2, _OPEN_ENDED * len(requests)):
        return Scope(questions=tuple(sorted(counts)))
    vectors = _embedded(models, once)
    has_image = np.array([_has_image(request) for request in once])
    save_file({"vectors": vectors, "has_image": has_image}, folder / QUESTIONS_FILE)
    # A question's nearest is itself, so the second nearest tells how near a new one would be.
    nearest = [np.partition(vectors @ vector, -2)[-2] for vector in vectors]
    least = max(float(np.quantile(nearest, 1 - _ADMITTED)), _LEAST_SIMILARITY)
    return Scope(questions=tuple(sorted(counts)), least_similarity=least)


def _has_image(asked: Asked) -> bool:
    return (asked.image if isinstance(asked, Request) else asked.picture) is not None


def _plain(text: str) -> str:
    return " ".join(spaced(text).casefold().split())


def _options(asked: Asked) -> list[str]:
    return sorted(_plain(candidate.text) for candidate in asked.candidates)


def _digest(asked: Asked) -> str:
    question = [_has_image(asked), _plain(asked.instruction), _options(asked)]
    return hashlib.sha256(json.dumps(question).encode()).hexdigest()[:16]


def _embedded(models: ModelRegistry, questions: Sequence[Asked]) -> NDArray[np.float32]:
    """Instruction and options count equally, so that a long one cannot drown the other."""
    encoder = models.sentences
    instructions = encoder.embed([asked.instruction for asked in questions])
    options = encoder.embed([", ".join(_options(asked)) for asked in questions])
    return np.hstack([instructions, options]) * np.float32(0.5**0.5)
