"""Teaches PixelJev a user's own task, and writes the result as a profile."""

from pixeljev_core.fitting.recipe import Fitted, fit

__all__ = ["Fitted", "fit"]
