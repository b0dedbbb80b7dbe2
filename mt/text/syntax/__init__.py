"""The grammars of markup in plain text. Each is a list of rules for `scanner`, and `text/spans.py` ranks them."""
