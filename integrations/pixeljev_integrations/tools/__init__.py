"""The tools that a model calls, whichever protocol carries them."""
