"""Measures whether decisions on labelled data can be trusted."""

from pixeljev_core.evaluation.run import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
