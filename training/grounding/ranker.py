"""Trains the ranker and fits its thresholds: python -m training.grounding.ranker SCREENS --out DIR

SCREENS is what training.screens rendered of training/apps/train. The apps are dealt into folds.
Each fold is scored by networks that have not seen it, which gives the dev figures and the
thresholds, and the shipped ranker is the mean of all the folds' networks.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pixeljev_core import Engine
from pixeljev_core.calibration import Calibration, combine, softmax
from pixeljev_core.fitting.calibration import Observation, fit_threshold, outcomes
from pixeljev_core.grounding.evidence import as_evidence
from pixeljev_core.grounding.reading import Reading, is_kind_alone, match_of, read
from pixeljev_core.models.packaged import Weights
from pixeljev_core.models.ranker import Ranker, as_matrix
from pixeljev_core.runtime.progress import tracked
from training.grounding.examples import Example, examples
from training.grounding.run import Run, optimise, start


@dataclass(frozen=True)
class Listing:
    """Rows to choose among. The right one may be none, whose score is 0."""

    features: NDArray[np.float32]
    offsets: NDArray[np.float64]
    is_right: NDArray[np.bool_]
    is_none_right: bool
    fold: int


class Perceptron(nn.Module):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.hidden, self.direct = nn.Linear(features, units), nn.Linear(features, 1)
        self.output = nn.Linear(units, 1, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        units = nn.functional.dropout(self.hidden(rows).relu(), 0.1, self.training)
        return torch.squeeze(self.output(units) + self.direct(rows), -1)


def train(listings: Sequence[Listing], run: Run, stage: str) -> Perceptron:
    config = run.config[stage]
    width = max(len(each.offsets) for each in listings)
    features = torch.zeros(len(listings), width, listings[0].features.shape[1])
    offsets, is_right = (
        torch.full((len(listings), width + 1), -1e4),
        torch.zeros(len(listings), width + 1, dtype=torch.bool),
    )
    for row, each in enumerate(listings):
        count = len(each.offsets)
        features[row, :count] = torch.from_numpy(each.features)
        offsets[row, :count], is_right[row, :count] = (
            torch.tensor(each.offsets),
            torch.tensor(each.is_right),
        )
        offsets[row, -1], is_right[row, -1] = 0, each.is_none_right
    net = Perceptron(features.shape[2], config["units"])

    def loss() -> Tensor:
        batch = torch.randint(len(listings), [config["batch"]])
        logits = nn.functional.pad(net(features[batch]), (0, 1)) + offsets[batch]
        surprise = logits.logsumexp(1) - logits.masked_fill(~is_right[batch], -1e4).logsumexp(1)
        size = net.hidden.weight.square().sum() + net.output.weight.square().sum()
        size += 0.1 * net.direct.weight.square().sum()
        return torch.add(surprise.mean(), size, alpha=config["decay"])

    list(optimise(net, loss, config["steps"], config["rate"], config["steps"]))
    return net.eval()


def merged(nets: Sequence[Perceptron], stage: str) -> dict[str, Tensor]:
    parts = {
        "hidden": torch.cat([net.hidden.weight for net in nets]).T,
        "hidden_bias": torch.cat([net.hidden.bias for net in nets]),
        "output": torch.cat([net.output.weight[0] for net in nets]) / len(nets),
        "direct": torch.stack([net.direct.weight[0] for net in nets]).mean(0),
        "bias": torch.stack([net.direct.bias for net in nets]).mean(0),
    }
    return {f"{stage}.{name}": tensor.detach() for name, tensor in parts.items()}


def cross_fitted(
    listings: Sequence[Listing], run: Run, stage: str
) -> tuple[list[Ranker], dict[str, Tensor]]:
    """For each fold a ranker that has not seen it, and the weights of their mean."""
    folds = range(run.config["folds"])
    nets = [train([each for each in listings if each.fold != fold], run, stage) for fold in folds]
    rankers = [
        Ranker(Weights({k: v.numpy() for k, v in merged([net], stage).items()}, ""), stage)
        for net in nets
    ]
    return rankers, merged(nets, stage)


def listing(
    example: Example,
    features: NDArray[np.float32],
    offsets: NDArray[np.float64],
    is_right: NDArray[np.bool_],
    hardness: NDArray[np.float64],
    most: int,
) -> Listing:
    """The right rows and the hardest others. Those that are dropped would hardly count."""
    is_target = np.resize(example.index.scene.is_target, len(offsets))
    order = np.lexsort((-hardness, ~(is_right & (not example.is_absent))))
    kept = order[is_target[order]][:most]
    return Listing(features[kept], offsets[kept], is_right[kept], example.is_absent, example.fold)


def match_listing(engine: Engine, example: Example, most: int) -> Listing | None:
    """By itself, a row's twins are as right as it is, and a missing anchor makes none wrong."""
    index, queries = example.index, example.queries
    is_placed = any(q.clauses or q.target.ordinal or q.target.regions for q in queries[:1])
    if queries[0].obstacle or (example.is_absent and (is_placed or not example.is_missing)):
        return None
    queries = [query for query in queries if query.value or not is_kind_alone(query.target)]
    if queries[:1] != example.queries[:1]:
        return None
    count = len(index.rows)
    matches = [match_of(engine.models, index, query).columns for query in queries]
    features = np.concatenate([as_matrix(columns, count) for columns in matches])
    is_right = example.is_right
    if len(queries) > 1 or is_placed:
        is_right = np.isin(index.scene.twins, index.scene.twins[is_right])
    if is_placed:  # "The third thumbnail" does not say that the second is no thumbnail.
        lineages = index.structure.lineages
        is_right = is_right | np.isin(lineages, lineages[example.is_right]) & bool(
            queries[0].target.ordinal
        )
    signs = ("all_matched", "multilingual_name", "english_name", "icon", "kind_fit", "colour_tint")
    hardness = np.concatenate(
        [sum(np.asarray(columns[name], float) for name in signs) for columns in matches]
    )
    hardness += 0.2 * np.resize(index.scene.is_control, len(hardness))
    offsets = np.zeros(len(hardness))
    return listing(example, features, offsets, np.resize(is_right, len(hardness)), hardness, most)


