"""Text to token ids and back. A tokenizer never changes once it is made."""
