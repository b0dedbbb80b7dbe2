"""Scoring the model on held-out pairs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from mt.console import muted
from mt.corpus.store import TokenPairs
from mt.engines.torch_engine import TorchEngine
from mt.evaluation.scores import Scorer, Scores
from mt.fast.attention import attention_kernels
from mt.storage.model import Model
from mt.training.packing import choose_shapes, pack, unpack
from mt.translation.translator import Translator

BATCH_TOKENS = 1024


class Verdict(NamedTuple):
    step: int
    loss: float
    bleu: float
    chrf: float
    signatures: dict[str, str]

    def merit(self, lead: str) -> tuple[float, float]:
        """Higher is better. Below 1, the leading score is noise, and the loss decides."""
        score = getattr(self, lead)
        return score if score >= 1 else 0, -self.loss


def evenly(pairs: Sequence[tuple[str, str]], count: int) -> list[tuple[str, str]]:
    count = min(count, len(pairs))
    return [pairs[number * len(pairs) // count] for number in range(count)]


class Validator:
    def __init__(self, saved: Model, pairs: Sequence[tuple[str, str]], scorer: Scorer) -> None:
        self.saved, self.pairs, self.scorer = saved, pairs, scorer
        self.device = saved.transformer.embeddings.source.device
        tokenizer, limit = saved.tokenizer, saved.transformer.config.max_length
        sources, targets = zip(*pairs, strict=True)
        sides = tokenizer.encode_source(sources, saved.direction()), tokenizer.encode_target(targets)
        source_ids, target_ids = ([ids[: limit - 1] for ids in side] for side in sides)
        encoded = TokenPairs.of(source_ids, target_ids, tokenizer.eos_id)
        self.batches = pack(encoded, choose_shapes(encoded.lengths, BATCH_TOKENS, limit, 8), tokenizer.decoder_start_id)
        self.tokens = sum(batch.target_tokens for batch in self.batches)

    def translator(self) -> Translator:
        return Translator(TorchEngine.fastest(self.saved, self.device))

    def __call__(self, step: int) -> Verdict | None:
        """Greedy and without text handling, to be quick. None if the model's output is not finite."""
        if not math.isfinite(loss := self._loss()):
            return None
        with muted():  # a half-trained model draws warnings that the user can do nothing about
            scores = self.score(self.pairs, beam=1, raw=True)
        return Verdict(step, loss, scores.bleu, scores.chrf, scores.signatures)

    def score(self, pairs: Sequence[tuple[str, str]], *, beam: int | None = None, raw: bool = False) -> Scores:
        sources, references = zip(*pairs, strict=True)
        return self.scorer.score(self.translator().translate(sources, beam=beam, raw=raw), [references])

    @torch.no_grad()
    def _loss(self) -> float:
        """Cross-entropy for each target token, with no smoothing."""
        model, total = self.saved.transformer, torch.zeros((), device=self.device)
        with attention_kernels(self.device):
            for batch in self.batches:
                source, target, labels = unpack(torch.from_numpy(batch.rows).to(self.device), batch.shape)
                real = target.pairs > 0
                logits = model.logits(model(source, target)[real])
                total += torch.nn.functional.cross_entropy(logits, labels[real], reduction="sum")
        return float(total) / self.tokens
