"""Fits how `auto` mixes the language model and SigLIP: python -m training.mixes DATA CACHE

DATA holds scienceqa, cifar10, eurosat and dtd47-72px. The models' evidence is kept in the file
CACHE, as it is slow to get. In the table that this prints, each image set is scored with a mix
fitted without it, and each half of ScienceQA with a mix fitted without that half.
"""

import random
import shelve
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pixeljev_core import Engine
from pixeljev_core.cases import Case, read_cases
from pixeljev_core.contract import Method
from pixeljev_core.fitting.calibration import Observation, fit_threshold, fit_weights, place_of
from pixeljev_core.mixing import Mix, weigh
from pixeljev_core.progress import tracked
from pixeljev_core.task import Route, prepare
from training.defaults import save_defaults

IMAGES_A_SET, QUESTIONS_BY_AUTO, ERROR_RATE = 50, 150, 0.08
METHODS: dict[Method, Mix] = {
    "letters": Mix(weights={"letters": 1}, threshold=0.95),
    "match": Mix(weights={"match": 1}, threshold=0.95),
    "auto": Mix(weights={"judge": 0.5, "match": 0.5}, threshold=0.95),
}


@dataclass(frozen=True)
class Trial:
    group: str
    fold: str
    method: Method
    route: Route
    observation: Observation


def labelled(data: Path) -> Iterator[tuple[str, str, Case, list[Method]]]:
    """Each case with its row in the table, its fold and the methods to run on it."""
    for index, case in enumerate(read_cases(data / "scienceqa/test.jsonl", "test")):
        fold = f"scienceqa {index % 2}"
        if index < QUESTIONS_BY_AUTO:
            yield "scienceqa", fold, case, list(METHODS)
        yield "scienceqa, all", fold, case, ["letters"]
    rng = random.Random(0)
    for name in ("cifar10", "eurosat", "dtd47-72px"):
        for case in rng.sample(read_cases(data / name, "test"), IMAGES_A_SET):
            yield name, name, case, list(METHODS)
            # Short lists must not be learnt from ScienceQA alone.
            right = [c for c in case.request.candidates if c.id == case.answer]
            wrong = rng.sample([c for c in case.request.candidates if c.id != case.answer], 2)
            request = case.request.model_copy(update={"candidates": (*right, *wrong)})
            yield f"{name}, 3 classes", name, replace(case, request=request), ["match", "auto"]


def investigate(engine: Engine, data: Path, cache: Path) -> Iterator[Trial]:
    with shelve.open(cache) as known:
        for group, fold, case, methods in tracked(list(labelled(data)), "Scoring"):
            for method in methods:
                task = prepare(case.asked_by(method))
                key = f"{method} {task.schema_sha256} {task.picture and task.picture.sha256}"
                if key not in known:
                    known[key] = engine.gather([task], [METHODS[method]])[0]
                    known.sync()
                yield Trial(
                    group, fold, method, task.route, Observation(known[key], place_of(case, task))
                )


def fit(trials: list[Trial], route: Route) -> Mix:
    trials = [trial for trial in trials if trial.route == route and trial.group != "scienceqa, all"]
    observations, mix = [trial.observation for trial in trials], METHODS[trials[0].method]
    if route != "letters":  # The paper's readout keeps its temperature of 1.
        mix = fit_weights(observations, mix)
    return fit_threshold(observations, mix, ERROR_RATE)[0]


def print_table(trials: list[Trial]) -> None:
    mixes = {
        (fold, route): fit([trial for trial in trials if trial.fold != fold], route)
        for fold, route in {(trial.fold, trial.route) for trial in trials}
    }
    rows = defaultdict(list)
    for trial in trials:
        verdict = weigh(trial.observation.evidence, mixes[trial.fold, trial.route])
        is_right, is_sure = (
            verdict.probabilities.argmax() == trial.observation.answer,
            verdict.status == "confident",
        )
        rows[trial.group, trial.method].append([is_right, is_sure, is_sure and not is_right])
    print(f"{'':32}cases  right  confident  of which wrong")
    for (group, method), flags in rows.items():
        right, sure, wrong = np.sum(flags, axis=0)
        shares = f"{right / len(flags):7.1%}{sure / len(flags):11.1%}{wrong:16}"
        print(f"{group:23}{method:9}{len(flags):5}{shares}")


if __name__ == "__main__":
    shared_engine = Engine()
    all_trials = list(investigate(shared_engine, Path(sys.argv[1]), Path(sys.argv[2])))
    print_table(all_trials)
    family = shared_engine.models.language.family.name
    save_defaults(("encoders", "match"), fit(all_trials, "match").model_dump())
    for each in ("letters", "few", "many"):
        save_defaults(("families", family, each), fit(all_trials, each).model_dump())
