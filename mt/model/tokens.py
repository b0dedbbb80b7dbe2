"""What the model reads: rows of token ids. A row may hold several sentences, one after another."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

PADDING = 0  # the pair that a token of padding belongs to


class Tokens(NamedTuple):
    """One side of a batch. Each tensor is [rows, length]."""

    ids: Tensor
    pairs: Tensor  # which sentence pair of its row a token belongs to, from 1
    positions: Tensor  # starts again from 0 in each sentence

    @classmethod
    def padded(cls, sentences: Sequence[Sequence[int]], device: torch.device | str = "cpu", length: int = 0) -> Self:
        """Put one sentence in each row, and pad the rows to at least `length`."""
        lengths = [len(sentence) for sentence in sentences]
        length = max(length, *lengths)
        rows = [list(sentence) + [0] * (length - len(sentence)) for sentence in sentences]
        positions = torch.arange(length, device=device)
        is_real = positions < torch.tensor(lengths, device=device)[:, None]
        return cls(ids=torch.tensor(rows, device=device), pairs=is_real.long(), positions=positions * is_real)

    @property
    def is_real(self) -> Tensor:
        """A mask that is False where there is padding."""
        return self.pairs != PADDING
