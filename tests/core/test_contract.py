import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from pixeljev_core import Candidate, Engine, InvalidRequest, PixelJevError, Request
from pixeljev_core.calibration import Calibration, Evidence, weigh
from pixeljev_core.engine import prepare
from tests.pictures import noise


def test_short_forms_are_spelt_out():
    by_name = Request(instruction="?", candidates=["cat", "dog"]).candidates
    mapped = Request(instruction="?", candidates={7: "cat", "b": ""}).candidates
    assert [(c.id, c.text) for c in by_name] == [("cat", "cat"), ("dog", "dog")]
    assert [(c.id, c.text) for c in mapped] == [(7, "cat"), ("b", "")]


def test_an_id_is_not_a_description_when_there_is_a_box():
    assert Candidate(id="delete", box=(0, 0, 5, 5)).text == ""


def test_requests_are_frozen():
    with pytest.raises(ValidationError, match="frozen"):
        Candidate(id="a").id = "b"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"candidates": []}, "candidates: has 0 entries"),
        ({"candidates": "cat"}, "candidates: must be a list"),
        ({"candidates": ["a"]}, "at least two"),
        ({"candidates": ["1", 1]}, "'1' is repeated"),
        ({"candidates": list(range(10_001))}, "give 1 to 10000"),
        ({"candidates": list(range(53)), "method": "letters"}, "2 to 52"),
        ({"candidates": [{"id": None}]}, "candidates.0: id: must be a string"),
        ({"candidates": [{"id": "a", "bbox": [0, 0, 1, 1]}]}, "bbox"),
        ({"candidates": [{"id": "a", "box": [0, 0, 9]}]}, "four numbers"),
        ({"candidates": [{"id": "a", "box": [0, 0, 9, float("nan")]}]}, "finite"),
        (
            {"candidates": [{"id": "a", "box": [70, 0, 90, 9]}]},
            "candidates.0.box.*outside the 64x48",
        ),
        ({"candidates": [{"id": "a", "box": [0, 0, 900, 900]}]}, "outside"),
        ({"candidates": [{"id": "a", "box": [30, 30, 9, 9]}]}, "xywh"),
        ({"candidates": [{"id": "a", "box": [0.1, 0.1, 0.5, 0.5]}]}, "fraction"),
        ({"candidates": [{"id": "a", "box": [9, 9, 0, 0]}], "image": None}, "is empty"),
        ({"instruction": " "}, "instruction: is empty"),
        ({"instruction": "x" * 20_001}, "instruction"),
        ({"method": "best"}, "method"),
        ({"image": 5}, "image: must be"),
    ],
)
def test_a_bad_request_is_refused_before_any_model_loads(change, message):
    engine = Engine("not/a-model")
    with pytest.raises(InvalidRequest, match=message):
        engine.decide(**{"image": noise(0), "instruction": "?", "candidates": ["a", "b"]} | change)
    assert not engine.models.loaded


@pytest.mark.parametrize(
    ("box", "options"),
    [
        ([16, 12, 32, 24], {}),
        ([16, 12, 16, 12], {"box_format": "xywh"}),
        ([0.25, 0.25, 0.5, 0.5], {"box_format": "fraction"}),
        ([8, 6, 16, 12], {"scale": 2}),
    ],
)
def test_box_conventions_give_the_same_pixels(box, options):
    request = Request(
        image=noise(0), instruction="?", candidates=[{"id": 1, "box": box}], **options
    )
    assert prepare(request).candidates[0].pixel_box == (16, 12, 32, 24)


MIX = Calibration(weights={"a": 1}, threshold=0.9)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=50), st.none() | st.floats(-50, 50))
def test_probabilities_are_a_distribution_and_a_tie_is_never_confident(scores, nothing):
    verdict = weigh({"a": Evidence(np.array(scores), {}, nothing)}, MIX)
    assert verdict.probabilities.sum() == pytest.approx(1)
    assert verdict.probabilities.max() == verdict.probabilities[np.argmax(scores)]
    assert scores.count(max(scores)) == 1 or verdict.status != "confident"


@pytest.mark.parametrize("score", [np.nan, np.inf, -np.inf])
def test_a_score_that_is_not_finite_is_an_error(score):
    with pytest.raises(PixelJevError, match="finite"):
        weigh({"a": Evidence(np.array([0, score]), {})}, MIX)


def test_importing_and_making_an_engine_leaves_torch_alone():
    code = (
        "import sys, pixeljev_integrations.mcp, pixeljev_integrations.cli, pixeljev_core as core;"
        "core.Engine(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
