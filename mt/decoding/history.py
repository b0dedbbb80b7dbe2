"""What each step of a search chose, and reading the translations back from it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from mt.decoding.hypothesis import Hypothesis
from mt.decoding.interfaces import Choice


class History:
    """Each tensor is [steps, sentences, beam]."""

    def __init__(self, steps: int, sentences: int, beam: int, device: torch.device) -> None:
        self.tokens = torch.zeros(steps, sentences, beam, dtype=torch.long, device=device)
        self.parents = torch.zeros_like(self.tokens)
        self.end_scores = torch.zeros_like(self.tokens, dtype=torch.float32)  # -inf where nothing ended

    def clear(self) -> None:
        self.end_scores.fill_(-torch.inf)

    def add(self, position: Tensor, sentences: Tensor, choice: Choice, end_scores: Tensor) -> None:
        self.tokens[position, sentences] = choice.tokens
        self.parents[position, sentences] = choice.parents
        self.end_scores[position, sentences] = end_scores

    def finished(self, length_divisors: Tensor) -> list[Iterator[Hypothesis]]:
        """Each sentence's finished hypotheses, best first. There is a divisor for each step that was taken."""
        steps = len(length_divisors)
        tokens = self.tokens[:steps].cpu().numpy()
        parents = self.parents[:steps].cpu().numpy()
        end_scores = self.end_scores[:steps].cpu().numpy()
        divisors = length_divisors.cpu().numpy()
        return [
            _best_first(tokens[:, sentence], parents[:, sentence], end_scores[:, sentence], divisors)
            for sentence in range(tokens.shape[1])
        ]


def _best_first(
    tokens: np.ndarray, parents: np.ndarray, end_scores: np.ndarray, divisors: np.ndarray
) -> Iterator[Hypothesis]:
    """One sentence's hypotheses, from arrays of [steps, beam]. Each is traced back only when it is asked for."""
    lengths, places = np.nonzero(np.isfinite(end_scores))
    ranks = end_scores[lengths, places] / divisors[lengths]
    for ending in np.argsort(-ranks, kind="stable"):
        length = int(lengths[ending])
        place = places[ending]
        score = float(end_scores[length, place]) / (length + 1)
        ids = []
        for step in reversed(range(length)):
            ids.append(int(tokens[step, place]))
            place = parents[step, place]
        yield Hypothesis(ids[::-1], score)
