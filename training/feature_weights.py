"""Fits the weights and threshold of element selection: python -m training.feature_weights DATA

DATA holds ui-web, ui-android, ui-desktop and cifar10. It rewrites the package's defaults.
"""

import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.optimize import minimize

from pixeljev_core import read_screen
from pixeljev_core.calibration import Calibration, Scores, softmax
from pixeljev_core.fitting.calibration import Observation, fit_threshold
from pixeljev_core.grounding.features import FeatureExtractor, Features
from pixeljev_core.grounding.grounder import DEFAULTS_FILE, as_evidence
from pixeljev_core.grounding.task import GroundingTask
from pixeljev_core.io.datasets import read_questions
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import FeatureWeights
from pixeljev_core.runtime.progress import tracked
from training.defaults import save_defaults

ERROR_RATE = 0.03
PRESENT_ODDS = 3  # The fit sees each target as often away as there, and real use does not.
RANKING_PULL, PRESENCE_PULL = 0.1, 0.1
# Where each fit starts, and what it falls back on for a feature that the data seldom shows.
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
class Example:
    task: GroundingTask
    features: Features
    answer: int
    """The right row's place in the task, or -1."""
    is_realistic: bool

    @property
    def table(self) -> Scores:
        """A row of features for each candidate."""
        zeros = np.zeros(len(self.task.candidates))
        return np.stack([self.features.columns.get(name, zeros) for name in START], axis=1)


def examples(data: Path) -> Iterator[Example]:
    extractor = FeatureExtractor(ModelRegistry())

    def example(
        image: Any, instruction: str, elements: Any, answer: object, is_realistic: bool = True
    ) -> Example:
        task = GroundingTask(screen=read_screen(image, elements), instruction=instruction)
        place = next((i for i, row in enumerate(task.candidates) if row.id == answer), -1)
        return Example(task, extractor.extract(task.screen, instruction), place, is_realistic)

    for file in [*sorted(data.glob("ui-web/*.jsonl")), *sorted(data.glob("ui-*/test.jsonl"))]:
        for case in tracked(read_questions(file, "test"), file.name):
            image, instruction = case.request.image, case.request.instruction
            candidates = case.request.candidates
            yield example(image, instruction, candidates, case.answer)
            others = [c for c in candidates if c.id != case.answer]
            if case.answer is not None and len(others) > 2:
                # The element is still on the screen, which no real request is like.
                yield example(image, instruction, others, None, is_realistic=False)
            if file.stem == "intents":
                bare = [c.model_copy(update={"description": None}) for c in candidates]
                yield example(image, instruction, bare, case.answer)
    boxes = [{"id": n, "box": (128 * n, 0, 128 * n + 128, 128)} for n in range(4)]
    for sheet, names in _collages(data):
        for place, name in enumerate(names):
            yield example(sheet, f"Click the {name}", boxes, place)


def _collages(data: Path) -> Iterator[tuple[Image.Image, list[str]]]:
    """Four photos side by side, with their names and a fifth that is not among them."""
    rng, classes = random.Random(0), sorted((data / "cifar10/train").iterdir())
    for _ in range(8):
        picked, sheet = rng.sample(classes, 5), Image.new("RGB", (512, 128))
        for place, folder in enumerate(picked[:4]):
            photo = Image.open(rng.choice(sorted(folder.iterdir())))
            sheet.paste(photo.resize((128, 128)), (128 * place, 0))
        yield sheet, [folder.name for folder in picked]


def fit(examples: list[Example]) -> tuple[FeatureWeights, Calibration]:
    tables = [(example.table, example.answer) for example in examples]
    start = np.array(list(START.values()), float)
    ranking = _conditional_logit([pair for pair in tables if pair[1] >= 0], start, RANKING_PULL)
    # Presence is a choice between two rows: the best element's features and a constant, or zeros.
    bests = [(table, int((table @ ranking).argmax()), answer) for table, answer in tables]
    choices = [
        (np.stack([np.append(table[best], 1), np.zeros(len(START) + 1)]), int(answer < 0))
        for table, best, answer in bests
        if answer in (best, -1) and len(table) > 4  # Among fewer, the best is often right by luck.
    ]
    *presence, prior = _conditional_logit(choices, np.append(0.6 * start, -3), PRESENCE_PULL)
    weights = FeatureWeights(
        ranking=dict(zip(START, ranking.tolist(), strict=True)),
        presence=dict(zip(START, presence, strict=True)),
        prior=prior + np.log(PRESENT_ODDS),
    )
    observations = [
        Observation(
            {"elements": as_evidence(each.task, each.features, weights)},
            (each.answer,) if each.answer >= 0 else (),
        )
        for each in examples
        if each.is_realistic
    ]
    cautious = Calibration(weights={"elements": 1}, threshold=LEAST_THRESHOLD)
    fitted = fit_threshold(observations, cautious, ERROR_RATE)[0]
    return weights, fitted if fitted.threshold > LEAST_THRESHOLD else cautious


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


def main(data: Path) -> None:
    weights, calibration = fit(list(examples(data)))
    save_defaults(DEFAULTS_FILE, ("features",), weights.model_dump())
    save_defaults(DEFAULTS_FILE, ("calibration",), calibration.model_dump())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
