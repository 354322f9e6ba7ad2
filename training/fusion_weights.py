"""Fits how `auto` weighs the language model and SigLIP: python -m training.fusion_weights DATA

DATA holds scienceqa, cifar10, eurosat and dtd47-72px. It rewrites the package's defaults.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pixeljev_core import Engine, Method
from pixeljev_core.calibration import Calibration, Route
from pixeljev_core.classification.fusion import DEFAULTS_FILE
from pixeljev_core.engine import prepare
from pixeljev_core.fitting.calibration import Observation, fit_threshold, fit_weights, places_of
from pixeljev_core.io.datasets import Question, read_questions
from pixeljev_core.runtime.progress import tracked
from training.defaults import save_defaults

IMAGE_SETS = ("cifar10", "eurosat", "dtd47-72px")
IMAGES_A_SET, QUESTIONS, ERROR_RATE = 50, 150, 0.08
STARTS: dict[Method, Calibration] = {
    "letters": Calibration(weights={"letters": 1}, threshold=0.95),
    "match": Calibration(weights={"match": 1}, threshold=0.95),
    "auto": Calibration(weights={"judge": 0.5, "match": 0.5}, threshold=0.95),
}


def fitting_cases(data: Path) -> Iterator[tuple[Question, list[Method]]]:
    """Each case that the defaults are fitted on, and the methods to run on it."""
    for case in read_questions(data / "scienceqa/test.jsonl", "test")[:QUESTIONS]:
        yield case, list(STARTS)
    rng = random.Random(0)
    for name in IMAGE_SETS:
        for case in rng.sample(read_questions(data / name, "test"), IMAGES_A_SET):
            yield case, list(STARTS)
            # Short lists must not be learnt from ScienceQA alone.
            right = [c for c in case.request.candidates if c.id == case.answer]
            wrong = rng.sample([c for c in case.request.candidates if c.id != case.answer], 2)
            request = case.request.model_copy(update={"candidates": (*right, *wrong)})
            yield replace(case, request=request), ["match", "auto"]


def fit(engine: Engine, data: Path) -> dict[Route, Calibration]:
    observed: dict[tuple[Method, Route], list[Observation]] = defaultdict(list)
    for case, methods in tracked(list(fitting_cases(data)), "Scoring"):
        for method in methods:
            task = prepare(case.asked_by(method))
            [scored] = engine.score([task])
            observation = Observation(scored.evidence, places_of({str(case.answer)}, task))
            observed[method, scored.route].append(observation)
    fitted = {}
    for (method, route), observations in observed.items():
        calibration = STARTS[method]
        if method != "letters":  # The paper's readout keeps its temperature of 1.
            calibration = fit_weights(observations, calibration)
        fitted[route] = fit_threshold(observations, calibration, ERROR_RATE)[0]
    return fitted


def main(data: Path) -> None:
    engine = Engine()
    for route, calibration in fit(engine, data).items():
        section = ("encoders",) if route == "match" else ("families", engine.models.vlm.family.name)
        save_defaults(DEFAULTS_FILE, (*section, route), calibration.model_dump())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
