"""From the scorers' evidence to probabilities and a status."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from pixeljev_core.contract import Frozen, Status
from pixeljev_core.errors import PixelJevError

Scores = NDArray[np.float64]
Route = Literal["letters", "match", "elements", "few", "many", "text", "probe"]
"""The kinds of request. Each has its own calibration."""

_ABSENT = 0.7


@dataclass(frozen=True)
class Evidence:
    """What one scorer makes of a task: a log-score for each candidate."""

    scores: Scores
    models: dict[str, str]
    """The name and revision of each model that was consulted."""
    nothing: float | None = None
    """The log-score of no candidate fitting, from a scorer that can tell."""
    doubt: str | None = None
    """A reason not to be confident, whatever the scores."""
    absence: str | None = None
    """What is known about a target that is not among the candidates."""
    mass: float | None = None
    """The share of the language model's probability that fell on the letters."""


class Calibration(Frozen):
    """What each scorer counts, and the probability from which the result is confident."""

    weights: dict[str, float] = Field(min_length=1)
    temperature: float = Field(default=1, gt=0)
    threshold: float = Field(gt=0.5)


@dataclass(frozen=True)
class Scored:
    """What either pipeline gives for a task."""

    route: Route
    calibration: Calibration
    evidence: dict[str, Evidence]


@dataclass(frozen=True)
class Verdict:
    probabilities: Scores
    status: Status
    reason: str | None


def combine(evidence: Mapping[str, Evidence], calibration: Calibration) -> Scores:
    """The candidates' logits and, last, the logit of nothing fitting."""
    parts = [
        (evidence[name], weight / calibration.temperature)
        for name, weight in calibration.weights.items()
    ]
    scores = np.sum([weight * part.scores for part, weight in parts], axis=0)
    nothing = [weight * part.nothing for part, weight in parts if part.nothing is not None]
    if not np.isfinite([*scores, *nothing]).all():
        raise PixelJevError(
            "a model gave a score that is not a finite number, so nothing is chosen"
        )
    return np.append(scores, sum(nothing) if nothing else -np.inf)


def weigh(evidence: Mapping[str, Evidence], calibration: Calibration) -> Verdict:
    logits = combine(evidence, calibration)
    among_candidates, with_nothing = softmax(logits[:-1]), softmax(logits)
    doubt = next((part.doubt for part in evidence.values() if part.doubt), None)
    if doubt:
        return Verdict(among_candidates, "unsure", doubt)
    if with_nothing[-1] >= _ABSENT:
        known = next((part.absence for part in evidence.values() if part.absence), None)
        return Verdict(among_candidates, "absent", known or "no candidate fits the instruction")
    if with_nothing[:-1].max() >= calibration.threshold:
        return Verdict(among_candidates, "confident", None)
    is_tie = np.sum(among_candidates > among_candidates.max() / 3) > 1
    reason = "several candidates fit about equally well" if is_tie else "the evidence is weak"
    return Verdict(among_candidates, "unsure", reason)


def softmax(logits: Scores) -> Scores:
    """Along the last axis."""
    odds: Scores = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
