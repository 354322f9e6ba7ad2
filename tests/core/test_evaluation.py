import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixeljev_core import InvalidRequest
from pixeljev_core.evaluation import evaluate
from pixeljev_core.evaluation.metrics import compare, interval, risk_coverage, summarise
from pixeljev_core.evaluation.records import Record
from pixeljev_core.evaluation.report import html_report
from pixeljev_core.io.datasets import read_cases
from tests.pictures import noise, screen


def record(id, answer, choice, top, group=None):
    share = top if answer == choice else 1 - top
    return Record(
        id=str(id),
        group=id if group is None else group,
        answer=answer,
        choice=choice,
        seconds=0.01,
        status="confident" if top > 0.85 else "unsure",
        top_probability=top,
        answer_probability=share,
        brier=2 * (1 - share) ** 2,
    )


RECORDS = [
    record(0, "a", "a", 0.9),
    record(1, "a", "a", 0.9),
    record(2, "a", "b", 0.7),
    record(3, "b", "b", 0.7),
    record(4, None, "a", 0.9),
]


def test_metrics_match_a_calculation_on_paper():
    summary = summarise(RECORDS)
    expected = {
        "accuracy": 0.75,
        "macro_accuracy": 5 / 6,
        "nll": 0.44284,
        "brier": 0.3,
        "ece": 0.15,
        "coverage": 0.5,
        "confident_accuracy": 2 / 3,
        "absent_declined": 0,
    }
    assert {key: getattr(summary, key) for key in expected} == pytest.approx(expected, abs=1e-4)
    assert [part.tolist() for part in risk_coverage(RECORDS)] == [[0.6, 1], [1 / 3, 0.4]]


def test_copies_of_one_image_do_not_narrow_the_interval():
    values = [index < 20 for index in range(40)]
    grouped = interval(values, [record(i, "a", "a", 1, i // 10) for i in range(40)])
    apart = interval(values, [record(i, "a", "a", 1) for i in range(40)])
    assert grouped[1] - grouped[0] > 2 * (apart[1] - apart[0])


@given(st.permutations(RECORDS))
def test_a_run_does_not_differ_from_itself(shuffled):
    comparison = compare(RECORDS, shuffled)
    assert (comparison.accuracy_gain, comparison.interval, comparison.agreement) == (0, (0, 0), 1)


def write(path, rows):
    path.write_bytes(b"\xef\xbb\xbf" + "\r\n\r\n".join(map(json.dumps, rows)).encode())
    return path


def test_diagnostics_show_that_selection_rests_on_the_pixels(engine, tmp_path):
    names, rows = ["Archive", "Forward", "Print"], []
    for turn in range(3):
        image, boxes = screen(
            [(20, 20 + 40 * ((i + turn) % 3), name) for i, name in enumerate(names)]
        )
        image.save(tmp_path / f"{turn}.png")
        rows.append(
            {
                "image": f"{turn}.png",
                "instruction": f'Click "{names[turn]}"',
                "candidates": boxes,
                "answer": turn,
            }
        )
    data = write(tmp_path / "cases.jsonl", rows)
    result = evaluate(
        engine,
        data,
        diagnostics=["reversed", "substituted", "masked"],
        reworded="Click <b>Print</b>",
    )
    gains = {name: comparison.accuracy_gain for name, comparison in result.comparisons.items()}
    assert (result.summary.accuracy, gains["reversed"], gains["substituted"]) == (1, 0, -1)
    assert gains["relevant region masked"] < gains["other region masked"]
    assert gains["reworded"] == pytest.approx(-2 / 3)


def test_the_report_stands_alone_and_keeps_text_as_text(tiny_engine, tmp_path):
    noise(0).save(tmp_path / "a.png")
    options = ["<script>a", "<script>b"]
    data = write(
        tmp_path / "cases.jsonl",
        [
            {"image": "a.png", "instruction": "<script>", "candidates": options, "answer": a}
            for a in options
        ],
    )
    result = evaluate(tiny_engine, data, "letters", diagnostics=["generation"])
    assert (
        result.comparisons["generation"].accuracy_gain == -0.5
    )  # A random model writes no letter.
    page = html_report(result, read_cases(data, "test"))
    assert "<script>" not in page and "&lt;script&gt;a" in page
    assert page.count('src="data:image/') == page.count("src=") == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [({"answer": "z"}, "line 3: answer"), ({"candidates": []}, "line 3: candidates")],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, change, message):
    row = {"image": None, "instruction": "?", "candidates": ["a", "b"], "answer": "a"}
    with pytest.raises(InvalidRequest, match=message):
        read_cases(write(tmp_path / "cases.jsonl", [row, row | change]), "test")


def test_class_names_are_read_as_words(shape_folders):
    cases = read_cases(shape_folders, "test")
    assert len(cases) == 48
    assert [c.description for c in cases[0].request.candidates] == [
        "Round Discs",
        "thin bars",
        "triangles",
    ]