def status_listing(example: Example, readings: Sequence[Reading], most: int) -> Listing:
    scores = np.concatenate([reading.scores for reading in readings])
    features = np.concatenate([reading.features for reading in readings])
    is_picked = np.concatenate([r.resolution.is_picked & r.resolution.holds for r in readings])
    is_right = np.resize(example.is_right, len(scores))
    return listing(example, features, scores, is_right, scores + 4 * is_picked, most)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("screens", type=Path)
    run, engine = start("ranker", parser), Engine(device="cpu")
    config, models = run.config, engine.models
    drawn = list(examples(engine, run.given.screens, config["folds"], run.rng))

    listings = [match_listing(engine, e, config["rows"]) for e in tracked(drawn, "Matching")]
    first, weights = cross_fitted(list(filter(None, listings)), run, "match")
    readings = [
        [read(models, e.index, query, first[e.fold]) for query in e.queries]
        for e in tracked(drawn, "Resolving")
    ]
    pairs = list(zip(drawn, readings, strict=True))
    usable = [status_listing(e, rs, config["rows"]) for e, rs in pairs if e.teaches_status]
    second, more = cross_fitted(usable, run, "status")
    run.save("ranker", weights | more)

    found = []
    for example, its in pairs:
        scores = [r.scores + second[example.fold](r.features) for r in its]
        evidence = as_evidence(example.index, example.instruction, its, scores, {}, 0)
        found.append((example, Observation({"elements": evidence}, example.answers)))
    written = [observation for example, observation in found if example.form == "written"]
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
