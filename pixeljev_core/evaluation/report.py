"""An evaluation as one HTML file that needs nothing else."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from html import escape

from matplotlib.figure import Figure
from PIL import ImageDraw

from pixeljev_core.engine import prepare
from pixeljev_core.evaluation.metrics import reliability, risk_coverage
from pixeljev_core.evaluation.records import Record
from pixeljev_core.evaluation.run import Evaluation
from pixeljev_core.evaluation.tables import comparison_rows, summary_rows
from pixeljev_core.io.datasets import Case

_STYLE = """
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif }
td { padding: .2rem 2rem .2rem 0; border-bottom: 1px solid #ddd }
.headed tr:first-child { font-weight: 600 }
.mistakes { display: grid; grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); gap: 1rem }
figure { margin: 0; overflow-wrap: anywhere; font-size: 13px }
figure img { width: 100%; height: 10rem; object-fit: contain; background: #f3f4f6 }
img { max-width: 100% }
"""


def html_report(evaluation: Evaluation, cases: Sequence[Case]) -> str:
    title = escape(
        f"{evaluation.data}, by {evaluation.method}, with {evaluation.profile or 'no profile'}"
    )
    mistakes = sorted(
        (
            (case, record)
            for case, record in zip(cases, evaluation.records, strict=True)
            if not record.is_right and (record.answer is not None or record.status == "confident")
        ),
        key=lambda pair: (pair[1].status != "confident", -pair[1].top_probability),
    )
    confusions = Counter((_name(c, r.answer), _name(c, r.choice)) for c, r in mistakes)
    parts = [f"<h1>{title}</h1>", _table(summary_rows(evaluation.summary), "")]
    if evaluation.comparisons:
        parts += ["<h2>Comparisons</h2>", _table(comparison_rows(evaluation.comparisons))]
    parts += ["<h2>Can the probabilities be trusted?</h2>", _curves(evaluation.records)]
    if mistakes:
        rows = [[*pair, str(count)] for pair, count in confusions.most_common(12)]
        parts += ["<h2>Commonest confusions</h2>", _table([["Answer", "Chosen", "Cases"], *rows])]
        figures = "".join(_mistake(*pair) for pair in mistakes[:12])
        parts += ["<h2>Worst mistakes</h2>", f'<div class="mistakes">{figures}</div>']
    head = f'<!doctype html><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    return "\n".join([head, *parts])


def _table(rows: list[list[str]], kind: str = "headed") -> str:
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}' for cell in row)}" for row in rows)
    return f'<table class="{kind}">{body}</table>'


def _curves(records: Sequence[Record]) -> str:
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
    return _image(png, "png", "Reliability and risk curves")


def _mistake(case: Case, record: Record) -> str:
    task, picture = prepare(case.request), ""
    if task.picture:
        image = task.picture.to_pil()
        boxes = case.request.pixel_boxes(task.picture.size)
        for candidate, box in zip(case.request.candidates, boxes, strict=True):
            colour = {record.answer: "green", record.choice: "red"}.get(str(candidate.id))
            if box and colour:
                ImageDraw.Draw(image).rectangle(box, outline=colour, width=image.width // 200 + 1)
        image.thumbnail((640, 640))
        image.save(jpeg := io.BytesIO(), "JPEG", quality=85)
        picture = _image(jpeg, "jpeg", record.id)
    lines = (
        f"{record.id}: {task.instruction[-160:]}",
        f"Chose {_name(case, record.choice)} at {record.top_probability:.0%} ({record.status})",
        f"Answer: {_name(case, record.answer)}",
    )
    return f"<figure>{picture}<figcaption>{'<br>'.join(map(escape, lines))}</figcaption></figure>"


def _name(case: Case, id: str | None) -> str:
    return next(
        (c.text[:60] or str(id) for c in case.request.candidates if str(c.id) == id), "nothing"
    )


def _image(data: io.BytesIO, kind: str, alt: str) -> str:
    encoded = base64.b64encode(data.getvalue()).decode()
    return f'<img alt="{escape(alt)}" src="data:image/{kind};base64,{encoded}">'
