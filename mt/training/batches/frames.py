"""Taking a direction's frame off its pairs before they are augmented, and putting all of it on afterwards."""

import numpy as np

from mt.corpus.store import TokenPairs
from mt.text.direction import SOURCE, TARGET, Direction
from mt.tokenizers.base import Tokenizer


class Framer:
    """A stored pair has the start of its source's frame, and EOS on each side. A tag stays: it may be the pair's own.

    A language token at the start of a target is trained like any other token, as the parent was trained.
    """

    def __init__(self, tokenizer: Tokenizer, direction: Direction) -> None:
        frame = tokenizer.frame(direction)
        self.prompt = () if tokenizer.tags else frame.source_start
        self.start_id, *self._forced = frame.target_start
        self._after_eos = frame.source_end[1:]

    def bare(self, pairs: TokenPairs) -> TokenPairs:
        if not self.prompt:
            return pairs
        # A source has no stored prompt if the tokenizer made nothing of it, as of a zero-width space.
        has_prompt = pairs.lengths[:, [SOURCE]] > len(self.prompt)
        skipped = has_prompt * np.array([len(self.prompt), 0], np.int32)
        return TokenPairs(pairs.tokens, pairs.starts + skipped, pairs.lengths - skipped)

    def framed(self, pairs: TokenPairs) -> TokenPairs:
        between = [*self._after_eos, *self._forced]
        if not (self.prompt or between):
            return pairs
        pairs = pairs.loaded()
        places = np.repeat(pairs.starts[:, [SOURCE, TARGET]], [len(self.prompt), len(between)], axis=1)
        tokens = np.insert(pairs.tokens, places.ravel(), np.tile([*self.prompt, *between], len(pairs)))
        growth = np.array([len(self.prompt) + len(self._after_eos), len(self._forced)], np.int32)
        return TokenPairs.adjoining(tokens, pairs.lengths + growth)
