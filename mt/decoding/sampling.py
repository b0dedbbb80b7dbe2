"""Sampling: each hypothesis draws its own tokens at random."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mt.decoding.interfaces import Choice
from mt.fast.vocabulary import top_k
from mt.settings.decoding import DecodingOptions


class Sampling:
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

    def choose(self, scores: Tensor, log_probs: Tensor, position: Tensor, sentences: Tensor) -> Choice:
        ranked, ranked_tokens = top_k(log_probs, self.options.top_k or log_probs.size(-1))
        cumulative = self._weights(ranked).cumsum(dim=-1)
        draws = self.draws[position, sentences][:, :, None] * cumulative[:, :, -1:]
        rank = (cumulative < draws).sum(dim=-1, keepdim=True)  # [sentences, beam, 1]

        tokens = ranked_tokens.gather(2, rank)[:, :, 0]
        ends = tokens == self.eos_id
        scores = scores + ranked.gather(2, rank)[:, :, 0]
        themselves = torch.arange(scores.size(1), device=scores.device).expand_as(tokens)
        return Choice(scores.masked_fill(ends, -torch.inf), parents=themselves, tokens=tokens, ends=ends)

    def _weights(self, ranked: Tensor) -> Tensor:
        """How likely each token is to be drawn, given log-probabilities from the best down."""
        behind_best = ranked - ranked[:, :, :1]  # so that no temperature overflows
        weights = (behind_best / self.options.temperature).softmax(dim=-1)
        if self.options.top_p is not None:
            mass_before = weights.cumsum(dim=-1)[:, :, :-1]
            weights[:, :, 1:] *= mass_before < self.options.top_p
        return weights
