"""Scoring the model on held-out pairs."""

import math
from collections.abc import Sequence

from mt.console import muted
from mt.corpus.prepare import Corpus
from mt.engines.torch_engine import TorchEngine
from mt.evaluation.scores import Scorer, Scores
from mt.storage.model import Model
from mt.training.run.state import ValidationResult
from mt.translation.translator import Translator

Pairs = Sequence[tuple[str, str]]


def evenly_spread(pairs: Pairs, count: int) -> list[tuple[str, str]]:
    count = min(count, len(pairs))
    return [pairs[number * len(pairs) // count] for number in range(count)]


class Validator:
    def __init__(self, model: Model, corpus: Corpus, most_pairs: int, scorer: Scorer) -> None:
        """It follows `model`'s weights as they change."""
        self.model = model
        self.scorer = scorer
        self.pairs = evenly_spread(corpus.valid, most_pairs)
        self._test = corpus.test or []
        sources, targets = zip(*self.pairs, strict=True)
        self._source_ids = self._truncated(model.tokenizer.encode_source(sources, model.direction()))
        self._target_ids = self._truncated(model.tokenizer.encode_target(targets))
        self.tokens = sum(len(ids) + 1 for ids in self._target_ids)
        self.relative_test_size = _source_characters(self._test) / max(_source_characters(self.pairs), 1)

    def validate(self, step: int) -> ValidationResult | None:
        """Greedy and without text handling, to be quick. None if the model's output is not finite."""
        loss = self._loss()
        if not math.isfinite(loss):
            return None
        with muted():  # a half-trained model draws warnings that the user can do nothing about
            scores = self._score(self.pairs, beam=1, raw=True)
        return ValidationResult(step, loss, scores.bleu, scores.chrf, scores.signatures)

    def score_test(self) -> Scores | None:
        """As `mt evaluate` would. None if there is no test set."""
        return self._score(self._test) if self._test else None

    def translator(self) -> Translator:
        """For the weights as they are now."""
        return Translator(TorchEngine.fastest(self.model, self.model.transformer.device))

    def _score(self, pairs: Pairs, *, beam: int | None = None, raw: bool = False) -> Scores:
        sources, references = zip(*pairs, strict=True)
        translations = self.translator().translate(sources, beam=beam, raw=raw)
        return self.scorer.score(translations, [references])

    def _loss(self) -> float:
        """Cross-entropy for each target token, in full precision and with no smoothing."""
        scores = TorchEngine(self.model).score(self._source_ids, self._target_ids)
        total = sum(score * (len(ids) + 1) for score, ids in zip(scores, self._target_ids, strict=True))
        return -total / self.tokens

    def _truncated(self, sentences: list[list[int]]) -> list[list[int]]:
        return [ids[: self.model.most_tokens] for ids in sentences]


def _source_characters(pairs: Pairs) -> int:
    return sum(len(source) for source, _ in pairs)
