"""Results as rows of text, for the terminal and for the report."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from pixeljev_core.evaluation.metrics import Comparison, Summary
from pixeljev_core.evaluation.records import Record
from pixeljev_core.evaluation.run import Evaluation

_MEASURES = {
    "cases": ("Cases", "{}"),
    "with_answer": ("Cases with an answer", "{}"),
    "accuracy": ("Accuracy (top id right)", "{:.1%}"),
    "confident_and_right": ("Confident and right", "{:.1%}"),
    "confident_accuracy": ("Right when confident", "{:.1%}"),
    "false_absent": ("Absent, though it is there", "{:.1%}"),
    "refused": ("Refused", "{}"),
    "point_misses": ("Right id, but the point misses", "{}"),
    "coverage": ("Confident", "{:.1%}"),
    "absent_declined": ("Not there, and not confident", "{:.1%}"),
    "macro_accuracy": ("Macro accuracy", "{:.1%}"),
    "nll": ("Negative log-likelihood", "{:.3f}"),
    "brier": ("Brier score", "{:.3f}"),
    "ece": ("Calibration error (ECE)", "{:.3f}"),
    "p50_ms": ("Median time", "{:.0f} ms"),
    "p95_ms": ("95th percentile time", "{:.0f} ms"),
}


def summary_rows(*summaries: Summary) -> list[list[str]]:
    """A row for each measure, with its 95% interval in brackets, and a column for each summary."""
    rows = []
    for key, (title, _) in _MEASURES.items():
        values = [getattr(summary, key) for summary in summaries]
        if any(values) if key == "point_misses" else any(value is not None for value in values):
            rows.append(
                [title, *(_cell(summary, key, with_interval=True) for summary in summaries)]
            )
    return rows


def breakdown_rows(title: str, summaries: Mapping[str, Summary]) -> list[list[str]]:
    header = [title, "Cases", "Top id right", "Confident and right", "Right when confident"]
    rows = [[*header, "Absent, though there", "Refused"]]
    for name, summary in summaries.items():
        confident = summary.confident or 0
        right = round(confident * (summary.confident_accuracy or 0))
        rows.append(
            [
                name,
                _cell(summary, "cases"),
                _cell(summary, "accuracy", with_interval=True),
                _cell(summary, "confident_and_right"),
                f"{right} of {confident}" if confident else "-",
                _cell(summary, "false_absent"),
                _cell(summary, "refused"),
            ]
        )
    return rows


def refusal_rows(records: Sequence[Record]) -> list[list[str]]:
    """The commonest causes. Those that differ only in their numbers count as one."""
    causes = defaultdict(list)
    for record in records:
        if record.status == "refused":
            causes[re.sub(r"[-\d.]+", "", record.reason or "")].append(record)
    commonest = sorted(causes.values(), key=len, reverse=True)[:5]
    rows = [[str(len(alike)), f"{alike[0].id}: {alike[0].reason}"] for alike in commonest]
    return [["Refused", "The first of them"], *rows]


def detail_tables(evaluation: Evaluation) -> dict[str, list[list[str]]]:
    """By title, each table beyond the summary that has something in it."""
    tables = {
        "By kind": breakdown_rows("Kind", evaluation.by_kind),
        "By app": breakdown_rows("App", evaluation.by_app),
        "Refusals": refusal_rows(evaluation.records),
        "Comparisons": comparison_rows(evaluation.comparisons),
    }
    return {title: rows for title, rows in tables.items() if len(rows) > 1}


def _cell(summary: Summary, key: str, with_interval: bool = False) -> str:
    if (value := getattr(summary, key)) is None:
        return "-"
    text = _MEASURES[key][1].format(value)
    if with_interval and (interval := getattr(summary, f"{key}_interval", None)):
        # Rounded outwards, so that 99.6% does not read as certainty.
        text += f" ({math.floor(100 * interval[0])}% to {math.ceil(100 * interval[1])}%)"
    return text


def comparison_rows(comparisons: Mapping[str, Comparison]) -> list[list[str]]:
    header = ["Comparison", "Cases", "Change in accuracy", "95% interval", "Same choice"]
    return [header] + [
        [
            "this run over the baseline" if name == "baseline" else name,
            str(c.cases),
            f"{c.accuracy_gain:+.1%}",
            f"{c.interval[0]:+.1%} to {c.interval[1]:+.1%}",
            f"{c.agreement:.1%}",
        ]
        for name, c in comparisons.items()
    ]
