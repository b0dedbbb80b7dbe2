"""A corpus as token ids on disk, read through a memory map."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from mt.text.direction import TARGET

TOKENS_FILE = "tokens.int32"
LENGTHS_FILE = "lengths.int32"


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenate range(start, start + length) for each start and length."""
    offsets = np.cumsum(lengths, dtype=np.int64) - lengths  # where each range begins in the result
    return np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())


@dataclass(frozen=True)
class TokenPairs:
    """Sentence pairs as token ids in one flat array."""

    tokens: np.ndarray  # all sentences, each with its EOS, concatenated
    starts: np.ndarray  # [pairs, 2]: where the source and the target are in `tokens`
    lengths: np.ndarray  # [pairs, 2]

    @classmethod
    def adjoining(cls, tokens: np.ndarray, lengths: np.ndarray) -> Self:
        """Build pairs from tokens that are in the order source, target, source, target, with no gaps."""
        starts = np.cumsum(lengths, dtype=np.int64) - lengths.ravel()
        return cls(tokens, starts.reshape(-1, 2), lengths.reshape(-1, 2))

    @classmethod
    def of(cls, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], eos_id: int) -> Self:
        """Build pairs from lists of ids, and add EOS to each sentence."""
        sentences = list(chain.from_iterable(zip(sources, targets, strict=True)))
        lengths = np.fromiter(map(len, sentences), np.int32)
        without_eos = np.fromiter(chain.from_iterable(sentences), np.int32)
        return cls.adjoining(np.insert(without_eos, np.cumsum(lengths), eos_id), lengths + 1)

    @classmethod
    def concatenated(cls, parts: Sequence["TokenPairs"]) -> Self:
        loaded = [part.loaded() for part in parts]
        tokens = np.concatenate([part.tokens for part in loaded])
        return cls.adjoining(tokens, np.concatenate([part.lengths for part in loaded]))

    @classmethod
    def open(cls, folder: Path) -> Self:
        tokens = np.memmap(folder / TOKENS_FILE, np.int32, "r")
        return cls.adjoining(tokens, np.fromfile(folder / LENGTHS_FILE, np.int32))

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def target_tokens(self) -> int:
        return int(self.lengths[:, TARGET].sum())

    def select(self, which: np.ndarray | slice) -> "TokenPairs":
        return TokenPairs(self.tokens, self.starts[which], self.lengths[which])

    def loaded(self) -> "TokenPairs":
        """Return a copy in memory, with no gaps between the sentences."""
        places = ranges(self.starts.ravel(), self.lengths.ravel())
        return self.adjoining(np.asarray(self.tokens[places]), self.lengths)

    def replace(self, which: np.ndarray, others: "TokenPairs") -> "TokenPairs":
        """Return a copy that has `others` instead of the pairs at `which`."""
        starts = self.starts.copy()
        lengths = self.lengths.copy()
        starts[which] = others.starts + len(self.tokens)
        lengths[which] = others.lengths
        return TokenPairs(np.concatenate([self.tokens, others.tokens]), starts, lengths)

    def side(self, side: int) -> np.ndarray:
        """Return the tokens of all sources or of all targets, concatenated."""
        return np.asarray(self.tokens[ranges(self.starts[:, side], self.lengths[:, side])])

    def sentence(self, pair: int, side: int) -> list[int]:
        """Return the ids of one sentence, without EOS."""
        start = self.starts[pair, side]
        return self.tokens[start : start + self.lengths[pair, side] - 1].tolist()
