"""Loading and exporting the pretrained models that `transformers` runs for us."""
