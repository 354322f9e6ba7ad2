"""The floor under selection's accuracy. It leaves a case or two for another CPU's rounding."""

from pixeljev_core.evaluation import evaluate
from tests.conftest import SCREENS


def test_selection_on_our_own_screens(engine):
    result = evaluate(engine, SCREENS)
    summary = result.summary
    assert (summary.cases, summary.refused, summary.point_misses) == (120, 0, 0)
    assert summary.accuracy >= 0.87
    assert summary.confident_and_right >= 0.58
    assert summary.confident_accuracy >= 0.97
    assert summary.false_absent <= 0.02
    assert result.by_kind["name"].accuracy == 1
