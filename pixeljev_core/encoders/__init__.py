"""Models that turn pixels and phrases into vectors or text, each with its own cache."""
