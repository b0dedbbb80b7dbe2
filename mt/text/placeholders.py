"""The characters that a model sees in place of protected spans."""

# Unicode sets these noncharacters aside for a program's internal use. After a space, each is one reserved piece.
PLACEHOLDERS = "".join(map(chr, range(0xFDD0, 0xFDD0 + 16)))
WORD_PLACEHOLDERS = PLACEHOLDERS[:-2]  # each takes the place of a word
# These two enclose a phrase, as tags do.
OPENING = PLACEHOLDERS[-2]
CLOSING = PLACEHOLDERS[-1]
