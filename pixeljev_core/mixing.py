"""From the scorers' evidence to probabilities and a status."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import Field

from pixeljev_core.contract import Frozen, Status
from pixeljev_core.errors import PixelJevError
from pixeljev_core.scorers import Evidence, Scores
from pixeljev_core.task import Route

DEFAULTS_FILE = Path(__file__).with_name("defaults.json")

_ABSENT = 0.7


class Mix(Frozen):
    """How to combine the scorers, and the probability from which the result is confident."""

    weights: dict[str, float] = Field(min_length=1)
    temperature: float = Field(default=1, gt=0)
    threshold: float = Field(gt=0.5)


class ClueWeights(Frozen):
    """What each clue counts towards an element's rank, and towards the target being there."""

    ranking: dict[str, float]
    presence: dict[str, float]
    prior: float


class Defaults(Frozen):
    """What the scripts in training/ fit. `families` holds the mixes that need a language model."""

    clues: ClueWeights
    encoders: dict[Route, Mix]
    families: dict[str, dict[Route, Mix]]


@cache
def defaults() -> Defaults:
    return Defaults.model_validate_json(DEFAULTS_FILE.read_bytes())


@dataclass(frozen=True)
class Verdict:
    probabilities: Scores
    status: Status
    reason: str | None


def combine(evidence: Mapping[str, Evidence], mix: Mix) -> Scores:
    """The candidates' logits and, last, the logit of nothing fitting."""
    parts = [(evidence[name], weight / mix.temperature) for name, weight in mix.weights.items()]
    scores = np.sum([weight * part.scores for part, weight in parts], axis=0)
    nothing = [weight * part.nothing for part, weight in parts if part.nothing is not None]
    if not np.isfinite([*scores, *nothing]).all():
        raise PixelJevError(
            "a model gave a score that is not a finite number, so nothing is chosen"
        )
    return np.append(scores, sum(nothing) if nothing else -np.inf)


def weigh(evidence: Mapping[str, Evidence], mix: Mix) -> Verdict:
    logits = combine(evidence, mix)
    among_candidates, with_nothing = softmax(logits[:-1]), softmax(logits)
    doubt = next((part.doubt for part in evidence.values() if part.doubt), None)
    if doubt:
        return Verdict(among_candidates, "unsure", doubt)
    if with_nothing[-1] >= _ABSENT:
        known = next((part.absence for part in evidence.values() if part.absence), None)
        return Verdict(among_candidates, "absent", known or "no candidate fits the instruction")
    if with_nothing[:-1].max() >= mix.threshold:
        return Verdict(among_candidates, "confident", None)
    is_tie = np.sum(among_candidates > among_candidates.max() / 3) > 1
    reason = "several candidates fit about equally well" if is_tie else "the evidence is weak"
    return Verdict(among_candidates, "unsure", reason)


def softmax(logits: Scores) -> Scores:
    odds: Scores = np.exp(logits - logits.max())
    return odds / float(odds.sum())
