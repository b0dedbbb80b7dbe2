"""Languages, characters, sentences and spans. Nothing here knows about files or models."""
