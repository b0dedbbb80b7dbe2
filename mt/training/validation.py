"""Scoring the model on held-out pairs, in each of its directions."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from mt.console import muted
from mt.corpus.corpus import Corpora, Pairs
from mt.engines.torch_engine import TorchEngine
from mt.evaluation.scores import Scorer, Scores
from mt.formats.notices import count_pairs
from mt.storage.model import Model
from mt.storage.weights import Network
from mt.text.direction import Direction
from mt.training.run.checkpoint import LEAST_RELIABLE_BLEU, DirectionResult, ValidationResult
from mt.translation.results import Result
from mt.translation.translator import Options, Translator

PairSets = Mapping[Direction, Pairs]
ScoreSets = Mapping[Direction, Scores]

GREEDY = {"beam": 1, "raw": True}  # without text handling, which is faster
INVERSE_TEMPERATURES = (1.0, 0.5, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3)  # the first gives the plain loss


class Scored(NamedTuple):
    """Pairs, the model's translations of them, and the scores of those."""

    pairs: PairSets
    results: Mapping[Direction, list[Result]]
    scores: ScoreSets


class Validator:
    """A scorer of `model` that always uses its current weights. `scorers` has a scorer for each target language."""

    def __init__(
        self, model: Model, corpora: Corpora, most_pairs: int, scorers: Mapping[str, Scorer], *, cuda_graphs: bool
    ) -> None:
        self.model = model
        self._cuda_graphs = cuda_graphs
        self._corpora = corpora
        self._scorers = scorers
        self.pairs = self.sample(most_pairs)
        self.test = {direction: test for direction in corpora.directions if (test := corpora.test(direction))}
        self._ids = {direction: self._encode(direction) for direction in self.pairs}
        self.tokens = sum(len(ids) + 1 for _, targets in self._ids.values() for ids in targets)

    def use(self, network: Network) -> None:
        """Score this network from now on."""
        self.model = replace(self.model, networks=(network.to(self.model.network.device),))

    def with_weights(self, network: Network) -> Self:
        other = copy.copy(self)
        other.use(network)
        return other

    def sample(self, count: int) -> PairSets:
        """Return about `count` validation pairs in total, with the same number for each direction."""
        directions = self._corpora.directions
        share = math.ceil(count / len(directions))
        return {direction: evenly_spread(self._corpora.valid(direction), share) for direction in directions}

    def validate(self, step: int) -> ValidationResult | None:
        """Return the losses and the scores of greedy decoding, or None if the model's output is not finite."""
        engine = TorchEngine(self.model)  # in full precision
        by_direction = [engine.cross_entropy(*ids, each, INVERSE_TEMPERATURES) for each, ids in self._ids.items()]
        losses = np.array(by_direction)  # [directions, temperatures]
        if not np.isfinite(losses).all():
            return None
        with muted():  # a half-trained model causes warnings that the user can do nothing about
            scores = self.score(self.pairs, GREEDY).scores
        directions = {}
        for (direction, score), loss in zip(scores.items(), losses[:, 0].tolist(), strict=True):
            directions[str(direction)] = DirectionResult(loss, score.bleu, score.chrf)
        mean = mean_scores(scores)
        calibrated = float(losses.min(axis=1).mean())
        loss = float(losses[:, 0].mean())
        return ValidationResult(step, loss, mean.bleu, mean.chrf, mean.signatures, calibrated, directions)

    def score(self, sets: PairSets, options: Options) -> Scored:
        """Translate and score the pairs, as `mt evaluate` would."""
        translator = self.translator()
        results = {}
        scores = {}
        for direction, pairs in sets.items():
            results[direction] = translate(translator, [source for source, _ in pairs], direction, options)
            scores[direction] = self._score([each.translation for each in results[direction]], pairs, direction)
        return Scored(sets, results, scores)

    def score_copying(self, sets: PairSets) -> ScoreSets:
        """Return the scores of leaving the sources untranslated."""
        return {each: self._score([source for source, _ in pairs], pairs, each) for each, pairs in sets.items()}

    def score_unrelated(self, sets: PairSets) -> ScoreSets:
        """Return the scores of giving each source the reference of another."""
        scores = {}
        for direction, pairs in sets.items():
            if unrelated := with_unrelated_references(pairs):
                scores[direction] = self._score([other for other, _ in unrelated], unrelated, direction)
        return scores

    def describe_pairs(self, sets: PairSets) -> str:
        """Say how many of the validation pairs these are."""
        count = sum(map(len, sets.values()))
        total = sum(len(self._corpora.valid(direction)) for direction in sets)
        return count_pairs(count) if count == total else f"{count:,} of its {count_pairs(total)}"

    def describe(self, bleu: float, chrf: float) -> str:
        """Format the two scores, with the more reliable score first."""
        leads = {self._scorers[direction.target].main_metric for direction in self.pairs}
        if "chrf" in leads or bleu < LEAST_RELIABLE_BLEU:
            return f"chrF {chrf:.1f}, BLEU {bleu:.1f}"
        return f"BLEU {bleu:.1f}, chrF {chrf:.1f}"

    def translator(self) -> Translator:
        return Translator(TorchEngine.fastest(self.model, self.model.network.device, cuda_graphs=self._cuda_graphs))

    def _score(self, translations: list[str], pairs: Pairs, direction: Direction) -> Scores:
        return self._scorers[direction.target].score(translations, [[reference for _, reference in pairs]])

    def _encode(self, direction: Direction) -> tuple[list[list[int]], list[list[int]]]:
        sources, targets = zip(*self.pairs[direction], strict=True)
        tokenizer = self.model.tokenizer
        most = self.model.most_tokens
        return (
            [ids[:most] for ids in tokenizer.encode_source(sources, direction)],
            [ids[:most] for ids in tokenizer.encode_target(targets)],
        )


def translate(translator: Translator, sources: list[str], direction: Direction, options: Options) -> list[Result]:
    return translator.translate_segments(
        sources, source_lang=direction.source, target_lang=direction.target, options=options
    )


def with_unrelated_references(pairs: Pairs) -> Pairs:
    """Replace each distinct source with the reference of another, which is about as long. One pair has no other."""
    distinct = list(dict(pairs).items())
    if len(distinct) < 2:
        return []
    Random(0).shuffle(distinct)  # Neighbouring lines may be about the same thing.
    distinct.sort(key=lambda pair: len(pair[0]))
    references = [reference for _, reference in distinct]
    return list(zip([references[1], *references[:-1]], references, strict=True))


def evenly_spread(pairs: Sequence[tuple[str, str]], count: int) -> Pairs:
    count = min(count, len(pairs))
    return [pairs[number * len(pairs) // count] for number in range(count)]


def mean_scores(scores: ScoreSets) -> Scores:
    """Return the mean over the directions, with the signatures of the first direction."""
    each = list(scores.values())
    return Scores(fmean(one.bleu for one in each), fmean(one.chrf for one in each), each[0].signatures)


def count_characters(sets: PairSets) -> int:
    return sum(len(source) for pairs in sets.values() for source, _ in pairs)
