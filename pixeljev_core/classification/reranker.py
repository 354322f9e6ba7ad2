"""The language model on as many options as it reads well, asked in both orders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pixeljev_core.calibration import Evidence
from pixeljev_core.classification.letters import as_evidence
from pixeljev_core.classification.task import ClassificationTask, Scorer
from pixeljev_core.models.vlm.question import Question

if TYPE_CHECKING:
    from pixeljev_core.models.vlm.model import VisionLanguageModel


class Reranker:
    def __init__(
        self, vlm: Callable[[], VisionLanguageModel], shortlister: Scorer, reads: int
    ) -> None:
        self._vlm, self._shortlister, self._reads = vlm, shortlister, reads

    def score(self, tasks: Sequence[ClassificationTask]) -> list[Evidence]:
        model = self._vlm()
        reads = max(model.family.reads, self._reads)
        shortlists = [self._shortlist(task, reads) for task in tasks]
        answers = model.read(
            [
                Question(task.picture, task.instruction, order)
                for task, (options, _) in zip(tasks, shortlists, strict=True)
                for order in (options, options[::-1])
            ]
        )
        found = []
        for task, (options, helpers), forward, backward in zip(
            tasks, shortlists, answers[::2], answers[1::2], strict=True
        ):
            mean = dict(zip(options, (forward + backward[::-1]).astype(float) / 2, strict=True))
            scores = np.array([mean.get(c.text, min(mean.values())) for c in task.candidates])
            evidence = as_evidence(
                model, task, scores, float(np.exp([forward, backward]).sum() / 2)
            )
            found.append(replace(evidence, models=evidence.models | helpers))
        return found

    def _shortlist(self, task: ClassificationTask, most: int) -> tuple[list[str], dict[str, str]]:
        """Distinct descriptions in alphabetical order, and the models that picked them."""
        texts = [candidate.text for candidate in task.candidates]
        if len(set(texts)) <= most:
            return sorted(set(texts)), {}
        [evidence] = self._shortlister.score([task])
        ranked = dict.fromkeys(
            texts[index] for index in np.argsort(-evidence.scores, kind="stable")
        )
        return sorted(list(ranked)[:most]), evidence.models
