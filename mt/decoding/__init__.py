"""Search over token ids. Nothing here knows about text.

A `Search` is handed a decoder, which gives the probabilities of the next token, and a strategy, which chooses among
them. In shapes, `beam` is the number of hypotheses that each sentence has.
"""
