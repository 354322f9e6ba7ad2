"""Cuts out an element's icon, and embeds it beside phrases."""
