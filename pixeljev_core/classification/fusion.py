"""Sends each question to the scorers that its calibration gives a weight."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from pixeljev_core.calibration import Calibration, Route, Scored
from pixeljev_core.classification.letters import Letters
from pixeljev_core.classification.probe import ProbeScorer
from pixeljev_core.classification.reranker import Reranker
from pixeljev_core.classification.similarity import Similarity
from pixeljev_core.classification.task import ClassificationTask, Scorer
from pixeljev_core.contract import Frozen
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import Profile, Settings

DEFAULTS_FILE = Path(__file__).with_name("defaults.json")


class Defaults(Frozen):
    encoders: dict[Route, Calibration]
    families: dict[str, dict[Route, Calibration]]
    """The routes that need a language model, by its family."""


@cache
def defaults() -> Defaults:
    return Defaults.model_validate_json(DEFAULTS_FILE.read_bytes())


class Classifier:
    def __init__(self, models: ModelRegistry, profile: Profile | None) -> None:
        settings = profile.settings if profile else Settings(models={})
        self._models, self._fitted = models, settings.mixes
        similarity = Similarity(models)
        # The keys are those of `provenance.weights`, which profiles store too.
        self._scorers: dict[str, Scorer] = {
            "letters": Letters(models),
            "match": similarity,
            "judge": Reranker(models, similarity, settings.adapter_reads),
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

    def _routed(self, task: ClassificationTask) -> ClassificationTask:
        if self._probe and self._probe.applies_to(task):
            return replace(task, route="probe")
        return task

    def _calibration(self, task: ClassificationTask) -> Calibration:
        if known := self._fitted.get(task.route) or defaults().encoders.get(task.route):
            return known
        return defaults().families[self._models.vlm.family.name][task.route]
