"""From gradients to new weights. An update reads no value back from the device, so it can be one CUDA graph."""
