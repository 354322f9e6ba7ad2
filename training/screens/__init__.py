"""Renders real applications and UI kits, and joins their screens with their written cases."""
