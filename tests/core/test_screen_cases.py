"""Rows with a snapshot, through `eval`, `fit` and `batch`."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixeljev_core import Engine, InvalidRequest
from pixeljev_core.batch import decide_rows, rows_of
from pixeljev_core.evaluation import evaluate, html_report, read_cases
from pixeljev_core.evaluation.redaction import redacted
from pixeljev_core.fitting import fit
from tests.conftest import SCREENS
from tests.pictures import screen

TREE = """\
- generic [ref=e1] [box=0,0,320,180]:
  - button "Save" [ref=e2] [box=5,5,40,20]
  - button "Print" [ref=e3] [box=5,45,40,20]
  - button "Pay" [disabled] [ref=e4] [box=5,85,40,20]
  - textbox "Key" [ref=e5] [box=100,5,100,20]: hunter1
"""
SAVE, PRINT = [10, 10, 90, 50], [10, 90, 90, 130]
ROWS = {
    "by id": {"instruction": "Save", "answer": ["e9", "e2"], "kind": "name"},
    "by point": {"instruction": "Save", "target": PRINT, "other_targets": [SAVE], "kind": "name"},
    "beside": {
        "instruction": "Print",
        "answer": ["e3"],
        "target": [10, 90, 20, 99],
        "kind": "name",
    },
    "wrong": {"instruction": "Save", "answer": ["e3"], "target": PRINT, "kind": "name"},
    "missed": {"instruction": "Pay", "answer": ["e4"], "kind": "state"},
    "declined": {"instruction": "Book a flight", "answer": [], "target": None, "kind": "absent"},
    "clicked": {"instruction": "Print", "target": None, "kind": "absent"},
    "typed": {"instruction": 'Type "hunter2" in the Key field', "answer": ["e2"]},
    "no tree": {"instruction": "Enter hunter3", "snapshot": None, "target": SAVE},
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    screen([(20, 20, "Save"), (20, 100, "Print"), (210, 20, "hunter1")])[0].save(folder / "a.png")
    (folder / "a.yaml").write_text(TREE)
    shared = {"image": "a.png", "snapshot": "a.yaml", "app": "editor"}
    lines = (json.dumps(shared | {"id": id} | row) for id, row in ROWS.items())
    (folder / "select.jsonl").write_text("\n".join(lines))
    return folder / "select.jsonl"


def test_a_choice_is_right_by_its_id_or_by_its_point_in_image_pixels(engine, data):
    result = evaluate(engine, data)
    assert [r.id for r in result.records if r.is_right] == ["by id", "by point", "beside"]
    assert result.records[0].point == (50, 30)
    expected = {
        "cases": 9,
        "accuracy": 3 / 7,
        "confident_and_right": 3 / 7,
        "confident_accuracy": 3 / 6,
        "false_absent": 1 / 7,
        "absent_declined": 1 / 2,
        "point_misses": 1,
        "refused": 1,
    }
    assert {key: getattr(result.summary, key) for key in expected} == pytest.approx(expected)
    by_kind = {kind: summary.accuracy for kind, summary in result.by_kind.items()}
    assert by_kind == {"(none)": 0, "absent": None, "name": 3 / 4, "state": 0}
    assert result.by_app == {"editor": result.summary}


def test_by_point_a_right_id_is_not_enough(engine, data):
    records = evaluate(engine, data.parent, by_point=True).records
    assert [r.id for r in records if r.is_right] == ["by id", "by point"]


def test_the_report_draws_each_miss_and_no_typed_text(engine, data):
    result = evaluate(engine, data)
    page = html_report(result, read_cases(data, "test"))
    drawn = re.findall(r"<use .*?<small>([a-z ]+)", page)
    assert sorted(drawn) == ["beside", "clicked", "missed", "no tree", "typed", "wrong"]
    assert '<rect class="target" x="10" y="90" width="80" height="40"/>' in page
    assert "Type ••• in the Key field" in page
    assert "hunter" not in page + result.model_dump_json()


def test_a_value_is_masked_though_the_page_shows_it_too(engine, data):
    row = {"image": None, "snapshot": TREE, "instruction": "type print into Key", "answer": ["e2"]}
    (file := data.with_name("echo.jsonl")).write_text(json.dumps(row))
    assert "type ••• into Key" in html_report(evaluate(engine, file), read_cases(file, "test"))


@given(st.sampled_from(["Type {} in Key", "key: {}", "fill 'Key' with \"{} a\"", "set key={}."]))
def test_a_value_is_masked_however_it_is_given(form):
    assert "hunter" not in redacted(form.format("hunter2"), ["Key"])


def test_batch_gives_what_select_gives(engine, data):
    results = list(decide_rows(engine, rows_of(data, {}, engine)))
    direct = engine.select(data.with_name("a.png"), "Save", TREE).model_dump(mode="json")
    assert results[0] | direct == results[0] and direct["element"]["id"] == "e2"
    assert [result["id"] for result in results if result["status"] == "error"] == ["no tree"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"snapshot": "gone.yaml"}, "line 1: snapshot: there is no file"),
        ({"target": [9, 9, 5, 5]}, "line 1: target: is empty"),
        ({"target": "Save"}, "line 1: target: must be four numbers"),
        ({"answer": [["e1"]]}, "line 1: answer.0: must be a string"),
    ],
)
def test_a_bad_label_is_an_error_and_not_a_refusal(tmp_path, change, message):
    row = {"image": None, "snapshot": TREE, "instruction": "Save", "answer": ["e2"]}
    (tmp_path / "cases.jsonl").write_text(json.dumps(row | change))
    with pytest.raises(InvalidRequest, match=message):
        read_cases(tmp_path / "cases.jsonl", "test")


def test_fit_calibrates_on_screens(tmp_path):
    fitted = fit(SCREENS, tmp_path / "ui", device="cpu")
    engine = Engine(profile=fitted.folder, device="cpu")
    assert (fitted.adaptation, sum(fitted.sizes.values())) == ("none", 120)
    assert engine.select(None, "Save", TREE).provenance.temperature != 1
    assert fitted.after.accuracy >= fitted.before.accuracy


def test_fit_learns_what_a_team_calls_its_controls(engine, tmp_path):
    jargon = {
        "do the needful": "Reconcile",
        "poke the gremlin": "Restart",
        "feed finance": "Export",
    }
    rows = [
        {
            "image": None,
            "instruction": asked,
            "candidates": [*jargon.values(), f"Page {n}"],
            "answer": [label],
        }
        for n in range(8)
        for asked, label in jargon.items()
    ]
    (data := tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    fitted = Engine(profile=fit(data, tmp_path / "ours", device="cpu").folder, device="cpu")
    labels = [*jargon.values(), "Help"]
    assert {asked: fitted.select(None, asked, labels).choice for asked in jargon} == jargon
    assert {asked: engine.select(None, asked, labels).choice for asked in jargon} != jargon
