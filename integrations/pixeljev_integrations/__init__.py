"""The ways in to PixelJev. Each translates to and from the engine, and decides nothing."""
