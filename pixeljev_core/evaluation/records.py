"""Runs labelled cases and keeps what the metrics need from each."""

import time
from collections.abc import Sequence

from pixeljev_core.contract import Decision, Frozen, Method, Status
from pixeljev_core.engine import Engine
from pixeljev_core.io.datasets import Case
from pixeljev_core.runtime.progress import tracked


class Record(Frozen):
    id: str
    group: int
    """Shared by cases whose images are near-identical, which are resampled together."""
    answer: str | None
    choice: str
    status: Status
    top_probability: float
    answer_probability: float
    brier: float
    seconds: float

    @property
    def is_right(self) -> bool:
        return self.choice == self.answer


def record_cases(
    engine: Engine, cases: Sequence[Case], method: Method, groups: Sequence[int] | None = None
) -> list[Record]:
    records = []
    for index, case in enumerate(tracked(cases, "Deciding")):
        start = time.perf_counter()
        [decision] = engine.decide_many([case.asked_by(method)])
        records.append(
            _record(case, decision, groups[index] if groups else index, time.perf_counter() - start)
        )
    return records


def _record(case: Case, decision: Decision, group: int, seconds: float) -> Record:
    shares = decision.probabilities
    return Record(
        id=case.id,
        group=group,
        answer=None if case.answer is None else str(case.answer),
        choice=str(decision.choice),
        status=decision.status,
        top_probability=shares[decision.choice],
        answer_probability=0 if case.answer is None else shares[case.answer],
        brier=sum((share - (id == case.answer)) ** 2 for id, share in shares.items()),
        seconds=seconds,
    )
