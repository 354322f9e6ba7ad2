"""Fits a logistic regression on frozen features, for a task with a fixed set of labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from pixeljev_core.calibration import Scores
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.fitting.splits import Splits
from pixeljev_core.io.datasets import Case, Question
from pixeljev_core.io.images import Picture, load_image
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import PROBE_FILE, Probe
from pixeljev_core.runtime.progress import in_chunks

_SIDE, _SIDE_FOR_THUMBNAILS = 224, 140
_LOSS_BY_CHANCE = 0.03


def has_fixed_labels(cases: Sequence[Case]) -> bool:
    if not isinstance(cases[0], Question):
        return False
    first = cases[0].request
    return all(
        isinstance(case, Question)
        and case.request.image is not None
        and case.answer is not None
        and case.request.instruction == first.instruction
        and (
            case.request.candidates is first.candidates
            or set(case.request.candidates) == set(first.candidates)
        )
        for case in cases
    )


def fit_probe(
    models: ModelRegistry, splits: Splits[Question], folder: Path, ids_suffice: bool
) -> Probe:
    request = splits.fit[0].request
    texts = dict(sorted((str(c.id), c.text) for c in request.candidates))
    if unseen := sorted(texts.keys() - {str(case.answer) for case in splits.fit}):
        raise InvalidRequest(
            f"data: no image of its own is left to fit the class {unseen[0]}; add some"
        )
    is_small = all(
        max(load_image(case.request.image).size) <= _SIDE_FOR_THUMBNAILS for case in splits.fit
    )
    side = _SIDE_FOR_THUMBNAILS if is_small else _SIDE

    def embed(cases: list[Question], step: int = 1) -> tuple[Scores, list[str]]:
        rows = []
        for chunk in in_chunks(cases, "Encoding images"):
            pictures = [Picture(load_image(c.request.image).pixels[:, ::step]) for c in chunk]
            rows.append(models.dinov2.embed(pictures, side))
        return np.concatenate(rows).astype(float), [str(case.answer) for case in cases]

    (features, labels), (held_out, held_labels) = embed(splits.fit), embed(splits.development)
    scaler = StandardScaler().fit(features)
    features, held_out = scaler.transform(features), scaler.transform(held_out)

    def loss(fitted: LogisticRegression) -> float:
        return float(log_loss(held_labels, fitted.predict_proba(held_out), labels=list(texts)))

    def best_on(rows: Scores, answers: list[str]) -> LogisticRegression:
        tries = (LogisticRegression(C=c, max_iter=500) for c in (0.003, 0.03, 0.3))
        return min((each.fit(rows, answers) for each in tries), key=loss)

    # Mirror images double the data, unless the development cases show that left and right matter.
    mirrored = scaler.transform(embed(splits.fit, step=-1)[0])
    plain, doubled = best_on(features, labels), best_on(np.vstack([features, mirrored]), 2 * labels)
    best = plain if loss(doubled) > loss(plain) + _LOSS_BY_CHANCE else doubled
    weight = best.coef_ / scaler.scale_
    bias = best.intercept_ - weight @ scaler.mean_
    if len(texts) == 2:  # scikit-learn keeps only the second class's row.
        weight, bias = np.concatenate([0 * weight, weight]), np.concatenate([0 * bias, bias])
    reach = 1.15 * np.abs(np.concatenate([features, held_out])).mean(axis=1).max(keepdims=True)
    tensors = {
        "weight": weight,
        "bias": bias,
        "mean": scaler.mean_,
        "spread": scaler.scale_,
        "reach": reach,
    }
    save_file(
        {k: np.ascontiguousarray(v, np.float32) for k, v in tensors.items()}, folder / PROBE_FILE
    )
    return Probe(
        classes=tuple(texts),
        instruction=None if ids_suffice else request.instruction,
        descriptions=None if ids_suffice else tuple(texts.values()),
        side=side,
    )
