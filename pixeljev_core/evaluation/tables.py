"""Results as rows of text, for the terminal and for the report."""

from collections.abc import Mapping

from pixeljev_core.evaluation.metrics import Comparison, Summary

_MEASURES = {
    "cases": ("Cases", "{}"),
    "accuracy": ("Accuracy", "{:.1%}"),
    "accuracy_interval": ("95% interval", "{0[0]:.1%} to {0[1]:.1%}"),
    "macro_accuracy": ("Macro accuracy", "{:.1%}"),
    "nll": ("Negative log-likelihood", "{:.3f}"),
    "brier": ("Brier score", "{:.3f}"),
    "ece": ("Calibration error (ECE)", "{:.3f}"),
    "coverage": ("Confident", "{:.1%}"),
    "confident_accuracy": ("Right when confident", "{:.1%}"),
    "absent_declined": ("Absent and not confident", "{:.1%}"),
    "p50_ms": ("Median time", "{:.0f} ms"),
    "p95_ms": ("95th percentile time", "{:.0f} ms"),
}


def summary_rows(*summaries: Summary) -> list[list[str]]:
    rows = []
    for key, (title, form) in _MEASURES.items():
        values = [getattr(summary, key) for summary in summaries]
        if any(value is not None for value in values):
            rows.append(
                [title, *("-" if value is None else form.format(value) for value in values)]
            )
    return rows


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
