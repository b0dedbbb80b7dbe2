"""A corpus as token ids on disk, read through a memory map."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np

from mt.console import Progress

Encode = Callable[[Sequence[str]], list[list[int]]]
CHUNK_PAIRS = 10_000
TOKENS, LENGTHS = "tokens.int32", "lengths.int32"


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """range(start, start + length) for each start and length, end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)


@dataclass(frozen=True)
class TokenPairs:
    tokens: np.ndarray  # every sentence with its end mark, end to end
    starts: np.ndarray  # [pairs, 2]: where the source and the target are in `tokens`
    lengths: np.ndarray  # [pairs, 2]

    @classmethod
    def adjoining(cls, tokens: np.ndarray, lengths: np.ndarray) -> Self:
        """From tokens that run source, target, source, target."""
        return cls(
            tokens, (np.cumsum(lengths, dtype=np.int64) - lengths.ravel()).reshape(-1, 2), lengths.reshape(-1, 2)
        )

    @classmethod
    def of(cls, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], eos: int) -> Self:
        sentences = list(chain.from_iterable(zip(sources, targets, strict=True)))
        lengths = np.fromiter(map(len, sentences), np.int32)
        tokens = np.insert(np.fromiter(chain.from_iterable(sentences), np.int32), np.cumsum(lengths), eos)
        return cls.adjoining(tokens, lengths + 1)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls.adjoining(np.memmap(folder / TOKENS, np.int32, "r"), np.fromfile(folder / LENGTHS, np.int32))

    def __len__(self) -> int:
        return len(self.lengths)

    def select(self, which: np.ndarray | slice) -> "TokenPairs":
        return TokenPairs(self.tokens, self.starts[which], self.lengths[which])

    def loaded(self) -> "TokenPairs":
        """A copy in memory, with the sentences adjoining."""
        return self.adjoining(np.asarray(self.tokens[spans(self.starts.ravel(), self.lengths.ravel())]), self.lengths)

    def sentence(self, pair: int, side: int) -> list[int]:
        """Without the end mark."""
        start = self.starts[pair, side]
        return self.tokens[start : start + self.lengths[pair, side] - 1].tolist()


def write_store(
    folder: Path, pairs: Iterator[tuple[str, str]], count: int, encoders: tuple[Encode, Encode], eos: int
) -> None:
    with (
        (folder / TOKENS).open("wb") as tokens,
        (folder / LENGTHS).open("wb") as lengths,
        Progress("Tokenizing", count, "pairs") as progress,
    ):
        while chunk := list(islice(pairs, CHUNK_PAIRS)):
            sources, targets = zip(*chunk, strict=True)
            encoded = TokenPairs.of(encoders[0](sources), encoders[1](targets), eos)
            tokens.write(encoded.tokens.tobytes())
            lengths.write(encoded.lengths.tobytes())
            progress.advance(len(chunk))
