"""The engine that runs our own Transformer: it sorts sentences into batches, and searches or scores each."""

import copy
import gc
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple, Self, TypeVar

import torch
from torch.nn.functional import cross_entropy

from mt.console import say
from mt.decoding.beam import Beam
from mt.decoding.cached_decoder import CachedDecoder
from mt.decoding.ensemble import EnsembleDecoder, mean_distribution
from mt.decoding.hypothesis import PLAIN_SEARCH, Hypothesis, Rules, output_limit
from mt.decoding.interfaces import Strategy
from mt.decoding.sampling import Sampling
from mt.decoding.search import Constraints, Search
from mt.devices import DTYPES, fastest_precision
from mt.engines.engine import Sentences, longest_first
from mt.engines.replay import RecordedSearches
from mt.errors import MtError, is_out_of_memory
from mt.fast.accelerate import accelerate
from mt.fast.attention import attention_kernels
from mt.fast.cpu_decoder import CpuDecoder
from mt.fast.graphs import Graphs
from mt.fast.sizes import ceil_power_of_two, floor_power_of_two, round_up
from mt.model.tokens import Tokens
from mt.model.transformer import Transformer
from mt.settings.decoding import DecodingOptions
from mt.storage.model import Model

Result = TypeVar("Result")


class BatchLimits(NamedTuple):
    hypotheses: int
    cache_bytes: int
    scored_tokens: int  # scoring keeps a whole vocabulary of logits for each


CPU_LIMITS = BatchLimits(hypotheses=640, cache_bytes=2**29, scored_tokens=1024)  # the fastest measured
GPU_LIMITS = BatchLimits(hypotheses=2560, cache_bytes=2**31, scored_tokens=2048)
MASK_BYTES = 8  # for each slot and hypothesis: the ancestors, their reordered copy, and the additive mask
SHORTEST_RECORDED = 16  # tokens in a source. Shorter shapes would only be more graphs to record.
KERNEL_ALIGNMENT = 8  # fused attention is fastest on a multiple of this many keys


