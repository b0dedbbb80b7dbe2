"""The engine that runs a model in CTranslate2.

CTranslate2 has one length limit and one list of banned tokens for a whole batch, and its bans change the other tokens'
scores. So each sentence is first searched freely. The few whose translations break a rule are searched again under the
rules, and then scored by the model alone. It has no penalty for a stutter, so there the doubled piece is banned.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from statistics import fmean

from mt.cancellation import check_cancelled
from mt.decoding.hypothesis import PLAIN_SEARCH, Hypothesis, Rules, output_limit, penalised_length
from mt.engines.ctranslate2_loading import open_translator
from mt.engines.engine import ANY_DIRECTION, OnSearched, Sentences, longest_first, unreported
from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.settings.decoding import DecodingOptions
from mt.storage.model import Ability, Model
from mt.text.direction import Direction
from mt.tokenizers.base import Frame

Bans = frozenset[tuple[int, ...]]  # sequences of ids

# What one batch may hold. The workers share it.
BATCH_HYPOTHESES = 320
BATCH_TOKENS = 16_000  # of the source, once for each hypothesis
SCORED_TOKENS = 1024  # scoring keeps a whole vocabulary of logits for each

LEAST_COST = 1e-12  # a certain translation has a cost of 0, which has no logarithm


class CTranslate2Engine:
    """Runs a model in CTranslate2.

    Inside this class, the ids of a finished hypothesis include EOS.
    """

    can_sample = False
    prunes = False

    def __init__(self, model: Model, device: str, quantize: str = "none") -> None:
        model.require(Ability.RUN_IN_CTRANSLATE2)
        self.model = model
        tokenizer = model.tokenizer
        self._eos_id = tokenizer.eos_id
        self._adds_eos = isinstance(model.description.architecture, TransformerConfig)  # as `write_ctranslate2` sets it
        self._placeholders = frozenset(tokenizer.placeholders.ids)
        self._restricted = self._placeholders.union(tokenizer.banned_ids)
        self._widest_beam = (len(tokenizer) - len(self._restricted)) // 2  # A step ranks 2 * beam tokens.
        self._translator = open_translator(model, device, quantize)
        self._workers = self._translator.num_translators

    def prepare_search(self) -> None:
        """Loading has done all of it."""

    def search(
        self,
        sources: Sentences,
        options: DecodingOptions,
        keys: Sequence[int] | None = None,
        rules: Rules = PLAIN_SEARCH,
        direction: Direction = ANY_DIRECTION,
        on_searched: OnSearched = unreported,
    ) -> list[list[Hypothesis]]:
        self._check(options)
        frame = self._open_frame(direction)
        found = self._search_freely(sources, frame, options, on_searched)
        for bans, indices in self._rule_breakers(sources, found, rules):
            again = self._search_under_rules([sources[index] for index in indices], frame, options, bans)
            for index, hypotheses in zip(indices, again, strict=True):
                found[index] = hypotheses
        results = []
        for hypotheses in found:
            if not hypotheses or not math.isfinite(hypotheses[0].score):
                raise MtError("The model's scores are not numbers, so its weights are damaged. Export it again.")
            results.append([Hypothesis(ids[:-1], score) for ids, score in hypotheses])
        return results

    def score(self, sources: Sentences, targets: Sentences, direction: Direction = ANY_DIRECTION) -> list[float]:
        return self._score(sources, targets, self._open_frame(direction))

    def _open_frame(self, direction: Direction) -> Frame:
        """Return the part of the frame that the export does not add by itself."""
        tokenizer = self.model.tokenizer
        frame = tokenizer.frame(direction)
        return frame._replace(
            source_end=() if self._adds_eos else frame.source_end,
            target_start=frame.target_start[1:] if tokenizer.has_fixed_start else frame.target_start,
        )

    def _score(self, sources: Sentences, targets: Sentences, frame: Frame) -> list[float]:
        with self._failures_explained():
            results = self._translator.score_batch(
                self._pieces([[*source, *frame.source_end] for source in sources]),
                self._pieces([[*frame.target_start, *target] for target in targets]),
                max_input_length=0,
                max_batch_size=SCORED_TOKENS,
                batch_type="tokens",
            )
        return [fmean(result.log_probs[-len(target) - 1 :]) for result, target in zip(results, targets, strict=True)]

    def _check(self, options: DecodingOptions) -> None:
        if options.sample:
            raise MtError(
                "--engine ctranslate2 has no --sample or --mbr, as its draws cannot be repeated sentence by sentence. "
                "Use --engine torch, on the model that was exported."
            )
        if options.hypotheses > self._widest_beam:
            raise MtError(
                f"With this vocabulary, --engine ctranslate2 has no --beam or --nbest above {self._widest_beam}."
            )

    def _search_freely(
        self, sources: Sentences, frame: Frame, options: DecodingOptions, on_searched: OnSearched
    ) -> list[list[Hypothesis]]:
        found: list[list[Hypothesis]] = [[] for _ in sources]
        lengths = [len(source) for source in sources]
        for indices in longest_first(lengths, partial(_batch_size, options)):
            check_cancelled()
            batch = [sources[index] for index in indices]
            results = self._translate(batch, frame, options, least=0, most=self._limit(batch[0]))
            for index, hypotheses in zip(indices, results, strict=True):
                hypotheses.sort(key=partial(_cost, options))
                found[index] = hypotheses[: options.nbest]
            on_searched(indices)
        return found

    def _rule_breakers(
        self, sources: Sentences, found: list[list[Hypothesis]], rules: Rules
    ) -> list[tuple[Bans, list[int]]]:
        """Return the indices of the sentences to search again, in groups that have the same rules."""
        digits = frozenset(self.model.tokenizer.digit_ids if rules.no_digits else ())
        groups = defaultdict(list)
        for index, source in enumerate(sources):
            written = [hypothesis.ids for hypothesis in found[index]]
            bans: set[tuple[int, ...]] = set()
            if rules.no_stutter and not self._doubled(source):
                bans.update(*map(self._doubled, written))
            if any(digits.intersection(ids) for ids in written):
                bans.update((digit,) for digit in digits)
            if bans or not all(self._keeps_rules(ids, source) for ids in written):
                groups[frozenset(bans), self._limit(source), self._placeholders.intersection(source)].append(index)
        return [(shared[0], indices) for shared, indices in groups.items()]

    def _doubled(self, ids: Sequence[int]) -> set[tuple[int, ...]]:
        return {pair for pair in pairwise(ids) if pair[0] == pair[1] and pair[0] in self.model.stutter_ids}

    def _keeps_rules(self, ids: list[int], source: Sequence[int]) -> bool:
        if not 1 < len(ids) <= self._limit(source) or ids[-1] != self._eos_id:
            return False
        restricted = sorted(token for token in ids if token in self._restricted)
        carried = sorted(token for token in source if token in self._placeholders)
        return restricted == carried

    def _search_under_rules(
        self, sources: Sentences, frame: Frame, options: DecodingOptions, bans: Bans
    ) -> list[list[Hypothesis]]:
        """Search sources that have the same limit and placeholders. Hypotheses with more placeholders rank first."""
        carried = self._placeholders.intersection(sources[0])
        if carried and options.hypotheses > 1:  # repeats cannot be banned here, and they crowd the beam
            options = options.model_copy(update={"beam": min(2 * options.hypotheses, self._widest_beam)})
        banned = self._pieces([*bans, *([token] for token in self._restricted - carried)])
        limit = self._limit(sources[0]) - 1  # This leaves room for EOS.
        results = self._translate(sources, frame, options, least=1, most=limit, banned=banned)

        def rank(hypothesis: Hypothesis) -> tuple[int, float]:
            placeholders = sum(token in carried for token in hypothesis.ids)
            return -placeholders, _cost(options, hypothesis)

        found = []
        for source, hypotheses in zip(sources, results, strict=True):
            rescored = self._rescore(source, frame, hypotheses)
            found.append(sorted(rescored, key=rank)[: options.nbest])
        return found

    def _rescore(self, source: Sequence[int], frame: Frame, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        trimmed = [self._without_repeats(hypothesis.ids, source) for hypothesis in hypotheses]
        targets = list(dict.fromkeys(trimmed))
        scores = self._score([source] * len(targets), targets, frame)
        return [Hypothesis([*target, self._eos_id], score) for target, score in zip(targets, scores, strict=True)]

    def _without_repeats(self, ids: list[int], source: Sequence[int]) -> tuple[int, ...]:
        """Remove EOS, and each placeholder that comes more often than in the source."""
        quota = Counter(source)
        kept = []
        for token in ids:
            quota[token] -= 1
            is_repeat = token in self._placeholders and quota[token] < 0
            if token != self._eos_id and not is_repeat:
                kept.append(token)
        return tuple(kept)

    def _translate(
        self,
        sources: Sentences,
        frame: Frame,
        options: DecodingOptions,
        *,
        least: int,
        most: int,
        banned: Sequence[list[str]] = (),
    ) -> list[list[Hypothesis]]:
        """Return all hypotheses of the beam for each source. `least` and `most` limit their length."""
        forced = len(frame.target_start) - (not self.model.tokenizer.has_fixed_start)  # The start is in no hypothesis.
        with self._failures_explained():
            results = self._translator.translate_batch(
                self._pieces([[*source, *frame.source_end] for source in sources]),
                target_prefix=self._pieces([frame.target_start] * len(sources)) if frame.target_start else None,
                beam_size=options.hypotheses,
                num_hypotheses=options.hypotheses,
                length_penalty=1,  # so that a score is the mean that we report
                return_scores=True,
                return_end_token=True,
                max_input_length=0,
                max_batch_size=math.ceil(min(_batch_size(options, len(sources[0])), len(sources)) / self._workers),
                min_decoding_length=least + forced,
                max_decoding_length=most + forced,
                suppress_sequences=banned or None,
            )
        return [list(map(partial(self._hypothesis, forced), result.hypotheses, result.scores)) for result in results]

    def _hypothesis(self, forced: int, pieces: list[str], score: float) -> Hypothesis:
        """Leave out the forced tokens. CTranslate2 counts them in the mean, as certain."""
        ids = [self.model.tokenizer.ids[piece] for piece in pieces[forced:]]
        return Hypothesis(ids, score * len(pieces) / max(len(ids), 1) if forced else score)

    def _pieces(self, sentences: Sentences) -> list[list[str]]:
        pieces = self.model.tokenizer.pieces
        return [[pieces[token] for token in sentence] for sentence in sentences]

    def _limit(self, source: Sequence[int]) -> int:
        return output_limit(len(source), self.model.max_length)

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, ValueError) as error:
            advice = "Try --device cpu" if self._translator.device == "cuda" else "Export the model again"
            raise MtError(f"CTranslate2 failed: {error}. {advice}.") from None


def _batch_size(options: DecodingOptions, longest: int) -> int:
    wanted = options.batch_size or BATCH_HYPOTHESES // options.hypotheses
    fitting = BATCH_TOKENS // (options.hypotheses * (longest + 1))
    return max(1, min(wanted, fitting))


def _cost(options: DecodingOptions, hypothesis: Hypothesis) -> float:
    """Return the logarithm of the length-normalised cost, which no penalty can overflow. Lower is better."""
    length = max(len(hypothesis.ids), 1)
    cost = max(-hypothesis.score * length, LEAST_COST)
    return math.log(cost) - options.length_penalty * math.log(penalised_length(length, options))
