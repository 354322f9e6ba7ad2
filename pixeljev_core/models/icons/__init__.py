"""Cuts out an element's icon, and names it."""
