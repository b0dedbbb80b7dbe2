"""Text and documents in, translations out."""
