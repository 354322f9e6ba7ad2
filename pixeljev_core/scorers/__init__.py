"""The one seam: a scorer turns a batch of tasks into a log-score for each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pixeljev_core.task import Task

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Evidence:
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


class Scorer(Protocol):
    def score(self, tasks: Sequence[Task]) -> list[Evidence]: ...
