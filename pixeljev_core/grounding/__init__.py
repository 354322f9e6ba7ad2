"""Finds the element that an instruction means: parse, match, resolve and score."""
