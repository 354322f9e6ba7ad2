"""Runs labelled cases and keeps what the metrics need from each."""

import time
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from pixeljev_core.contract import Decision, Frozen, Method, Status
from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.answers import is_on_target, pixel_point, right_ids, screen_of
from pixeljev_core.geometry import Point
from pixeljev_core.io.datasets import Case, Question, ScreenCase, as_question
from pixeljev_core.runtime.progress import tracked


class Record(Frozen):
    id: str
    group: int
    """Shared by cases on one screen or on near-identical images, which are not independent."""
    kind: str | None = None
    app: str | None = None
    is_selection: bool = False
    answer: str | None
    """The first right id or else the target. None says that nothing is right."""
    choice: str | None
    status: Status | Literal["refused"]
    reason: str | None = None
    is_right: bool = Field(default_factory=lambda f: f.get("choice", "") == f.get("answer"))
    point: Point | None = None
    """Where the choice would be clicked, in image pixels."""
    point_misses: bool = False
    """The choice is a right id, but its point is in no target."""
    top_probability: float
    answer_probability: float
    brier: float
    seconds: float


def record_cases(
    engine: Engine,
    cases: Sequence[Case],
    method: Method,
    groups: Sequence[int],
    by_point: bool = False,
) -> list[Record]:
    records = []
    for case, group in zip(tracked(cases, "Deciding"), groups, strict=True):
        outcome: dict[str, Any]
        if isinstance(case, ScreenCase) and method != "letters":
            outcome = _select(engine, case, by_point) | {"is_selection": True}
        else:
            outcome = _decide(engine, as_question(case), method)
        answer = None if case.answer is None else str(case.answer)
        records.append(
            Record(id=case.id, group=group, kind=case.kind, app=case.app, answer=answer, **outcome)
        )
    return records


def _decide(engine: Engine, case: Question, method: Method) -> dict[str, Any]:
    start = time.perf_counter()
    [decision] = engine.decide_many([case.asked_by(method)])
    seconds = time.perf_counter() - start
    return _outcome(decision, set() if case.answer is None else {str(case.answer)}, seconds)


def _select(engine: Engine, case: ScreenCase, by_point: bool) -> dict[str, Any]:
    start = time.perf_counter()
    try:
        selection = engine.select(**vars(case.request))
    except InvalidRequest as error:
        refusal = {"choice": None, "status": "refused", "reason": str(error), "is_right": False}
        return refusal | dict.fromkeys(
            ("top_probability", "answer_probability", "brier", "seconds"), 0
        )
    seconds = time.perf_counter() - start
    screen = screen_of(case.request)
    row = screen.ranked_by(selection)[0]
    is_listed = str(row.id) in map(str, case.answers)
    point = pixel_point(screen, row)
    can_miss = is_listed and bool(case.targets and screen.view)
    return _outcome(selection, right_ids(case, screen, by_point), seconds) | {
        "point": point,
        "point_misses": can_miss and not is_on_target(case, screen, row),
    }


def _outcome(decision: Decision, right: set[str], seconds: float) -> dict[str, Any]:
    """Several right ids count as one candidate."""
    shares = {str(id): share for id, share in decision.probabilities.items()}
    on_right = sum(share for id, share in shares.items() if id in right)
    brier = sum(share**2 for id, share in shares.items() if id not in right)
    return {
        "choice": str(decision.choice),
        "status": decision.status,
        "reason": decision.reason,
        "is_right": str(decision.choice) in right,
        "top_probability": shares[str(decision.choice)],
        "answer_probability": on_right,
        "brier": brier + ((1 - on_right) ** 2 if right else 0),
        "seconds": seconds,
    }
