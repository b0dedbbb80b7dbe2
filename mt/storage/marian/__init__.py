"""MarianMT (OPUS-MT) models, as `transformers` stores them."""
