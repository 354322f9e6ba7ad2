"""Scores UI elements by a weighted sum of clues, and asks whether the best is good enough."""

from collections.abc import Mapping, Sequence

import numpy as np

from pixeljev_core.mixing import ClueWeights
from pixeljev_core.runtime.models import Models
from pixeljev_core.scorers import Evidence, Scores
from pixeljev_core.screen.clues import Clues, Detective, Findings
from pixeljev_core.screen.languages import foreign_language
from pixeljev_core.task import Task


class Elements:
    def __init__(self, models: Models, weights: ClueWeights) -> None:
        self.detective, self._weights = Detective(models), weights

    def score(self, tasks: Sequence[Task]) -> list[Evidence]:
        return [
            as_evidence(task, self.detective.investigate(task), self._weights) for task in tasks
        ]


def weighted(clues: Clues, weights: Mapping[str, float]) -> Scores:
    return np.asarray(np.sum([weights.get(name, 0) * clue for name, clue in clues.items()], axis=0))


def as_evidence(task: Task, findings: Findings, weights: ClueWeights) -> Evidence:
    scores, decoys = np.split(weighted(findings.clues, weights.ranking), [len(task.candidates)])
    best, total = int(scores.argmax()), float(np.logaddexp.reduce(scores))
    # The log-odds that the target is on the screen, going by the element that fits best.
    presence = weighted(findings.clues, weights.presence) + weights.prior
    if len(decoys) and decoys.max() > scores[best] + 1:
        decoy = int(decoys.argmax())
        if (sureness := presence[len(scores) + decoy]) > 0:
            absence = f"the element that fits best is {task.decoys[decoy].id}"
            return Evidence(scores, findings.models, total + 1 + sureness, absence=absence)
    doubt = None
    if not findings.is_readable:
        doubt = "the instruction is in a language that the models cannot read"
    elif presence[best] > 0:
        doubt = findings.doubts[best]
    elif _differ_in_language(findings.labels, task.instruction):  # so it may only seem absent
        doubt = "the screen seems to be in another language; give the label as it stands there"
    return Evidence(scores, findings.models, total - presence[best], doubt)


def _differ_in_language(labels: Sequence[str], instruction: str) -> bool:
    return foreign_language(" ".join(labels)[:2000]) not in (None, foreign_language(instruction))
