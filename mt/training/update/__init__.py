"""From gradients to new weights. None of it reads a value back from the device, so it can be one CUDA graph."""
