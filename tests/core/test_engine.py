"""Whole-image decisions on the default models' real weights."""

import pytest
from PIL import Image, ImageDraw

from pixeljev_core import Request

DISC = Image.new("RGB", (256, 256), "white")
ImageDraw.Draw(DISC).circle((128, 128), 90, "red")
SHAPES = {"s": "a blue square", "c": "a red circle", "t": "a green triangle"}


@pytest.mark.parametrize("method", ["letters", "match", "auto"])
def test_each_method_sees_the_image(engine, method):
    decision = engine.decide(DISC, "What is shown?", SHAPES, method)
    assert (decision.choice, decision.status) == ("c", "confident")
    assert decision.confidence == pytest.approx((decision.probabilities["c"] - 1 / 3) / (2 / 3))
    assert method == "match" or decision.provenance.candidate_mass > 0.9


def test_match_says_when_nothing_resembles_the_image(engine):
    options = ["a tractor in a muddy field", "two people playing chess"]
    assert engine.decide(DISC, "What is shown?", options, "match").status == "absent"


def test_auto_is_blind_to_order(engine):
    reverse = dict(reversed(SHAPES.items()))
    assert engine.decide(DISC, "What is shown?", SHAPES) == engine.decide(
        DISC, "What is shown?", reverse
    )


def test_auto_takes_more_options_than_there_are_letters(engine):
    colours = ["red", "green", "blue", "black", "yellow", "purple"]
    things = ["circle", "square", "star", "car", "dog", "house", "tree", "shoe", "fish"]
    decision = engine.decide(DISC, "What is shown?", [f"{c} {t}" for c in colours for t in things])
    assert (decision.choice, len(decision.probabilities)) == ("red circle", 54)


def test_repeated_descriptions_tie_the_same_way_in_any_order(engine):
    options = [{"id": id, "description": "a red circle"} for id in "ba"]
    for decision in (
        engine.decide(DISC, "What is shown?", each) for each in (options, options[::-1])
    ):
        assert (decision.choice, decision.status) == ("a", "unsure")


def test_many_requests_come_back_in_order(engine):
    decisions = engine.decide_many(
        [
            Request(
                image=DISC, instruction="What colour is the shape?", candidates=["blue", "red"]
            ),
            {"instruction": "Which of these is a fruit?", "candidates": ["hammer", "apple", "car"]},
            Request(image=DISC, instruction="What shape is it?", candidates=["circle", "square"]),
        ]
    )
    assert [decision.choice for decision in decisions] == ["red", "apple", "circle"]
    assert decisions[1].provenance.image_sha256 is None
