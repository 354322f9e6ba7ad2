"""Fits the weights and the threshold of element selection: python -m training.clues DATA

DATA holds ui-web, ui-android, ui-desktop and cifar10. The table that it prints is held out: each
app's cases are scored with weights and a threshold that were fitted on the other apps.
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.optimize import minimize

from pixeljev_core import Request
from pixeljev_core.cases import Case, read_cases
from pixeljev_core.fitting.calibration import Observation, fit_threshold, place_of
from pixeljev_core.mixing import ClueWeights, Mix, Verdict, softmax, weigh
from pixeljev_core.progress import tracked
from pixeljev_core.runtime.models import Models
from pixeljev_core.scorers import Scores
from pixeljev_core.scorers.elements import as_evidence
from pixeljev_core.screen.clues import Detective, Findings
from pixeljev_core.task import Task, prepare
from training.defaults import save_defaults

TAKEN_AWAY = "target taken away"
ERROR_RATE = 0.03
PRESENT_ODDS = 3  # The fit sees each target as often away as there, and real use does not.
RANKING_PULL, PRESENCE_PULL = 0.1, 0.1
# Where each fit starts, and what it falls back on for a clue that the data seldom shows.
START = {
    "exact": 8, "near": 10, "headed": 3, "row": 3, "caption": 10, "ruled_out": -12, "field": 5,
    "meaning": 11, "keyword": 2, "icon": 16, "named_icon": 6, "photo": 9, "unread": 4,
    "is_bare": 2, "is_icon": 0, "is_quoted_icon": 0, "is_goal_icon": 0, "is_photo": 0,
    "is_unread": 0, "is_hidden": -4,
}  # fmt: skip
# The data has too few look-alikes and blanks to fit these, and a wrong label would weaken them.
FIXED = {"exact", "ruled_out", "is_bare", "is_hidden"}
LEAST_THRESHOLD = 0.9


@dataclass(frozen=True)
class Trial:
    group: str
    app: str
    case: Case
    task: Task
    findings: Findings

    @property
    def table(self) -> Scores:
        """A row of clues for each candidate."""
        zeros = np.zeros(len(self.task.candidates))
        return np.stack([self.findings.clues.get(name, zeros) for name in START], axis=1)

    def observed(self, weights: ClueWeights) -> Observation:
        evidence = {"elements": as_evidence(self.task, self.findings, weights)}
        return Observation(evidence, place_of(self.case, self.task))


def labelled(data: Path) -> Iterator[tuple[str, str, Case]]:
    """Each case with its row in the table and its app."""
    for file in [*sorted(data.glob("ui-web/*.jsonl")), *sorted(data.glob("ui-*/test.jsonl"))]:
        for case in read_cases(file, "test"):
            kind = case.id[:4] if case.id.startswith(("text-", "icon-")) else file.stem
            group = f"{file.parent.name} {kind}".removesuffix(" test")
            app = re.split("[-_]", case.request.image.name)[0]
            yield group, app, case
            candidates = case.request.candidates
            others = tuple(c for c in candidates if c.id != case.answer)
            if case.answer is not None and len(others) > 2:
                yield TAKEN_AWAY, app, _changed(case, candidates=others, answer=None)
            if kind == "intents":
                bare = tuple(c.model_copy(update={"description": None}) for c in candidates)
                yield "intents, boxes only", app, _changed(case, bare, case.answer)
    yield from _collages(data)


def _changed(case: Case, candidates: object, answer: str | int | None) -> Case:
    return replace(
        case, request=case.request.model_copy(update={"candidates": candidates}), answer=answer
    )


def _collages(data: Path) -> Iterator[tuple[str, str, Case]]:
    """Four photos side by side, asked for by name, and one name that is not among them."""
    rng, classes = random.Random(0), sorted((data / "cifar10/train").iterdir())
    for number in range(8):
        picked, sheet = rng.sample(classes, 5), Image.new("RGB", (512, 128))
        for place, folder in enumerate(picked[:4]):
            sheet.paste(
                Image.open(rng.choice(sorted(folder.iterdir()))).resize((128, 128)),
                (128 * place, 0),
            )
        boxes = [
            {"id": place, "box": (128 * place, 0, 128 * place + 128, 128)} for place in range(4)
        ]
        for place, folder in enumerate(picked):
            fields = {
                "image": sheet,
                "instruction": f"Click the {folder.name}",
                "candidates": boxes,
            }
            yield (
                "photos",
                f"photos {number}",
                Case(folder.name, Request.model_validate(fields), place if place < 4 else None),
            )


def fit(trials: list[Trial]) -> tuple[ClueWeights, Mix]:
    tables = [(t.table, place_of(t.case, t.task)) for t in trials]
    start = np.array(list(START.values()), float)
    ranking = _conditional_logit([pair for pair in tables if pair[1] >= 0], start, RANKING_PULL)
    # Presence is a choice between two rows: the best element's clues and a constant, or zeros.
    bests = [(table, int((table @ ranking).argmax()), answer) for table, answer in tables]
    choices = [
        (np.stack([np.append(table[best], 1), np.zeros(len(START) + 1)]), int(answer < 0))
        for table, best, answer in bests
        if answer in (best, -1) and len(table) > 4  # Among fewer, the best is often right by luck.
    ]
    *presence, prior = _conditional_logit(choices, np.append(0.6 * start, -3), PRESENCE_PULL)
    weights = ClueWeights(
        ranking=dict(zip(START, ranking.tolist(), strict=True)),
        presence=dict(zip(START, presence, strict=True)),
        prior=prior + np.log(PRESENT_ODDS),
    )
    # An element taken from the list is still on the screen, which no real request is like.
    real = [trial.observed(weights) for trial in trials if trial.group != TAKEN_AWAY]
    cautious = Mix(weights={"elements": 1}, threshold=LEAST_THRESHOLD)
    return weights, max(
        cautious, fit_threshold(real, cautious, ERROR_RATE)[0], key=lambda mix: mix.threshold
    )


def _conditional_logit(choices: list[tuple[Scores, int]], start: Scores, pull: float) -> Scores:
    def loss(weights: Scores) -> tuple[float, Scores]:
        total, slope = pull * ((weights - start) ** 2).sum(), 2 * pull * (weights - start)
        for table, answer in choices:
            shares = softmax(table @ weights)
            total -= np.log(shares[answer])
            slope += shares @ table - table[answer]
        return total, slope

    # Evidence for an element may not count against it, and some weights are not up to the data.
    bounds = [
        (first, first) if name in FIXED else (0, None) if first > 0 else (None, None)
        for name, first in zip([*START, "prior"], start, strict=False)
    ]
    return np.asarray(minimize(loss, start, jac=True, bounds=bounds).x)


def held_out(trials: list[Trial]) -> Iterator[tuple[Trial, Verdict]]:
    apps = sorted({trial.app for trial in trials})
    for fold in (apps[start::10] for start in range(10)):
        weights, mix = fit([trial for trial in trials if trial.app not in fold])
        yield from ((t, weigh(t.observed(weights).evidence, mix)) for t in trials if t.app in fold)


def print_table(results: list[tuple[Trial, Verdict]]) -> None:
    rows = defaultdict(list)
    for trial, verdict in results:
        is_right = verdict.probabilities.argmax() == place_of(trial.case, trial.task)
        is_sure = verdict.status == "confident"
        for group in [trial.group] + ["all ui-* cases"] * trial.group.startswith("ui-"):
            rows[group].append(
                [is_right, is_sure, is_sure and not is_right, verdict.status == "absent"]
            )
    print(f"{'':22}cases  right  confident  of which wrong  absent")
    for group, flags in sorted(rows.items()):
        right, sure, wrong, absent = np.sum(flags, axis=0)
        count = len(flags)
        shares = f"{right / count:7.1%}{sure / count:11.1%}{wrong:16}{absent / count:8.1%}"
        print(f"{group:22}{count:5}{shares}")


def investigate(data: Path) -> list[Trial]:
    detective, trials = Detective(Models()), []
    for group, app, case in tracked(list(labelled(data)), "Looking"):
        task = prepare(case.request, on_screen=True)
        trials.append(Trial(group, app, case, task, detective.investigate(task)))
    return trials


if __name__ == "__main__":
    all_trials = investigate(Path(sys.argv[1]))
    print_table(list(held_out(all_trials)))
    all_weights, all_mix = fit(all_trials)
    save_defaults(("clues",), all_weights.model_dump())
    save_defaults(("encoders", "elements"), all_mix.model_dump())
