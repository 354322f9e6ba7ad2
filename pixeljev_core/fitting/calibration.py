"""Fits the weights, the temperature and the threshold to labelled evidence."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import beta

from pixeljev_core.calibration import Calibration, Evidence, Scores, combine, softmax
from pixeljev_core.engine import Task

NEVER = 1.01
_CERTAINTY = 0.9
_PULL = 0.2  # towards the starting weights, or a handful of right answers would mean certainty


@dataclass(frozen=True)
class Observation:
    evidence: Mapping[str, Evidence]
    answers: tuple[int, ...]
    """The places in the task of the candidates that are right, if any is."""


def places_of(right: Collection[str], task: Task) -> tuple[int, ...]:
    ids = [str(task.candidates[place].id) for place in range(len(task.candidates))]
    return tuple(place for place, id in enumerate(ids) if id in right)


def fit_weights(observations: Sequence[Observation], start: Calibration) -> Calibration:
    """Minimise the negative log-likelihood. With one scorer this is the paper's temperature."""

    def scaled(logs: Scores) -> Calibration:
        raw = np.array(list(start.weights.values())) * np.exp(logs)
        temperature = sum(start.weights.values()) / raw.sum()
        weights = dict(zip(start.weights, (raw * temperature).tolist(), strict=True))
        return Calibration(weights=weights, temperature=temperature, threshold=start.threshold)

    def loss(logs: Scores) -> float:
        calibration = scaled(logs)
        surprise = 0.0
        for each in observations:
            logits = combine(each.evidence, calibration)
            right = logsumexp(logits[list(each.answers) or [-1]])  # The last is that of nothing.
            if right > -np.inf:
                surprise += logsumexp(logits) - right
        return float(surprise + _PULL * (logs**2).sum())

    count = len(start.weights)
    return scaled(minimize(loss, np.zeros(count), bounds=[(-5, 3)] * count).x)


def fit_threshold(
    observations: Sequence[Observation], calibration: Calibration, error_rate: float
) -> tuple[Calibration, str | None]:
    """The lowest threshold that the data show to keep the error rate, or a note on why not."""
    tops, wrong = outcomes(observations, calibration)
    # Counting everything at or above a value keeps tied scores on one side of the threshold.
    thresholds = np.unique(tops[tops > 0.5])
    kept = len(tops) - np.searchsorted(np.sort(tops), thresholds)
    errors = wrong.sum() - np.searchsorted(np.sort(tops[wrong]), thresholds)
    at_most = beta.ppf(_CERTAINTY, errors + 1, np.maximum(kept - errors, 1e-9))
    if (shown := thresholds[at_most <= error_rate]).size:
        return calibration.model_copy(update={"threshold": max(float(shown[0]), 0.6)}), None

    needed = int(np.ceil(np.log(1 - _CERTAINTY) / np.log(1 - error_rate)))
    cautious = 1 - error_rate / 2
    above = wrong[tops >= cautious]
    holds = above.sum() <= error_rate * len(above)
    note = (
        f"These {len(observations)} calibration cases are too few, or too often wrong, to show an "
        f"error rate under {error_rate:.1%}: that takes at least {needed} right answers with no "
        + (
            f"mistake. The threshold is a cautious {cautious:.3f}."
            if holds
            else "mistake. No result will be confident."
        )
    )
    return calibration.model_copy(update={"threshold": cautious if holds else NEVER}), note


def outcomes(
    observations: Sequence[Observation], calibration: Calibration
) -> tuple[Scores, NDArray[np.bool_]]:
    """Each top candidate's probability (0 where a scorer has a doubt), and whether it is wrong."""
    tops, wrong = [], []
    for each in observations:
        shares = softmax(combine(each.evidence, calibration))[:-1]
        tops.append(0 if any(part.doubt for part in each.evidence.values()) else shares.max())
        wrong.append(int(shares.argmax()) not in each.answers)
    return np.array(tops, float), np.array(wrong, bool)
