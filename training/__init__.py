"""Scripts that make the weights and defaults which ship in the package."""
