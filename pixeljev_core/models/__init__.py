"""The models, each with its own cache, and the registry that finds and loads them."""
