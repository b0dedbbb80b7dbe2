"""Ways to show the model the same pairs differently in each epoch."""

import numpy as np

from mt.corpus.store import TokenPairs
from mt.tokenizers.base import BYTE_PIECE, EOS, PAD, SPACE, UNK, Tokenizer


def reverse_half(pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
    flipped = random.random((len(pairs), 1)) < 0.5
    starts, lengths = (np.where(flipped, part[:, ::-1], part) for part in (pairs.starts, pairs.lengths))
    return TokenPairs(pairs.tokens, starts, lengths)


class SubwordSampler:
    """Undoes some BPE merges, as BPE-dropout does.

    SentencePiece's own sampling differs from process to process. This depends on the seed alone, so resuming is exact.
    """

    def __init__(self, tokenizer: Tokenizer, rate: float, max_length: int) -> None:
        self.rate, self.max_length = rate, max_length
        self.halves = np.full((len(tokenizer), 2), -1, np.int32)
        ids = tokenizer.ids

        def age(piece: str) -> int:  # BPE numbers its merges in order; characters were there before them all
            return ids[piece] if len(piece) > 1 else 0

        for piece, number in ids.items():
            if piece in (EOS, UNK, PAD) or BYTE_PIECE.fullmatch(piece) or number in tokenizer.placeholder_ids:
                continue
            cuts = [(piece[:at], piece[at:]) for at in range(1, len(piece))]
            if cuts := [cut for cut in cuts if cut[0] in ids and cut[1] in ids and cut[0] != SPACE]:
                self.halves[number] = [ids[half] for half in min(cuts, key=lambda cut: max(map(age, cut)))]

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        lengths, halves = pairs.lengths.ravel(), self.halves[pairs.tokens]
        split = (random.random(len(halves), np.float32) < self.rate) & (halves[:, 0] >= 0)
        split &= np.repeat(lengths + np.add.reduceat(split, pairs.starts.ravel()) <= self.max_length, lengths)
        halves[~split, 0] = pairs.tokens[~split]
        tokens = halves[np.stack([np.ones_like(split), split], axis=1)]
        return TokenPairs.adjoining(tokens, lengths + np.add.reduceat(split, pairs.starts.ravel(), dtype=np.int32))
