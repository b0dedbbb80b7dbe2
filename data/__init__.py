"""The demo corpus, and the grammar that writes it."""
