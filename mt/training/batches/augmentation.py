"""Changing many pairs at once, so that the model sees them differently in each epoch.

`copying.py` and `placeholders.py` choose which words to edit, and use `Spans` and `splice` to edit them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import BYTE_PIECE, SPACE, SPECIAL_PIECES, Tokenizer

NO_HALF = -1


def reverse_half(pairs: TokenPairs, marker_ids: Sequence[int], random: np.random.Generator) -> TokenPairs:
    """Swap the source and the target of about half of the pairs. A reversed pair loses its language tag."""
    is_reversed = random.random((len(pairs), 1)) < 0.5
    markers = _count_markers(pairs, marker_ids)
    starts = np.where(is_reversed, (pairs.starts + markers)[:, ::-1], pairs.starts)
    lengths = np.where(is_reversed, (pairs.lengths - markers)[:, ::-1], pairs.lengths)
    return TokenPairs(pairs.tokens, starts, lengths)


class Joiner:
    """The augmentation that joins consecutive pairs into one, so that the model learns to write longer output."""

    def __init__(self, tokenizer: Tokenizer, chance: float, max_length: int) -> None:
        self._marker_ids = tokenizer.marker_ids
        self._chance = chance
        self._max_length = max_length

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        markers = _count_markers(pairs, self._marker_ids)
        follows = self._choose_followers(pairs, markers, random)
        firsts = np.flatnonzero(~follows)
        # A pair that follows another loses its markers, and the pair before it loses its EOS.
        skipped = markers * follows[:, None]
        lengths = pairs.lengths - skipped - np.roll(follows, -1)[:, None]
        # All the sources of a group, and then its targets.
        order = np.argsort(2 * np.cumsum(~follows)[:, None] + [SOURCE, TARGET], axis=None, kind="stable")
        tokens = pairs.tokens[ranges((pairs.starts + skipped).ravel()[order], lengths.ravel()[order])]
        return TokenPairs.adjoining(tokens, np.add.reduceat(lengths, firsts, dtype=np.int32))

    def _choose_followers(self, pairs: TokenPairs, markers: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return for each pair whether it is joined to the previous pair."""
        follows = random.random(len(pairs)) < self._chance
        tags = np.where(markers[:, SOURCE] > 0, pairs.tokens[pairs.starts[:, SOURCE]], -1)
        follows &= tags == np.roll(tags, 1)  # a corpus may have tags of its own, for several languages
        follows[:1] = False
        totals = np.add.reduceat(pairs.lengths, np.flatnonzero(~follows))
        groups = np.cumsum(~follows) - 1
        return follows & (totals[groups].max(axis=1) <= self._max_length)


class SubwordSampler:
    """The augmentation that undoes some BPE merges, as BPE-dropout does (Provilkov et al., 2020).

    SentencePiece's own sampling differs from process to process. This depends only on the seed, so resuming is exact.
    """

    def __init__(self, tokenizer: Tokenizer, rate: float, max_length: int) -> None:
        self._rate = rate
        self._max_length = max_length
        self._halves = np.full((len(tokenizer), 2), NO_HALF, np.int32)  # the two pieces that each was merged from
        for piece, number in tokenizer.ids.items():
            is_text = piece not in SPECIAL_PIECES and number not in tokenizer.marker_ids
            if is_text and not BYTE_PIECE.fullmatch(piece):
                self._halves[number] = _halves(piece, tokenizer.ids)

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        starts = pairs.starts.ravel()
        lengths = pairs.lengths.ravel()
        halves = self._halves[pairs.tokens]  # [tokens, 2]
        is_split = (random.random(len(halves), np.float32) < self._rate) & (halves[:, 0] != NO_HALF)
        still_fits = lengths + np.add.reduceat(is_split, starts) <= self._max_length
        is_split &= np.repeat(still_fits, lengths)

        # A token that is not split becomes its own first half, and has no second.
        halves[~is_split, 0] = pairs.tokens[~is_split]
        is_written = np.stack([np.ones_like(is_split), is_split], axis=1)
        new_lengths = lengths + np.add.reduceat(is_split, starts, dtype=np.int32)
        return TokenPairs.adjoining(halves[is_written], new_lengths)


