"""Reads text from pixels: finds the lines, and then recognises each."""
