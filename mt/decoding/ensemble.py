"""Several models that decode as one: the probability of each token is the mean of theirs."""

import math
from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor

from mt.decoding.interfaces import StepDecoder
from mt.model.tokens import Tokens


def mean_distribution(log_probs: Sequence[Tensor]) -> Tensor:
    """The log of the mean of the probabilities."""
    if len(log_probs) == 1:
        return log_probs[0]
    return reduce(torch.logaddexp, log_probs) - math.log(len(log_probs))


class EnsembleDecoder:
    def __init__(self, members: Sequence[StepDecoder]) -> None:
        self._members = members

    def start(self, source: Tokens) -> None:
        for member in self._members:
            member.start(source)

    def log_probs(self, tokens: Tensor) -> Tensor:
        return mean_distribution([member.log_probs(tokens) for member in self._members])

    def advance(self, parents: Tensor) -> None:
        for member in self._members:
            member.advance(parents)

    def keep(self, rows: Tensor) -> None:
        for member in self._members:
            member.keep(rows)
