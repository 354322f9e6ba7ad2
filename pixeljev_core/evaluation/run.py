"""One evaluation: the records, their summary, and any comparisons."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from pixeljev_core.contract import Frozen, Method
from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.diagnostics import Diagnostic, Diagnostics
from pixeljev_core.evaluation.duplicates import groups_of
from pixeljev_core.evaluation.metrics import Comparison, Summary, compare, summarise, summarise_by
from pixeljev_core.evaluation.records import Record, record_cases
from pixeljev_core.io.datasets import read_cases


class Evaluation(Frozen):
    data: str
    method: Method
    profile: str | None
    summary: Summary
    by_kind: dict[str, Summary] = {}
    by_app: dict[str, Summary] = {}
    comparisons: dict[str, Comparison]
    """A diagnostic's gain is over this run. That of "baseline" is this run's over the baseline."""
    records: list[Record]


def evaluate(
    engine: Engine,
    data: str | os.PathLike[str],
    method: Method = "auto",
    *,
    instruction: str | None = None,
    diagnostics: Sequence[Diagnostic] = (),
    reworded: str | None = None,
    baseline: Evaluation | None = None,
    by_point: bool = False,
) -> Evaluation:
    """Run class folders or JSON Lines.

    `reworded` is another instruction to try on every case. With `by_point`, a selection that has
    a target is right only if its point is in it.
    """
    if not set(diagnostics) <= set(get_args(Diagnostic)):
        raise InvalidRequest(f"diagnostics: must be among {', '.join(get_args(Diagnostic))}")
    cases = read_cases(Path(data).expanduser(), "test", instruction)
    if baseline and sorted(r.id for r in baseline.records) != sorted(case.id for case in cases):
        raise InvalidRequest("compare: the two runs must have the same cases")
    records = record_cases(engine, cases, method, groups_of(cases), by_point)
    checks = Diagnostics(engine, method, cases, records, by_point)
    comparisons = checks.reworded(reworded) if reworded else {}
    for name in diagnostics:
        comparisons |= getattr(checks, name)()
    if baseline:
        comparisons["baseline"] = compare(records, baseline.records)
    return Evaluation(
        data=Path(data).resolve().name,
        method=method,
        profile=engine.profile.name if engine.profile else None,
        summary=summarise(records),
        by_kind=summarise_by(records, "kind"),
        by_app=summarise_by(records, "app"),
        comparisons=comparisons,
        records=records,
    )
