"""What every model needs in order to run: a device, kernels, caches and a scheduler."""