class TorchEngine:
    can_sample = True

    def __init__(self, model: Model, graphs: Graphs | None = None) -> None:
        """Runs on the device that the weights are on, and in their precision."""
        self.model = model
        self._members = [accelerate(member) for member in model.members]
        self._max_length = model.description.architecture.max_length
        self._device = self._members[0].device
        self._limits = CPU_LIMITS if self._device.type == "cpu" else GPU_LIMITS
        self._recorded = RecordedSearches(graphs) if graphs else None
        self._tokenizer = model.tokenizer
        self._may_stutter = torch.zeros(len(model.tokenizer), dtype=torch.bool, device=self._device)
        self._may_stutter[list(model.stutter_ids)] = True

    @classmethod
    def fastest(cls, model: Model, device: torch.device) -> Self:
        """On CUDA, it has a half-precision copy of the weights and uses graphs. `model` is left as it is."""
        if device.type == "cuda":
            return cls(_copied_to(model, device, DTYPES[fastest_precision(device)]), Graphs())
        if device.type != model.members[0].device.type:
            model = _copied_to(model, device, torch.float32)
        return cls(model)

    @torch.inference_mode()
    def search(
        self,
        sources: Sentences,
        options: DecodingOptions,
        keys: Sequence[int] | None = None,
        rules: Rules = PLAIN_SEARCH,
    ) -> list[list[Hypothesis]]:
        own_keys = range(len(sources)) if keys is None else keys

        def search_batch(indices: list[int]) -> list[list[Hypothesis]]:
            batch = [sources[index] for index in indices]
            if self._recorded and not options.sample:
                return self._replay_search(self._recorded, batch, options, rules)
            return self._run_search(batch, options, rules, [own_keys[index] for index in indices])

        lengths = [len(source) for source in sources]
        results = self._in_batches(search_batch, lengths, partial(self._search_batch_size, options))
        if not all(results):
            raise MtError("The model's scores are not numbers, so its weights are damaged. Copy or train it again.")
        return results

    @torch.inference_mode()
    def score(self, sources: Sentences, targets: Sentences) -> list[float]:
        sums = self._cross_entropies(sources, targets, sharpnesses=[1.0])
        return [-loss / (len(target) + 1) for (loss,), target in zip(sums, targets, strict=True)]

    @torch.inference_mode()
    def cross_entropy(self, sources: Sentences, targets: Sentences, sharpnesses: Sequence[float]) -> list[float]:
        """For a target token on average, with the logits multiplied by each sharpness in turn."""
        sums = torch.tensor(self._cross_entropies(sources, targets, sharpnesses), dtype=torch.float64)
        return (sums.sum(dim=0) / sum(len(target) + 1 for target in targets)).tolist()

    def _cross_entropies(
        self, sources: Sentences, targets: Sentences, sharpnesses: Sequence[float]
    ) -> list[list[float]]:
        """For each pair and each sharpness, the sum over the target's tokens."""
        start_id = self._tokenizer.decoder_start_id

        def score_batch(indices: list[int]) -> list[list[float]]:
            source = self._with_end_marks([sources[index] for index in indices])
            labels = self._with_end_marks([targets[index] for index in indices])
            written = Tokens.padded([[start_id, *targets[index]] for index in indices], self._device)
            is_real = labels.is_real
            logits = [member.logits(member(source, written)[is_real]) for member in self._members]
            log_probs = mean_distribution([each.float().log_softmax(dim=-1) for each in logits])
            losses = [cross_entropy(each * log_probs, labels.ids[is_real], reduction="none") for each in sharpnesses]
            by_place = log_probs.new_zeros(*is_real.shape, len(sharpnesses))  # [pairs, length, sharpnesses]
            by_place[is_real] = torch.stack(losses, dim=1)
            return by_place.sum(dim=1).tolist()

        lengths = [max(len(source), len(target)) + 1 for source, target in zip(sources, targets, strict=True)]
        return self._in_batches(score_batch, lengths, lambda longest: self._limits.scored_tokens // longest)

    def _in_batches(
        self, work: Callable[[list[int]], list[Result]], lengths: Sequence[int], batch_size: Callable[[int], int]
    ) -> list[Result]:
        """A result for each index. When memory runs out, the rest is done in batches of half the size."""
        results: dict[int, Result] = {}
        most = len(lengths)
        for batch in longest_first(lengths, batch_size):
            while batch:
                part = batch[:most]
                try:
                    with attention_kernels(self._device):
                        results.update(zip(part, work(part), strict=True))
                    batch = batch[len(part) :]
                    continue
                except (MemoryError, RuntimeError) as error:
                    if not is_out_of_memory(error):
                        raise
                most = self._recover_memory(len(part))  # only here is the failed work's memory let go
        return [results[index] for index in range(len(lengths))]

    def _recover_memory(self, failed_size: int) -> int:
        """Returns the size of batch to go on with."""
        if failed_size == 1:
            raise MtError(
                "There is too little memory for one sentence. Close other programs, lower --beam, or use --device cpu."
            )
        if self._recorded:
            self._recorded.forget()
        gc.collect()
        torch.cuda.empty_cache()
        say(f"Out of memory. Going on with {failed_size // 2} sentences at a time.")
        return failed_size // 2

    def _run_search(
        self, sources: Sentences, options: DecodingOptions, rules: Rules, keys: list[int]
    ) -> list[list[Hypothesis]]:
        """Sentences leave the batch as they finish."""
        source = self._with_end_marks(sources)
        limits = [self._output_limit(len(ids)) for ids in sources]
        steps = max(limits)
        eos_id = self._tokenizer.eos_id
        strategy = Sampling(eos_id, options, keys, steps, self._device) if options.sample else Beam(eos_id)
        search = self._new_search(source, strategy, options, self._constraints(rules, sources), steps, static=False)
        search.start(source, limits)
        while not search.is_done():
            search.drop_done()
            search.step()
        return search.results()

    def _replay_search(
        self, recorded: RecordedSearches, sources: Sentences, options: DecodingOptions, rules: Rules
    ) -> list[list[Hypothesis]]:
        """The batch is rounded up to one of a few shapes, each of which is recorded once. Spare rows end at once."""
        spare_rows = ceil_power_of_two(len(sources)) - len(sources)
        length = max(SHORTEST_RECORDED, ceil_power_of_two(max(map(len, sources)) + 1))
        source = self._with_end_marks([*sources, *[[]] * spare_rows], length)
        limits = [self._output_limit(len(ids)) for ids in sources] + [1] * spare_rows
        steps = min(round_up(self._output_limit(length), KERNEL_ALIGNMENT), self._max_length)
        constraints = self._constraints(rules, sources)
        beam = Beam(self._tokenizer.eos_id)
        new_search = partial(self._new_search, source, beam, options, constraints, steps, static=True)
        key = (source.ids.shape, options, rules, constraints.carried)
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
        new_decoder = partial(CachedDecoder, source_shape=shape, beam=options.hypotheses, steps=steps, static=static)
        members = zip(self._members, self._cpu_decoders, strict=True)
        decoder = EnsembleDecoder([new_decoder(member, cpu_decoder=fast) for member, fast in members])
        return Search(decoder, strategy, constraints, options, sentences=shape[0], steps=steps, device=self._device)

    @cached_property
    def _cpu_decoders(self) -> list[CpuDecoder | None]:
        """Only a search needs them, and they take memory."""
        is_wanted = self._device.type == "cpu" and not self._recorded
        return [CpuDecoder(member) if is_wanted else None for member in self._members]

    def _constraints(self, rules: Rules, sources: Sentences) -> Constraints:
        """In a batch with no placeholder, banning them all is quicker than counting them."""
        tokenizer = self._tokenizer
        placeholders = tokenizer.placeholder_ids
        carries = not frozenset(placeholders).isdisjoint(chain.from_iterable(sources))
        return Constraints(
            start_id=tokenizer.decoder_start_id,
            eos_id=tokenizer.eos_id,
            banned=tokenizer.banned_ids
            + (tokenizer.digit_ids if rules.no_digits else ())
            + (() if carries else placeholders),
            carried=placeholders if carries else (),
            not_doubled=self._may_stutter if rules.no_stutter else None,
        )

    def _search_batch_size(self, options: DecodingOptions, longest: int) -> int:
        beam = options.hypotheses
        slot_bytes = sum(_cached_bytes(member) + MASK_BYTES * beam for member in self._members)
        sentence_bytes = slot_bytes * beam * self._output_limit(longest)
        fitting = self._limits.cache_bytes // sentence_bytes
        if options.batch_size:
            return min(options.batch_size, fitting)
        size = max(1, min(self._limits.hypotheses // beam, fitting))
        return floor_power_of_two(size) if self._recorded else size  # fewer shapes to record

    def _output_limit(self, source_length: int) -> int:
        return output_limit(source_length, self._max_length)

    def _with_end_marks(self, sentences: Sentences, length: int = 0) -> Tokens:
        return Tokens.padded([[*ids, self._tokenizer.eos_id] for ids in sentences], self._device, length)


def _copied_to(model: Model, device: torch.device, dtype: torch.dtype) -> Model:
    members = tuple(copy.deepcopy(member).to(device, dtype) for member in model.members)
    return replace(model, weights=members if len(members) > 1 else members[0])


def _cached_bytes(transformer: Transformer) -> int:
    """Of one token's keys and values."""
    return 2 * transformer.config.decoder_layers * transformer.config.d_model * transformer.dtype.itemsize
