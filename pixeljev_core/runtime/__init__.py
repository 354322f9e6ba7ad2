"""What every model needs in order to run: weights, hardware, kernels, caches and turns."""
