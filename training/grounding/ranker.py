"""Trains the ranker and fits its thresholds: python -m training.grounding.ranker SCREENS --out DIR

SCREENS is what training.screens rendered of training/apps/train. The apps are dealt into folds.
Each fold is scored by networks that have not seen it, which gives the dev figures and the
thresholds, and the shipped ranker is the mean of all the folds' networks.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pixeljev_core import Engine
from pixeljev_core.calibration import Calibration, combine, softmax
from pixeljev_core.fitting.calibration import Observation, fit_threshold, outcomes
from pixeljev_core.grounding.evidence import as_evidence
from pixeljev_core.grounding.reading import Reading, is_kind_alone, match_of, read
from pixeljev_core.models.ranker import as_matrix
from pixeljev_core.runtime.progress import tracked
from training.grounding.examples import Example, examples
from training.grounding.perceptrons import Listing, cross_fitted
from training.run import start

Result = TypeVar("Result")


def listing(
    example: Example,
    features: NDArray[np.float32],
    offsets: NDArray[np.float64],
    is_right: NDArray[np.bool_],
    kept: NDArray[np.intp],
) -> Listing:
    halves = features[kept].astype(np.float16)
    return Listing(halves, offsets[kept], is_right[kept], example.is_absent, example.fold)


def match_listing(example: Example, most: int) -> Listing | None:
    """By itself, a row's twins are as right as it is, and a missing anchor makes none wrong."""
    index, queries = example.index, example.queries
    is_placed = any(q.clauses or q.target.ordinal or q.target.regions for q in queries[:1])
    if queries[0].obstacle or (example.is_absent and (is_placed or not example.is_missing)):
        return None
    queries = [query for query in queries if query.value or not is_kind_alone(query.target)]
    if queries[:1] != example.queries[:1]:
        return None
    count = len(index.rows)
    matches = [match_of(index, query).columns for query in queries]
    features = np.concatenate([as_matrix(columns, count) for columns in matches])
    is_right = example.is_right
    if len(queries) > 1 or is_placed:
        is_right = np.isin(index.scene.twins, index.scene.twins[is_right])
    if is_placed:  # "The third thumbnail" does not say that the second is no thumbnail.
        lineages = index.structure.lineages
        is_right = is_right | np.isin(lineages, lineages[example.is_right]) & bool(
            queries[0].target.ordinal
        )
    signs = (
        "all_matched",
        "name_best",
        "name_best",
        "whole_best",
        "photo",
        "kind_fit",
        "colour_tint",
    )
    hardness = np.concatenate(
        [sum(np.asarray(columns[name], float) for name in signs) for columns in matches]
    )
    hardness += 0.2 * np.resize(index.scene.is_control, len(hardness))
    is_right = np.resize(is_right, len(hardness))
    order = np.lexsort((-hardness, ~(is_right & (not example.is_absent))))
    kept = order[np.resize(index.scene.is_target, len(order))[order]][:most]
    return listing(example, features, np.zeros(len(order)), is_right, kept)


def status_listing(example: Example, readings: Sequence[Reading], most: int) -> Listing | None:
    """The best of each reading's shortlist. One that lacks the answer teaches nothing."""
    scores = np.concatenate([reading.scores[reading.shortlist] for reading in readings])
    features = np.concatenate([reading.features for reading in readings])
    is_right = example.is_right[np.concatenate([reading.shortlist for reading in readings])]
    if not (example.teaches_status and (is_right.any() or example.is_absent)):
        return None
    ranks = np.concatenate([np.arange(len(reading.shortlist)) for reading in readings])
    kept = np.lexsort((ranks, ~(is_right & (not example.is_absent))))[:most]
    return listing(example, features, scores, is_right, kept)


def report(found: Sequence[tuple[Example, Observation]], calibration: Calibration) -> None:
    parts = defaultdict(list)
    for example, observation in found:
        parts[example.form].append(observation)
        if example.form == "written":
            parts[f"  {example.kind}"].append(observation)
    for name, seen in parts.items():
        tops, wrong = outcomes(seen, calibration)
        is_there, is_sure = np.array([bool(o.answers) for o in seen]), tops >= calibration.threshold
        right, acted = (~wrong).sum() / max(is_there.sum(), 1), (is_sure & ~wrong).sum()
        print(
            f"{name:14}{len(seen):5} cases: top id right {right:.1%}, confident and right "
            f"{acted / max(is_there.sum(), 1):.1%}, right when confident {acted} of {is_sure.sum()}"
        )


def for_each(
    drawn: Sequence[Example], step: str, work: Callable[[Example], Result]
) -> list[Result]:
    return [work(example) for example in tracked(drawn, step)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("screens", type=Path)
    run, engine = start("ranker", parser), Engine(device="cpu")
    config = run.config
    drawn = list(examples(engine, run.given.screens, config["folds"], random.Random(run.seed)))

    listings = for_each(drawn, "Matching", lambda e: match_listing(e, config["rows"]))
    first, weights = cross_fitted(list(filter(None, listings)), run, "match")

    def readings_of(example: Example) -> list[Reading]:
        return [read(example.index, query, first[example.fold]) for query in example.queries]

    listings = for_each(
        drawn, "Resolving", lambda e: status_listing(e, readings_of(e), config["rows"])
    )
    second, more = cross_fitted(list(filter(None, listings)), run, "status")
    run.save("ranker", weights | more)

    def observed(example: Example) -> Observation:
        readings = readings_of(example)
        scores = [reading.rescored(second[example.fold]) for reading in readings]
        evidence = as_evidence(example.index, example.instruction, readings, scores, {}, 0)
        return Observation({"elements": evidence}, example.answers)

    found = list(zip(drawn, for_each(drawn, "Scoring", observed), strict=True))
    # Writers were asked for hard cases, and seldom give a plain name. Those from the tree do.
    written = [observation for example, observation in found if "written" in example.form]
    plain = Calibration(weights={"elements": 1}, threshold=0.9)
    calibration = fit_threshold(written, plain, config["error_rate"])[0]
    nothing = [softmax(combine(o.evidence, plain))[-1] for o in written if o.answers]
    absent = max(float(np.quantile(nothing, 1 - config["false_absent"])), 0.7)
    report(found, calibration)
    defaults = {"calibration": calibration.model_dump(), "absent": absent}
    rounded = json.loads(json.dumps(defaults), parse_float=lambda text: round(float(text), 3))
    (run.out / "defaults.json").write_text(json.dumps(rounded, indent=2) + "\n")


if __name__ == "__main__":
    main()
