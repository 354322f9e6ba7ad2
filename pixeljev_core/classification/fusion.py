"""Sends each question to the scorers that its calibration gives a weight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pixeljev_core.calibration import Calibration, Route, Scored
from pixeljev_core.classification.letters import Letters
from pixeljev_core.classification.probe import ProbeScorer
from pixeljev_core.classification.reranker import Reranker
from pixeljev_core.classification.similarity import Similarity
from pixeljev_core.classification.task import ClassificationTask, Scorer
from pixeljev_core.contract import Frozen
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import Profile, Settings

if TYPE_CHECKING:
    from pixeljev_core.models.vlm.model import VisionLanguageModel

DEFAULTS_FILE = Path(__file__).with_name("defaults.json")


class Defaults(Frozen):
    encoders: dict[Route, Calibration]
    families: dict[str, dict[Route, Calibration]]
    """The routes that need a language model, by its family."""


@cache
def defaults() -> Defaults:
    return Defaults.model_validate_json(DEFAULTS_FILE.read_bytes())


class Fusion:
    def __init__(self, models: ModelRegistry, profile: Profile | None) -> None:
        settings = profile.settings if profile else Settings(models={})
        self._fitted, adapter = settings.calibrations, settings.adapter
        self._models, self._is_adapted = models, adapter is not None
        similarity = Similarity(models)
        # The keys are those of `provenance.weights`, which profiles store too.
        self._scorers: dict[str, Scorer] = {
            "letters": Letters(self._vlm),
            "match": similarity,
            "judge": Reranker(self._vlm, similarity, adapter.most_options if adapter else 0),
        }
        self._probe = None
        if profile and settings.probe:
            self._probe = self._scorers["probe"] = ProbeScorer(models, profile, settings.probe)

    def score(self, tasks: Sequence[ClassificationTask]) -> list[Scored]:
        tasks = [self._routed(task) for task in tasks]
        results = [Scored(task.route, self._calibration(task), {}) for task in tasks]
        for name, scorer in self._scorers.items():
            needed = [i for i, result in enumerate(results) if name in result.calibration.weights]
            if needed:
                found = scorer.score([tasks[index] for index in needed])
                for index, evidence in zip(needed, found, strict=True):
                    results[index].evidence[name] = evidence
        return results

    def _vlm(self) -> VisionLanguageModel:
        return self._models.adapted_vlm if self._is_adapted else self._models.vlm

    def _routed(self, task: ClassificationTask) -> ClassificationTask:
        if self._probe and self._probe.applies_to(task):
            return replace(task, route="probe")
        return task

    def _calibration(self, task: ClassificationTask) -> Calibration:
        if known := self._fitted.get(task.route) or defaults().encoders.get(task.route):
            return known
        return defaults().families[self._vlm().family.name][task.route]