class Spans(NamedTuple):
    """Token spans that correspond to each other in the source and the target, in the order of their pairs."""

    pairs: np.ndarray  # [spans]
    starts: np.ndarray  # [spans, 2]: the positions in the source and in the target
    lengths: np.ndarray  # [spans, 2]. A span of length 0 is a gap between two tokens.
    weights: np.ndarray  # [spans]: how likely each is to be drawn

    @classmethod
    def concatenated(cls, parts: Sequence["Spans"]) -> "Spans":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    @property
    def stops(self) -> np.ndarray:
        return self.starts + self.lengths

    def select(self, which: np.ndarray) -> "Spans":
        return Spans(*(array[which] for array in self))

    def gaps_at(self, starts: np.ndarray) -> "Spans":
        return self._replace(starts=starts, lengths=np.zeros_like(self.lengths))

    def draw(self, random: np.random.Generator) -> "Spans":
        """Draw one span in each pair, by weight. Each span gets a random waiting time, and the shortest time wins."""
        waits = random.exponential(size=len(self.pairs)) / self.weights
        shortest = np.full(self.pairs.max(initial=0) + 1, np.inf)
        np.minimum.at(shortest, self.pairs, waits)
        firsts = np.flatnonzero(waits == shortest[self.pairs])
        _, in_order = np.unique(self.pairs[firsts], return_index=True)
        return self.select(firsts[in_order])

    def in_pairs_of(self, others: "Spans") -> "Spans":
        """Return, for each span of `others`, the span of `self` in the same pair. `self` has one span in each pair."""
        return self.select(np.searchsorted(self.pairs, others.pairs))

    def not_touching(self, taken: "Spans") -> "Spans":
        """Return the spans that do not touch their pair's span in `taken`. Two edits in one gap have no clear order."""
        theirs = taken.in_pairs_of(self)
        touches = (self.starts <= theirs.stops) & (theirs.starts <= self.stops)
        return self.select(np.flatnonzero(~touches.any(axis=1)))

    def in_some_pairs(self, chance: float, random: np.random.Generator) -> "Spans":
        is_chosen = random.random(self.pairs.max(initial=0) + 1) < chance
        return self.select(is_chosen[self.pairs])


def splice(pairs: TokenPairs, spans: Spans, inserts: TokenPairs, max_length: int) -> TokenPairs:
    """Replace each span with its insert, which has no EOS. A pair that would become too long is left unchanged."""
    pairs = pairs.loaded()
    growth = np.zeros_like(pairs.lengths)
    np.add.at(growth, spans.pairs, inserts.lengths - spans.lengths)
    fits = (pairs.lengths + growth <= max_length).all(axis=1)
    growth[~fits] = 0
    inserts = inserts.select(fits[spans.pairs]).loaded()
    spans = spans.select(fits[spans.pairs])

    starts = (pairs.starts[spans.pairs] + spans.starts).ravel()
    is_kept = np.ones(len(pairs.tokens), bool)
    is_kept[ranges(starts, spans.lengths.ravel())] = False
    before = np.repeat(starts, inserts.lengths.ravel())
    tokens = np.insert(pairs.tokens, before, inserts.tokens)[np.insert(is_kept, before, True)]
    return TokenPairs.adjoining(tokens, pairs.lengths + growth)


def _count_markers(pairs: TokenPairs, marker_ids: Sequence[int]) -> np.ndarray:
    """Count the markers, such as a language tag, before each sentence's text: [pairs, 2]. A target has none."""
    counts = np.zeros_like(pairs.lengths)
    while True:
        is_marker = np.isin(pairs.tokens[pairs.starts[:, SOURCE] + counts[:, SOURCE]], marker_ids)
        if not is_marker.any():
            return counts
        counts[:, SOURCE] += is_marker


def _halves(piece: str, ids: Mapping[str, int]) -> tuple[int, int]:
    """Return the two pieces that a piece was merged from: the cut whose halves BPE had learnt earliest.

    BPE numbers its merges in order, and single characters exist before all merges.
    """

    def learnt_at(cut: tuple[str, str]) -> int:
        return max(ids[half] if len(half) > 1 else 0 for half in cut)

    cuts = [(piece[:place], piece[place:]) for place in range(1, len(piece))]
    # A space is never split off, which also leaves the placeholders whole.
    cuts = [(left, right) for left, right in cuts if left in ids and right in ids and left != SPACE]
    if not cuts:
        return NO_HALF, NO_HALF
    left, right = min(cuts, key=learnt_at)
    return ids[left], ids[right]
