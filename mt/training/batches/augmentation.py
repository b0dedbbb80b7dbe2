"""Ways to show the model the same pairs differently in each epoch."""

from collections.abc import Mapping, Sequence

import numpy as np

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import BYTE_PIECE, SPACE, SPECIAL_PIECES, Tokenizer

NO_HALF = -1


def reverse_half(pairs: TokenPairs, marker_ids: Sequence[int], random: np.random.Generator) -> TokenPairs:
    """Swap the source and the target of about half of the pairs. Those lose their tags."""
    is_reversed = random.random((len(pairs), 1)) < 0.5
    markers = _count_markers(pairs, marker_ids)
    starts = np.where(is_reversed, (pairs.starts + markers)[:, ::-1], pairs.starts)
    lengths = np.where(is_reversed, (pairs.lengths - markers)[:, ::-1], pairs.lengths)
    return TokenPairs(pairs.tokens, starts, lengths)


class Joiner:
    """Makes one pair of several that follow each other, so that a model learns to go on for longer."""

    def __init__(self, tokenizer: Tokenizer, chance: float, max_length: int) -> None:
        self._marker_ids = tokenizer.marker_ids
        self._chance = chance
        self._max_length = max_length

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        markers = _count_markers(pairs, self._marker_ids)
        follows = self._choose_followers(pairs, markers, random)
        firsts = np.flatnonzero(~follows)
        # A pair that follows loses its markers, and the one before it its end marks.
        skipped = markers * follows[:, None]
        lengths = pairs.lengths - skipped - np.roll(follows, -1)[:, None]
        # All the sources of a group, and then its targets.
        order = np.argsort(2 * np.cumsum(~follows)[:, None] + [SOURCE, TARGET], axis=None, kind="stable")
        tokens = pairs.tokens[ranges((pairs.starts + skipped).ravel()[order], lengths.ravel()[order])]
        return TokenPairs.adjoining(tokens, np.add.reduceat(lengths, firsts, dtype=np.int32))

    def _choose_followers(self, pairs: TokenPairs, markers: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """For each pair, whether it is joined to the one before."""
        follows = random.random(len(pairs)) < self._chance
        tags = np.where(markers[:, SOURCE] > 0, pairs.tokens[pairs.starts[:, SOURCE]], -1)
        follows &= tags == np.roll(tags, 1)  # a corpus may have tags of its own, for several languages
        follows[:1] = False
        totals = np.add.reduceat(pairs.lengths, np.flatnonzero(~follows))
        groups = np.cumsum(~follows) - 1
        return follows & (totals[groups].max(axis=1) <= self._max_length)


def _count_markers(pairs: TokenPairs, marker_ids: Sequence[int]) -> np.ndarray:
    """[pairs, 2]: how many tokens stand before each sentence's text. A target has none."""
    counts = np.zeros_like(pairs.lengths)
    while True:
        is_marker = np.isin(pairs.tokens[pairs.starts[:, SOURCE] + counts[:, SOURCE]], marker_ids)
        if not is_marker.any():
            return counts
        counts[:, SOURCE] += is_marker


class SubwordSampler:
    """Undoes some BPE merges, as BPE-dropout does (Provilkov et al., 2020).

    SentencePiece's own sampling differs from process to process. This depends on the seed alone, so resuming is exact.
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


def _halves(piece: str, ids: Mapping[str, int]) -> tuple[int, int]:
    """The cut whose halves both existed soonest. BPE numbers its merges in order, and characters precede them all."""

    def learnt_at(cut: tuple[str, str]) -> int:
        return max(ids[half] if len(half) > 1 else 0 for half in cut)

    cuts = []
    for place in range(1, len(piece)):
        left = piece[:place]
        right = piece[place:]
        if left in ids and right in ids and left != SPACE:  # which also leaves the placeholders whole
            cuts.append((left, right))
    if not cuts:
        return NO_HALF, NO_HALF
    left, right = min(cuts, key=learnt_at)
    return ids[left], ids[right]
