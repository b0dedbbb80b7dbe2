"""`mt serve`: a page, and the routes that translators' tools call. It needs the `serve` extra."""
