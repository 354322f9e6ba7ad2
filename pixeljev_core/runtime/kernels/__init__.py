"""Faster forms of what torch and transformers would do."""
