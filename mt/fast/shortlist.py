"""A sampled softmax (Jean et al., 2015): a step computes the logits of only a part of the vocabulary.

The pieces of the batch itself are always there. Each other piece is drawn by chance, and then stands for 1 / chance
pieces. So the softmax's sum over the vocabulary, and the mean that label smoothing takes, are right on average.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

UNSEEN_COUNT = 0.5  # added to each piece's count: augmentation writes pieces that the targets lack


class Shortlist(NamedTuple):
    ids: Tensor  # [pieces], ascending
    stands_for: Tensor  # [pieces]: how many of the vocabulary each one counts as


class ShortlistSampler:
    def __init__(self, counts: np.ndarray, size: int) -> None:
        """`counts` says how often the targets have each piece. At most about `size` pieces are drawn."""
        spread = np.sqrt(counts + UNSEEN_COUNT)  # that of a piece's probability, so the sum varies least
        self._chances = np.minimum(size * spread / spread.sum(), 1)

    def draw(self, certain_ids: np.ndarray, random: np.random.Generator) -> Shortlist:
        chances = self._chances.copy()
        chances[certain_ids] = 1
        ids = np.flatnonzero(random.random(len(chances)) < chances)
        return Shortlist(torch.from_numpy(ids), torch.from_numpy(1 / chances[ids]).float())
