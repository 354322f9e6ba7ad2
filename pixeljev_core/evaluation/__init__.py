"""Measures whether decisions on labelled data can be trusted."""

from pixeljev_core.evaluation.report import html_report
from pixeljev_core.evaluation.run import Evaluation, evaluate
from pixeljev_core.evaluation.tables import detail_tables, summary_rows
from pixeljev_core.io.datasets import read_cases

__all__ = ["Evaluation", "detail_tables", "evaluate", "html_report", "read_cases", "summary_rows"]
