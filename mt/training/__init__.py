"""From clean pairs to a trained model folder."""
