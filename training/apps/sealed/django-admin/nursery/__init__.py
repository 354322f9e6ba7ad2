"""A plant nursery."""
