"""Tools for languages, characters, sentences, numbers and markup. Nothing here knows about files or models."""
