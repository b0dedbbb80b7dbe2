"""A sampled softmax (Jean et al., 2015): a step computes the logits of only a part of the vocabulary.

The pieces of the batch itself are always included. Each other piece is drawn with some probability p, and then stands
for 1 / p pieces. So the softmax's sum, and the mean that label smoothing takes, are correct on average.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

UNSEEN_COUNT = 0.5  # added to each piece's count: augmentation writes pieces that the targets lack


class Shortlist(NamedTuple):
    ids: Tensor  # [pieces], ascending
    stands_for: Tensor  # [pieces]: how many pieces of the vocabulary each one counts as


class ShortlistSampler:
    def __init__(self, counts: np.ndarray, size: int) -> None:
        """Prepare to draw at most about `size` pieces. `counts` says how often each piece occurs in the targets."""
        # The standard deviation of a piece's probability grows like this. Drawing by it makes the sum vary least.
        spread = np.sqrt(counts + UNSEEN_COUNT)
        self._probabilities = np.minimum(size * spread / spread.sum(), 1)

    def draw(self, certain_ids: np.ndarray, random: np.random.Generator) -> Shortlist:
        probabilities = self._probabilities.copy()
        probabilities[certain_ids] = 1
        ids = np.flatnonzero(random.random(len(probabilities)) < probabilities)
        return Shortlist(torch.from_numpy(ids), torch.from_numpy(1 / probabilities[ids]).float())
