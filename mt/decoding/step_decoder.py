"""The decoder that a search is handed, and the ensemble, which makes one such decoder of several."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Protocol

import torch
from torch import Tensor

from mt.model.tokens import Tokens


class StepDecoder(Protocol):
    """Runs a model on one more token of each hypothesis."""

    def start(self, source: Tokens) -> None:
        """Begin a batch of sentences."""

    def log_probs(self, tokens: Tensor, places: Tensor) -> Tensor:
        """Read the newest tokens, [sentences, beam], and return [places, vocabulary]. The result may be changed.

        `places` are the hypotheses that go on, as indices into the flattened `tokens`.
        """

    def advance(self, parents: Tensor) -> None:
        """Go to the next step, in which each hypothesis continues the one that `parents`, [sentences, beam], names."""

    def keep(self, rows: Tensor) -> None:
        """Continue with only the sentences in `rows`, in that order."""


def mean_distribution(log_probs: Sequence[Tensor]) -> Tensor:
    """Return the logarithm of the mean of the probabilities."""
    if len(log_probs) == 1:
        return log_probs[0]
    return reduce(torch.logaddexp, log_probs) - math.log(len(log_probs))


class EnsembleDecoder:
    """Gives each token the mean of the probabilities that its members give it."""

    def __init__(self, members: Sequence[StepDecoder]) -> None:
        self._members = members

    def start(self, source: Tokens) -> None:
        for member in self._members:
            member.start(source)

    def log_probs(self, tokens: Tensor, places: Tensor) -> Tensor:
        return mean_distribution([member.log_probs(tokens, places) for member in self._members])

    def advance(self, parents: Tensor) -> None:
        for member in self._members:
            member.advance(parents)

    def keep(self, rows: Tensor) -> None:
        for member in self._members:
            member.keep(rows)
