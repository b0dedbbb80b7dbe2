"""Changing stretches of many pairs at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt.corpus.store import TokenPairs, ranges


class Places(NamedTuple):
    """Stretches that correspond in the source and the target, in the order of their pairs."""

    pairs: np.ndarray  # [places]
    starts: np.ndarray  # [places, 2]: in the two sentences
    lengths: np.ndarray  # [places, 2]. A place of no length is a gap between two tokens.
    weights: np.ndarray  # [places]: how likely each is to be drawn

    @classmethod
    def concatenated(cls, parts: Sequence["Places"]) -> "Places":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    @property
    def stops(self) -> np.ndarray:
        return self.starts + self.lengths

    def select(self, which: np.ndarray) -> "Places":
        return Places(*(array[which] for array in self))

    def gaps_at(self, starts: np.ndarray) -> "Places":
        return self._replace(starts=starts, lengths=np.zeros_like(self.lengths))

    def draw(self, random: np.random.Generator) -> "Places":
        """One place in each pair, by weight: the first to arrive, after a wait that is shorter for a heavy one."""
        waits = random.exponential(size=len(self.pairs)) / self.weights
        shortest = np.full(self.pairs.max(initial=0) + 1, np.inf)
        np.minimum.at(shortest, self.pairs, waits)
        firsts = np.flatnonzero(waits == shortest[self.pairs])
        _, in_order = np.unique(self.pairs[firsts], return_index=True)
        return self.select(firsts[in_order])

    def beside(self, others: "Places") -> "Places":
        """For each of `others`, the place of these that is in its pair. These have one in each pair."""
        return self.select(np.searchsorted(self.pairs, others.pairs))

    def clear_of(self, taken: "Places") -> "Places":
        """Those that do not touch their pair's place in `taken`: the order of two edits in one gap would be a guess."""
        theirs = taken.beside(self)
        touches = (self.starts <= theirs.stops) & (theirs.starts <= self.stops)
        return self.select(np.flatnonzero(~touches.any(axis=1)))

    def in_some_pairs(self, chance: float, random: np.random.Generator) -> "Places":
        is_chosen = random.random(self.pairs.max(initial=0) + 1) < chance
        return self.select(is_chosen[self.pairs])


def splice(pairs: TokenPairs, places: Places, inserts: TokenPairs, max_length: int) -> TokenPairs:
    """The pairs, with an insert in each place. Inserts have no end marks. A pair that would grow too long stays."""
    pairs = pairs.loaded()
    growth = np.zeros_like(pairs.lengths)
    np.add.at(growth, places.pairs, inserts.lengths - places.lengths)
    fits = (pairs.lengths + growth <= max_length).all(axis=1)
    growth[~fits] = 0
    inserts = inserts.select(fits[places.pairs]).loaded()
    places = places.select(fits[places.pairs])

    starts = (pairs.starts[places.pairs] + places.starts).ravel()
    is_kept = np.ones(len(pairs.tokens), bool)
    is_kept[ranges(starts, places.lengths.ravel())] = False
    before = np.repeat(starts, inserts.lengths.ravel())
    tokens = np.insert(pairs.tokens, before, inserts.tokens)[np.insert(is_kept, before, True)]
    return TokenPairs.adjoining(tokens, pairs.lengths + growth)
