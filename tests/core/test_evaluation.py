import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixeljev_core import InvalidRequest
from pixeljev_core.evaluation import evaluate
from pixeljev_core.evaluation.intervals import gain_interval, share_interval
from pixeljev_core.evaluation.metrics import compare, risk_coverage, summarise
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
    grouped = share_interval(values, [i // 10 for i in range(40)])
    apart = share_interval(values, range(40))
    assert grouped[1] - grouped[0] > 2 * (apart[1] - apart[0])


@given(st.permutations(RECORDS))
def test_a_run_does_not_differ_from_itself(shuffled):
    comparison = compare(RECORDS, shuffled)
    assert (comparison.accuracy_gain, comparison.agreement) == (0, 1)
    assert comparison.interval == pytest.approx((-0.602, 0.602), abs=1e-3)  # as for 0 of 4


def test_twelve_right_answers_do_not_prove_a_perfect_score():
    assert share_interval([True] * 12, range(12)) == pytest.approx((0.7354, 1), abs=1e-4)
    assert gain_interval([False] * 3, [True] * 3, range(3))[1] > -0.3


@pytest.mark.parametrize(("images", "cases_each"), [(8, 1), (30, 1), (4, 10), (12, 6)])
@pytest.mark.parametrize("accuracy", [0.5, 0.9])
def test_an_interval_holds_the_truth_as_often_as_it_says(images, cases_each, accuracy):
    rng, groups = np.random.default_rng(0), np.arange(images).repeat(cases_each)
    held = 0
    for _ in range(300):
        ease = rng.beta(4 * accuracy, 4 * (1 - accuracy), images)
        low, high = share_interval(rng.random(len(groups)) < ease[groups], groups)
        held += low <= accuracy <= high
    assert held >= 0.93 * 300


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(0, 5)), min_size=1, max_size=30))
def test_an_interval_surrounds_its_estimate(cases):
    gains, groups = map(np.array, zip(*cases, strict=True))
    low, high = share_interval(gains > 0, groups)
    assert 0 <= low <= np.mean(gains > 0) <= high <= 1 and low < high
    low, high = gain_interval(gains > 0, gains < 0, groups)
    assert -1 <= low <= np.mean(gains) + 1e-9 and np.mean(gains) - 1e-9 <= high <= 1 and low < high


def write(path, rows):
    path.write_bytes(b"\xef\xbb\xbf" + "\r\n\r\n".join(map(json.dumps, rows)).encode())
    return path


def test_diagnostics_show_that_selection_rests_on_the_pixels(engine, tmp_path):
    names, rows = ["Archive", "Forward", "Print"], []
    for turn in range(3):
        texts = [(20, 20 + 40 * ((i + turn) % 3), name) for i, name in enumerate(names)]
        # With no second best, the choice among boxes that all fit badly would be luck.
        image, boxes = screen([*texts, (20, 140, f"{names[turn]} all")])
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
    assert page.count('="data:image/') == len(re.findall('(?:src|href)="[^#]', page)) == 2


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
