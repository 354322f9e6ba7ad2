"""An evaluation as one HTML file that needs nothing else."""

import io
from collections import Counter
from collections.abc import Sequence
from html import escape

from pixeljev_core.evaluation.metrics import reliability, risk_coverage
from pixeljev_core.evaluation.misses import Gallery, data_url, is_miss, name_of
from pixeljev_core.evaluation.records import Record
from pixeljev_core.evaluation.run import Evaluation
from pixeljev_core.evaluation.tables import detail_tables, summary_rows
from pixeljev_core.io.datasets import Case, Question

_MOST_QUESTIONS = 12
_WORST_FIRST = ("confident", "absent", "unsure", "refused")
_STYLE = """
body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif }
table { border-collapse: collapse }
td { padding: .2rem 1.5rem .2rem 0; border-bottom: 1px solid #ddd }
.headed tr:first-child { font-weight: 600 }
img { max-width: 100% }
.misses { display: grid; grid-template-columns: repeat(auto-fill, minmax(22rem, 1fr)); gap: 1.5rem }
figure { margin: 0; overflow-wrap: anywhere; font-size: 13px; cursor: zoom-in }
figure svg { width: 100%; height: 15rem; background: #f3f4f6 }
figure:focus { grid-column: 1 / -1; cursor: auto; outline: none }
figure:focus svg { height: 80vh }
rect, .point { fill: none; vector-effect: non-scaling-stroke }
.target { stroke: #00b34a; stroke-width: 4 }
.chosen { stroke: #f01818; stroke-width: 2; stroke-dasharray: 5 2 }
.point { stroke: #f01818; stroke-width: 6; stroke-linecap: round }
.confident { color: #c5221f; font-weight: 600 }
small, .unsure, .absent, .refused { color: #5f6368 }
"""
_INTERVALS = (
    "Brackets hold 95% intervals, which allow for cases that share an image. Shares are of the "
    "cases with an answer, and a refusal counts as wrong. “Right when confident” also counts the "
    "cases where nothing is right."
)
_LEGEND = (
    "Worst first. The target is in solid green, the choice in dashed red, and the dot is its "
    "point. Filled fields are painted over, and ••• stands for words that may be text to type. "
    "Click a picture to enlarge it."
)


def html_report(evaluation: Evaluation, cases: Sequence[Case]) -> str:
    title = escape(
        f"{evaluation.data}, by {evaluation.method}, with {evaluation.profile or 'no profile'}"
    )
    parts = [
        f'<!doctype html><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>',
        f"<h1>{title}</h1>",
        _table(summary_rows(evaluation.summary), ""),
        f"<p>{_INTERVALS}</p>",
    ]
    for heading, rows in detail_tables(evaluation).items():
        parts += [f"<h2>{heading}</h2>", _table(rows)]
    if decided := [record for record in evaluation.records if record.status != "refused"]:
        parts += ["<h2>Can the probabilities be trusted?</h2>", _curves(decided)]
    pairs = zip(cases, evaluation.records, strict=True)
    return "\n".join(parts + _misses([pair for pair in pairs if is_miss(pair[1])]))


def _misses(misses: list[tuple[Case, Record]]) -> list[str]:
    """Every missed selection. Of missed questions, the confusions and the worst few."""
    misses.sort(key=lambda pair: (_WORST_FIRST.index(pair[1].status), -pair[1].top_probability))
    questions = [(case, record) for case, record in misses if isinstance(case, Question)]
    selections = [(case, record) for case, record in misses if not isinstance(case, Question)]
    gallery, parts = Gallery(), []

    def figures(pairs: Sequence[tuple[Case, Record]]) -> str:
        return f'<div class="misses">{"".join(gallery.figure(*pair) for pair in pairs)}</div>'

    if questions:
        confusions = Counter((name_of(c, r.answer), name_of(c, r.choice)) for c, r in questions)
        rows = [[*pair, str(count)] for pair, count in confusions.most_common(_MOST_QUESTIONS)]
        parts += ["<h2>Commonest confusions</h2>", _table([["Answer", "Chosen", "Cases"], *rows])]
        parts += ["<h2>Worst mistakes</h2>", figures(questions[:_MOST_QUESTIONS])]
    if selections:
        parts += [f"<h2>Misses ({len(selections)})</h2><p>{_LEGEND}</p>", figures(selections)]
    return [*parts, gallery.definitions()]


def _table(rows: list[list[str]], kind: str = "headed") -> str:
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}' for cell in row)}" for row in rows)
    return f'<table class="{kind}">{body}</table>'


def _curves(records: Sequence[Record]) -> str:
    from matplotlib.figure import Figure  # which takes a second, and only a report needs

    figure = Figure((10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot([0, 1], [0, 1], ":", color="grey")
    if answered := [record for record in records if record.answer is not None]:
        stated, accuracy, counts = reliability(answered)
        left.scatter(stated, accuracy, 15 + 300 * counts / counts.sum())
    left.set(
        title="Reliability (larger dots hold more cases)",
        xlabel="Top probability",
        ylabel="Accuracy",
    )
    right.plot(*risk_coverage(records))
    right.set(
        title="Risk against coverage", xlabel="Share kept, likeliest first", ylabel="Error rate"
    )
    right.set_ylim(bottom=0)
    figure.savefig(png := io.BytesIO(), format="png")
    return f'<img alt="Reliability and risk curves" src="{data_url(png, "png")}">'
