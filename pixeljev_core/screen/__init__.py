"""Understands a screen: what each element shows, where it stands and what is asked."""
