"""The engine that runs a model in torch. It sorts sentences into batches, and searches or scores each."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Self

import torch
from torch.nn.functional import cross_entropy

from mt.cancellation import check_cancelled
from mt.decoding.hypothesis import PLAIN_SEARCH, Hypothesis, Rules, output_limit
from mt.decoding.search import Constraints, Search, SearchSize
from mt.decoding.step_decoder import EnsembleDecoder, mean_distribution
from mt.decoding.strategies import Beam, Sampling, Strategy
from mt.devices import DTYPES, fastest_precision
from mt.engines.batching import CPU_LIMITS, GPU_LIMITS, Batcher
from mt.engines.engine import ANY_DIRECTION, OnSearched, Sentences, unreported
from mt.engines.replay import RecordedSearches
from mt.engines.runner import runner_of
from mt.errors import MtError
from mt.fast.graphs import Graphs
from mt.fast.onednn import SHARED, Products
from mt.fast.sizes import ceil_power_of_two, floor_power_of_two, round_up
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions
from mt.storage.description import works_in_fp16
from mt.storage.model import Ability, Model
from mt.text.direction import Direction
from mt.tokenizers.base import Frame

SHORTEST_RECORDED = 16  # tokens in a source. Shorter shapes would only be more graphs to record.
KERNEL_ALIGNMENT = 8  # fused attention is fastest on a multiple of this many keys


class TorchEngine:
    can_sample = True

    def __init__(
        self,
        model: Model,
        graphs: Graphs | None = None,
        products: Products = SHARED,
        margin: float | None = None,
    ) -> None:
        """The engine runs on the device that the weights are on, and in their precision.

        `products` are for a search on a CPU, and `margin` is that of a `Search`.
        """
        self.model = model
        self.prunes = margin is not None
        self._margin = margin
        self._runners = [runner_of(network, products) for network in model.networks]
        self._device = self._runners[0].device
        self._limits = (CPU_LIMITS if self._device.type == "cpu" else GPU_LIMITS).for_vocabulary(len(model.tokenizer))
        can_be_recorded = all(runner.can_be_recorded for runner in self._runners)
        self._recorded = RecordedSearches(graphs) if graphs and can_be_recorded else None
        self._batcher = Batcher(self._device, free_memory=self._recorded.forget if self._recorded else lambda: None)
        self._tokenizer = model.tokenizer
        self._may_stutter = torch.zeros(len(model.tokenizer), dtype=torch.bool, device=self._device)
        self._may_stutter[list(model.stutter_ids)] = True

    @classmethod
    def fastest(cls, model: Model, device: torch.device, *, cuda_graphs: bool, products: Products = SHARED) -> Self:
        """Start an engine on the device. On CUDA, it uses a half-precision copy of the weights."""
        model.require(Ability.RUN_IN_TORCH)
        if device.type == "cuda":
            precision = fastest_precision(device, allows_fp16=works_in_fp16(model.description.architecture))
            return cls(_copied_to(model, device, DTYPES[precision]), Graphs() if cuda_graphs else None)
        if device.type != model.networks[0].device.type:
            model = _copied_to(model, device, torch.float32)
        return cls(model, products=products)

    def prepare_search(self) -> None:
        for runner in self._runners:
            runner.prepare_search()

    def search(
        self,
        sources: Sentences,
        options: DecodingOptions,
        keys: Sequence[int] | None = None,
        rules: Rules = PLAIN_SEARCH,
        direction: Direction = ANY_DIRECTION,
        on_searched: OnSearched = unreported,
    ) -> list[list[Hypothesis]]:
        frame = self._tokenizer.frame(direction)
        self.prepare_search()  # here, or each worker would do it
        own_keys = range(len(sources)) if keys is None else keys

        def search_batch(indices: list[int]) -> list[list[Hypothesis]]:
            batch = [sources[index] for index in indices]
            if self._recorded and not options.sample:
                return self._replay_search(self._recorded, batch, frame, options, rules)
            return self._run_search(batch, frame, options, rules, [own_keys[index] for index in indices])

        lengths = [len(source) for source in sources]
        results = self._batcher.run(search_batch, lengths, partial(self._search_batch_size, options), on_searched)
        if not all(results):
            raise MtError("The model's scores are not numbers, so its weights are damaged. Copy or train it again.")
        return results

    def score(self, sources: Sentences, targets: Sentences, direction: Direction = ANY_DIRECTION) -> list[float]:
        sums = self._cross_entropies(sources, targets, direction, logit_scales=[1.0])
        return [-loss / (len(target) + 1) for (loss,), target in zip(sums, targets, strict=True)]

    def cross_entropy(
        self, sources: Sentences, targets: Sentences, direction: Direction, logit_scales: Sequence[float]
    ) -> list[float]:
        """Return the mean cross-entropy of a target token, with the logits multiplied by each scale in turn."""
        sums = torch.tensor(self._cross_entropies(sources, targets, direction, logit_scales), dtype=torch.float64)
        return (sums.sum(dim=0) / sum(len(target) + 1 for target in targets)).tolist()

    def _cross_entropies(
        self, sources: Sentences, targets: Sentences, direction: Direction, logit_scales: Sequence[float]
    ) -> list[list[float]]:
        """Return the sum over the target's tokens, for each pair and each scale."""
        frame = self._tokenizer.frame(direction)
        forced = frame.target_start[1:]

        def score_batch(indices: list[int]) -> list[list[float]]:
            source = self._source_tokens([sources[index] for index in indices], frame)
            written = Tokens.padded([[*frame.target_start, *targets[index]] for index in indices], self._device)
            labels = Tokens.padded(
                [[*forced, *targets[index], self._tokenizer.eos_id] for index in indices], self._device
            )
            is_scored = labels.is_real & (labels.positions >= len(forced))
            logits = [runner.logits(source, written, is_scored) for runner in self._runners]
            log_probs = mean_distribution([each.float().log_softmax(dim=-1) for each in logits])
            losses = [cross_entropy(each * log_probs, labels.ids[is_scored], reduction="none") for each in logit_scales]
            by_place = log_probs.new_zeros(*is_scored.shape, len(logit_scales))  # [pairs, length, logit_scales]
            by_place[is_scored] = torch.stack(losses, dim=1)
            return by_place.sum(dim=1).tolist()

        lengths = [max(len(source), len(target)) + 1 for source, target in zip(sources, targets, strict=True)]
        return self._batcher.run(score_batch, lengths, lambda longest: self._limits.scored_tokens // longest)

    def _run_search(
        self, sources: Sentences, frame: Frame, options: DecodingOptions, rules: Rules, keys: list[int]
    ) -> list[list[Hypothesis]]:
        """Search one batch. Sentences leave it as they finish."""
        source = self._source_tokens(sources, frame)
        limits = [self._output_limit(len(ids)) for ids in sources]
        steps = max(limits)
        eos_id = self._tokenizer.eos_id
        strategy = Sampling(eos_id, options, keys, steps, self._device) if options.sample else Beam(eos_id)
        constraints = self._constraints(rules, sources, frame)
        search = self._new_search(source, strategy, options, constraints, steps, static=False)
        search.start(source, limits)
        while not search.is_done():
            check_cancelled()
            search.drop_done()
            search.step()
        return search.results()

    def _replay_search(
        self, recorded: RecordedSearches, sources: Sentences, frame: Frame, options: DecodingOptions, rules: Rules
    ) -> list[list[Hypothesis]]:
        """Search one batch with a CUDA graph. It is padded to one of a few shapes, and each shape is recorded once."""
        spare_rows = ceil_power_of_two(len(sources)) - len(sources)
        length = max(SHORTEST_RECORDED, ceil_power_of_two(max(map(len, sources)) + len(frame.source_end)))
        source = self._source_tokens([*sources, *[[]] * spare_rows], frame, length)
        limits = [self._output_limit(len(ids)) for ids in sources] + [1] * spare_rows  # Spare rows end at once.
        steps = min(round_up(self._output_limit(length), KERNEL_ALIGNMENT), self.model.max_length)
        constraints = self._constraints(rules, sources, frame)
        beam = Beam(self._tokenizer.eos_id)
        new_search = partial(self._new_search, source, beam, options, constraints, steps, static=True)
        key = (source.ids.shape, options, rules, constraints.carried, frame.target_start)
        return recorded.run(key, new_search, source, limits)[: len(sources)]

    def _new_search(
        self,
        source: Tokens,
        strategy: Strategy,
        options: DecodingOptions,
        constraints: Constraints,
        steps: int,
        *,
        static: bool,
    ) -> Search:
        shape = source.ids.shape
        decoder_steps = steps + len(constraints.target_start) - 1
        decoders = [
            runner.step_decoder(shape, options.hypotheses, decoder_steps, static=static) for runner in self._runners
        ]
        decoder = EnsembleDecoder(decoders)
        margin = self._margin if options.nbest == 1 else None
        size = SearchSize(sentences=shape[0], steps=steps, is_static=static)
        return Search(decoder, strategy, constraints, options, size, self._device, margin)

    def _constraints(self, rules: Rules, sources: Sentences, frame: Frame) -> Constraints:
        """Return a batch's constraints. If it has no placeholder, banning them all is quicker than counting them."""
        tokenizer = self._tokenizer
        placeholders = tokenizer.placeholders.ids
        carries = not frozenset(placeholders).isdisjoint(chain.from_iterable(sources))
        return Constraints(
            target_start=frame.target_start,
            eos_id=tokenizer.eos_id,
            banned=tokenizer.banned_ids
            + (tokenizer.digit_ids if rules.no_digits else ())
            + (() if carries else placeholders),
            carried=placeholders if carries else (),
            not_doubled=self._may_stutter if rules.no_stutter else None,
        )

    def _search_batch_size(self, options: DecodingOptions, longest: int) -> int:
        beam = options.hypotheses
        limit = self._output_limit(longest)
        sentence_bytes = beam * sum(runner.hypothesis_bytes(longest, limit, beam) for runner in self._runners)
        fitting = self._limits.cache_bytes // sentence_bytes
        if options.batch_size:
            return min(options.batch_size, fitting)
        size = max(1, min(self._limits.hypotheses // beam, fitting))
        return floor_power_of_two(size) if self._recorded else size  # fewer shapes to record

    def _output_limit(self, source_length: int) -> int:
        return output_limit(source_length, self.model.max_length)

    def _source_tokens(self, sources: Sentences, frame: Frame, length: int = 0) -> Tokens:
        return Tokens.padded([[*ids, *frame.source_end] for ids in sources], self._device, length)


def _copied_to(model: Model, device: torch.device, dtype: torch.dtype) -> Model:
    return replace(model, networks=tuple(copy.deepcopy(network).to(device, dtype) for network in model.networks))
