"""The paper's measures of accuracy and of probability quality."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.stats import binned_statistic

from pixeljev_core.calibration import Scores
from pixeljev_core.contract import Frozen
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.records import Record

BINS, RESAMPLES = 15, 2000


class Summary(Frozen):
    """Cases without an answer count only towards the last three shares. None means no such case."""

    cases: int
    accuracy: float | None
    accuracy_interval: tuple[float, float] | None
    macro_accuracy: float | None
    nll: float | None
    brier: float | None
    ece: float | None
    coverage: float | None
    """The share of the cases with an answer that are confident."""
    confident_accuracy: float | None
    absent_declined: float | None
    p50_ms: float
    p95_ms: float


class Comparison(Frozen):
    cases: int
    accuracy_gain: float
    interval: tuple[float, float]
    agreement: float


def summarise(records: Sequence[Record]) -> Summary:
    answered = [record for record in records if record.answer is not None]
    by_answer = defaultdict(list)
    for record in answered:
        by_answer[record.answer].append(record.is_right)
    # The first case also pays for loading the models.
    p50, p95 = np.percentile([1000 * r.seconds for r in records[1:] or records], [50, 95])
    return Summary(
        cases=len(records),
        accuracy=_mean([r.is_right for r in answered]),
        accuracy_interval=interval([r.is_right for r in answered], answered) if answered else None,
        macro_accuracy=_mean([sum(rights) / len(rights) for rights in by_answer.values()]),
        nll=_mean([-np.log(max(r.answer_probability, 1e-12)) for r in answered]),
        brier=_mean([r.brier for r in answered]),
        ece=_ece(answered) if answered else None,
        coverage=_mean([r.status == "confident" for r in answered]),
        confident_accuracy=_mean([r.is_right for r in records if r.status == "confident"]),
        absent_declined=_mean([r.status != "confident" for r in records if r.answer is None]),
        p50_ms=p50,
        p95_ms=p95,
    )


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
        interval=interval(gains, ours),
        agreement=sum(one.choice == other.choice for one, other in pairs) / len(pairs),
    )


def interval(values: Sequence[float], records: Sequence[Record]) -> tuple[float, float]:
    """A 95% bootstrap interval for the mean, resampling whole groups."""
    groups = np.unique([record.group for record in records], return_inverse=True)[1]
    totals, sizes = np.bincount(groups, values), np.bincount(groups)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    low, high = np.percentile(
        [totals[draw].sum() / sizes[draw].sum() for draw in draws], [2.5, 97.5]
    )
    return float(low), float(high)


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


def _ece(records: Sequence[Record]) -> float:
    stated, right, counts = reliability(records)
    return float(np.average(np.abs(stated - right), weights=counts))


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
