"""XLIFF 1.2 and 2, with what Trados and memoQ add to them.

`units` reads the units and their states for training. `document` fills the empty targets, and marks them for review.
The elements inside a sentence are read by `formats/inline_codes.py`, which TMX uses too.
"""
