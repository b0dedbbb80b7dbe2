"""The ways to choose the next tokens of a search: beam search and sampling."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from mt.fast.vocabulary import top_k, top_k_of_sums
from mt.settings.decoding import DecodingOptions


class Choice(NamedTuple):
    """One step of every hypothesis. Each tensor is [sentences, beam]."""

    scores: Tensor  # the log-probability of each hypothesis that goes on; -inf marks an empty place
    parents: Tensor  # the hypothesis that it continues
    tokens: Tensor  # the token that it adds
    ends: Tensor  # for each old hypothesis, whether it also ends here


class NextTokens(NamedTuple):
    """The model's prediction for each hypothesis that goes on."""

    log_probs: Tensor  # [hypotheses, vocabulary]
    rows: Tensor  # [sentences, beam]: the row of each hypothesis. An empty place has any row.


class Strategy(Protocol):
    """Chooses how hypotheses continue."""

    def start(self, scores: Tensor) -> None:
        """Set the scores, [sentences, beam], that the empty hypotheses have."""

    def choose(self, scores: Tensor, next_tokens: NextTokens, position: Tensor, sentences: Tensor) -> Choice:
        """Choose a step. `position` counts the steps so far, and `sentences` has each row's index in the batch."""


class Beam:
    """Keeps the likeliest hypotheses of each sentence."""

    def __init__(self, eos_id: int) -> None:
        self.eos_id = eos_id

    def start(self, scores: Tensor) -> None:
        """Start with one hypothesis, because the beam would otherwise fill with copies."""
        scores.zero_()
        scores[:, 1:] = -torch.inf

    def choose(self, scores: Tensor, next_tokens: NextTokens, position: Tensor, sentences: Tensor) -> Choice:
        log_probs, rows = next_tokens
        beam = scores.size(1)
        vocab_size = log_probs.size(1)
        end_scores = scores + log_probs[:, self.eos_id][rows]
        log_probs[:, self.eos_id].fill_(-torch.inf)

        best_scores, best_moves = top_k_of_sums(scores, log_probs, rows, beam)

        # A hypothesis ends where ending is among the sentence's `beam` best moves.
        threshold = torch.cat([best_scores, end_scores], dim=1).topk(beam).values[:, -1:]
        return Choice(
            scores=best_scores,
            parents=best_moves // vocab_size,
            tokens=best_moves % vocab_size,
            ends=end_scores >= threshold,
        )


class Sampling:
    """Lets each hypothesis draw its own tokens at random."""

    def __init__(
        self, eos_id: int, options: DecodingOptions, keys: Sequence[int], steps: int, device: torch.device
    ) -> None:
        """Each sentence has a generator of its own, seeded by its key, so its samples do not depend on the batch."""
        self.eos_id = eos_id
        self.options = options
        draws = []
        for key in keys:
            generator = np.random.default_rng([options.seed, key])
            draws.append(generator.random((steps, options.hypotheses), np.float32))
        self.draws = torch.from_numpy(np.stack(draws, axis=1)).to(device)  # [steps, sentences, beam], in [0, 1)

    def start(self, scores: Tensor) -> None:
        scores.zero_()

    def choose(self, scores: Tensor, next_tokens: NextTokens, position: Tensor, sentences: Tensor) -> Choice:
        log_probs, rows = next_tokens
        ranked, ranked_tokens = (each[rows] for each in top_k(log_probs, self.options.top_k or log_probs.size(1)))
        cumulative = self._weights(ranked).cumsum(dim=-1)
        draws = self.draws[position, sentences][:, :, None] * cumulative[:, :, -1:]
        rank = (cumulative < draws).sum(dim=-1, keepdim=True)  # [sentences, beam, 1]

        tokens = ranked_tokens.gather(2, rank)[:, :, 0]
        ends = tokens == self.eos_id
        scores = scores + ranked.gather(2, rank)[:, :, 0]
        themselves = torch.arange(scores.size(1), device=scores.device).expand_as(tokens)
        return Choice(scores.masked_fill(ends, -torch.inf), parents=themselves, tokens=tokens, ends=ends)

    def _weights(self, ranked: Tensor) -> Tensor:
        """Return how likely each token is to be drawn, given log-probabilities that are sorted from the best down."""
        behind_best = ranked - ranked[:, :, :1]  # so that no temperature overflows
        weights = (behind_best / self.options.temperature).softmax(dim=-1)
        if self.options.top_p is not None:
            mass_before = weights.cumsum(dim=-1)[:, :, :-1]
            weights[:, :, 1:] *= mass_before < self.options.top_p
        return weights
