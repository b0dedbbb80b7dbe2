"""Where a translation and its reference differ, word by word."""

from itertools import groupby, pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import LCSseq

from mt.text.characters import LETTER

# A whole word where the script has spaces, so that no mark breaks joined letters. Otherwise one visible character.
UNIT = regex.compile(rf"(?:(?={LETTER})\X)+|\X", regex.V1)

Match = tuple[int, int]  # the places of one unit in two sentences


class Piece(NamedTuple):
    """A stretch of a sentence."""

    text: str
    differs: bool


def find_differences(translation: str, reference: str) -> tuple[list[Piece], list[Piece]]:
    """Both sentences, each cut into what the other has too and what the other lacks."""
    ours = UNIT.findall(translation)
    theirs = UNIT.findall(reference)
    matches = _align(ours, theirs)
    our_shared = {place for place, _ in matches}
    their_shared = {place for _, place in matches}
    return _pieces(ours, our_shared), _pieces(theirs, their_shared)


def _align(ours: list[str], theirs: list[str]) -> list[Match]:
    """Words are matched first and the spaces between them after, or a word would be given up to match more spaces."""
    our_words = [place for place, unit in enumerate(ours) if not unit.isspace()]
    their_words = [place for place, unit in enumerate(theirs) if not unit.isspace()]
    words = _common_subsequence(ours, our_words, theirs, their_words)
    spaces = []
    bounds = [(-1, -1), *words, (len(ours), len(theirs))]
    for (our_start, their_start), (our_end, their_end) in pairwise(bounds):
        our_gap = list(range(our_start + 1, our_end))
        their_gap = list(range(their_start + 1, their_end))
        spaces += _common_subsequence(ours, our_gap, theirs, their_gap)
    return words + spaces


def _common_subsequence(
    ours: list[str], our_places: list[int], theirs: list[str], their_places: list[int]
) -> list[Match]:
    """The longest common subsequence of the units at these places."""
    our_units = [ours[place] for place in our_places]
    their_units = [theirs[place] for place in their_places]
    matches = []
    for block in LCSseq.editops(our_units, their_units).as_matching_blocks():
        for offset in range(block.size):
            matches.append((our_places[block.a + offset], their_places[block.b + offset]))
    return matches


def _pieces(units: list[str], shared: set[int]) -> list[Piece]:
    pieces = []
    for differs, places in groupby(range(len(units)), lambda place: _differs(units, place, shared)):
        text = "".join(units[place] for place in places)
        words = text.strip(" ")
        if differs and words:  # a mark that ends at its words is easier to read
            before, _, after = text.partition(words)
            pieces += [Piece(before, False), Piece(words, True), Piece(after, False)]
        else:
            pieces.append(Piece(text, differs))
    return [piece for piece in pieces if piece.text]


def _differs(units: list[str], place: int, shared: set[int]) -> bool:
    if place not in shared:
        return True
    # A space between two words that differ joins them in one mark.
    is_inner_space = units[place] == " " and 0 < place < len(units) - 1
    return is_inner_space and place - 1 not in shared and place + 1 not in shared
