"""How a description fits each row: by its words, by their meaning, and by the look of it."""
