"""Scores elements by a weighted sum of features, and asks whether the best is good enough."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from pixeljev_core.calibration import Calibration, Evidence, Scored, Scores
from pixeljev_core.contract import Frozen
from pixeljev_core.grounding.features import Columns, FeatureExtractor, Features
from pixeljev_core.grounding.task import GroundingTask
from pixeljev_core.models.language_id import foreign_language
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import FeatureWeights, Settings

DEFAULTS_FILE = Path(__file__).with_name("defaults.json")


class Defaults(Frozen):
    features: FeatureWeights
    calibration: Calibration


@cache
def defaults() -> Defaults:
    return Defaults.model_validate_json(DEFAULTS_FILE.read_bytes())


class Grounder:
    def __init__(self, models: ModelRegistry, settings: Settings) -> None:
        self.extractor = FeatureExtractor(models)
        self._weights = settings.features or defaults().features
        self._calibration = settings.calibrations.get("elements", defaults().calibration)

    def score(self, task: GroundingTask) -> Scored:
        features = self.extractor.extract(task.screen, task.instruction)
        evidence = as_evidence(task, features, self._weights)
        return Scored("elements", self._calibration, {"elements": evidence})


def as_evidence(task: GroundingTask, features: Features, weights: FeatureWeights) -> Evidence:
    ranking = _weighted(features.columns, weights.ranking)
    scores, unavailable = np.split(ranking, [len(task.candidates)])
    best, total = int(scores.argmax()), float(np.logaddexp.reduce(scores))
    # The log-odds that the target is on the screen, going by the element that fits best.
    presence = _weighted(features.columns, weights.presence) + weights.prior
    if len(unavailable) and unavailable.max() > scores[best] + 1:
        index = int(unavailable.argmax())
        if (sureness := presence[len(scores) + index]) > 0:
            row = task.screen.unavailable[index]
            absence = f"the element that fits best is {row.id}, which is {row.unavailable}"
            return Evidence(scores, features.models, total + 1 + sureness, absence=absence)
    doubt = None
    if not features.is_readable:
        doubt = "the instruction is in a language that the models cannot read"
    elif presence[best] > 0:
        doubt = features.doubts[best]
    elif _differ_in_language(features.labels, task.instruction):  # so it may only seem absent
        doubt = "the screen seems to be in another language; give the label as it stands there"
    return Evidence(scores, features.models, total - presence[best], doubt)


def _weighted(columns: Columns, weights: Mapping[str, float]) -> Scores:
    terms = [weights.get(name, 0) * column for name, column in columns.items()]
    return np.asarray(np.sum(terms, axis=0))


def _differ_in_language(labels: Sequence[str], instruction: str) -> bool:
    return foreign_language(" ".join(labels)[:2000]) not in (None, foreign_language(instruction))
