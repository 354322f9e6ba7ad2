"""Decides row after row into a JSON Lines file, and goes on where a stopped run left off."""

from pixeljev_core.batch.results import write_results
from pixeljev_core.batch.rows import Result, Row, decide_rows, rows_of

__all__ = ["Result", "Row", "decide_rows", "rows_of", "write_results"]
