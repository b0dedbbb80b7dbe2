"""Beam search: keep the likeliest hypotheses of each sentence."""

import torch
from torch import Tensor

from mt.decoding.interfaces import Choice
from mt.fast.vocabulary import top_k_of_sums


class Beam:
    def __init__(self, eos_id: int) -> None:
        self.eos_id = eos_id

    def start(self, scores: Tensor) -> None:
        """One hypothesis to begin with, or the beam would fill with copies."""
        scores.zero_()
        scores[:, 1:] = -torch.inf

    def choose(self, scores: Tensor, log_probs: Tensor, position: Tensor, sentences: Tensor) -> Choice:
        _, beam, vocab_size = log_probs.shape
        end_scores = scores + log_probs[:, :, self.eos_id]
        log_probs[:, :, self.eos_id].fill_(-torch.inf)

        best_scores, best_moves = top_k_of_sums(scores, log_probs, beam)

        # A hypothesis ends where ending is among the sentence's `beam` best moves.
        threshold = torch.cat([best_scores, end_scores], dim=1).topk(beam).values[:, -1:]
        return Choice(
            scores=best_scores,
            parents=best_moves // vocab_size,
            tokens=best_moves % vocab_size,
            ends=end_scores >= threshold,
        )
