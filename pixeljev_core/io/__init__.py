"""Reads what users hand over: images, paths and URLs, and data sets."""
