"""The element table: what is on a screen, where it lies, how it looks and where to click it."""
