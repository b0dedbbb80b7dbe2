"""The grammars of markup in plain text. Each module gives the scanner its rules, and `text/spans.py` ranks them."""
