"""Word documents.

`document` finds the paragraphs to translate, and `paragraph` turns each one into a segment and back. `language` marks
the new text with its language and direction. `properties` reads and sets the formatting of runs and paragraphs.
"""
