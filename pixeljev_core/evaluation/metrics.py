"""Measures of accuracy, of the status, and of the probabilities' quality."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.stats import binned_statistic

from pixeljev_core.calibration import Scores
from pixeljev_core.contract import Frozen
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.intervals import Interval, gain_interval, share_interval
from pixeljev_core.evaluation.records import Record

BINS = 15
_UNLABELLED = "(none)"


class Summary(Frozen):
    """Shares are of the cases with an answer, unless they say otherwise. None means no such case.

    A refusal counts as wrong, and has no part in the measures of probability or of time.
    """

    cases: int
    with_answer: int | None = None
    accuracy: float | None
    accuracy_interval: Interval | None
    macro_accuracy: float | None
    nll: float | None
    brier: float | None
    ece: float | None
    coverage: float | None
    """The share that is confident."""
    confident_and_right: float | None = None
    confident_and_right_interval: Interval | None = None
    confident: int | None = None
    """How many results are confident, with an answer or without."""
    confident_accuracy: float | None
    """The share of those that is right."""
    confident_accuracy_interval: Interval | None = None
    false_absent: float | None = None
    """The share that is said to be absent."""
    absent_declined: float | None
    """Of the cases without an answer, the share that is not confident."""
    point_misses: int = 0
    refused: int = 0
    p50_ms: float | None
    p95_ms: float | None


class Comparison(Frozen):
    cases: int
    accuracy_gain: float
    interval: Interval
    agreement: float


def summarise(records: Sequence[Record]) -> Summary:
    answered = [r for r in records if r.answer is not None]
    decided = [r for r in records if r.status != "refused"]
    scored = [r for r in decided if r.answer is not None]
    confident = [r for r in records if r.status == "confident"]
    acted = [r.is_right and r.status == "confident" for r in answered]
    by_class = defaultdict(list)
    for record in answered:
        if not record.is_selection:
            by_class[record.answer].append(record.is_right)
    # The first case also pays for loading the models.
    times = [1000 * r.seconds for r in decided[1:] or decided]
    return Summary(
        cases=len(records),
        with_answer=len(answered),
        accuracy=_mean([r.is_right for r in answered]),
        accuracy_interval=_interval([r.is_right for r in answered], answered),
        macro_accuracy=_mean([sum(rights) / len(rights) for rights in by_class.values()]),
        nll=_mean([-np.log(max(r.answer_probability, 1e-12)) for r in scored]),
        brier=_mean([r.brier for r in scored]),
        ece=_ece(scored) if scored else None,
        coverage=_mean([r.status == "confident" for r in answered]),
        confident_and_right=_mean(acted),
        confident_and_right_interval=_interval(acted, answered),
        confident=len(confident),
        confident_accuracy=_mean([r.is_right for r in confident]),
        confident_accuracy_interval=_interval([r.is_right for r in confident], confident),
        false_absent=_mean([r.status == "absent" for r in answered]),
        absent_declined=_mean([r.status != "confident" for r in decided if r.answer is None]),
        point_misses=sum(r.point_misses for r in records),
        refused=len(records) - len(decided),
        p50_ms=np.percentile(times, 50) if times else None,
        p95_ms=np.percentile(times, 95) if times else None,
    )


def summarise_by(records: Sequence[Record], label: Literal["kind", "app"]) -> dict[str, Summary]:
    """Empty if no case has that label."""
    parts = defaultdict(list)
    for record in records:
        parts[getattr(record, label) or _UNLABELLED].append(record)
    if parts.keys() == {_UNLABELLED}:
        return {}
    return {name: summarise(parts[name]) for name in sorted(parts, key=str.casefold)}


def compare(records: Sequence[Record], baseline: Sequence[Record]) -> Comparison:
    """The paired difference in accuracy between two runs on the same cases."""
    ours, theirs = (
        sorted((r for r in run if r.answer is not None), key=lambda r: r.id)
        for run in (records, baseline)
    )
    if not ours or [(r.id, r.answer) for r in ours] != [(r.id, r.answer) for r in theirs]:
        raise InvalidRequest("compare: the two runs must have the same cases and answers")
    pairs = list(zip(ours, theirs, strict=True))
    gains = [one.is_right - other.is_right for one, other in pairs]
    return Comparison(
        cases=len(pairs),
        accuracy_gain=sum(gains) / len(pairs),
        interval=gain_interval(
            [gain > 0 for gain in gains], [gain < 0 for gain in gains], [r.group for r in ours]
        ),
        agreement=sum(one.choice == other.choice for one, other in pairs) / len(pairs),
    )


def reliability(records: Sequence[Record]) -> tuple[Scores, Scores, Scores]:
    """For each occupied bin: the mean top probability, the accuracy and the number of cases."""
    tops = [record.top_probability for record in records]
    columns = [tops, [float(record.is_right) for record in records], np.ones(len(records))]
    stated, right, counts = binned_statistic(tops, columns, "sum", BINS, (0, 1)).statistic
    used = counts > 0
    return stated[used] / counts[used], right[used] / counts[used], counts[used]


def risk_coverage(records: Sequence[Record]) -> tuple[Scores, Scores]:
    """The share of cases kept, and the error rate among them, as the threshold falls."""
    places = np.unique([-record.top_probability for record in records], return_inverse=True)[1]
    kept = np.bincount(places).cumsum()
    errors = np.bincount(places, [not record.is_right for record in records]).cumsum()
    return kept / len(records), errors / kept


def _interval(flags: Sequence[bool], records: Sequence[Record]) -> Interval | None:
    return share_interval(flags, [record.group for record in records]) if records else None


def _ece(records: Sequence[Record]) -> float:
    stated, right, counts = reliability(records)
    return float(np.average(np.abs(stated - right), weights=counts))


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
