"""The engine that runs our own model class: it sorts sentences into batches, and searches each."""

import copy
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence

import torch

from mt.decoding.engine import Hypothesis, SearchOptions, output_limit
from mt.decoding.search import Batch, Constraints, Search
from mt.devices import PRECISIONS, Graphs, attention_kernels, fastest_precision
from mt.errors import MtError
from mt.model.folder import SavedModel
from mt.model.transformer import Tokens

# What one batch may hold: hypotheses, and bytes of cache and mask. The CPU's sizes are the fastest measured.
CPU_BATCH, GPU_BATCH = (640, 2**29), (2560, 2**31)
GRAPHS_KEPT = 4  # each keeps its batch's cache


class TorchEngine:
    def __init__(self, saved: SavedModel, *, graphs: Graphs | None = None) -> None:
        """Runs on the device that the model is on, and in the model's precision."""
        self.description, self.tokenizer, self.model = saved
        self._device = self.model.embeddings[0].device
        self._graphs = graphs
        self._recorded: OrderedDict[object, tuple[Search, Callable[[], None]]] = OrderedDict()
        tokenizer = self.tokenizer
        self._rules = Constraints(tokenizer.pad, tokenizer.eos, tokenizer.never_emitted, tokenizer.stand_ins)

    @classmethod
    def on(cls, saved: SavedModel, device: torch.device) -> "TorchEngine":
        """The fastest engine for the device. On CUDA it has a half-precision copy of the model, and uses graphs."""
        if device.type != "cuda":
            return cls(saved._replace(model=saved.model.to(device)))
        model = copy.deepcopy(saved.model).to(device, PRECISIONS[fastest_precision(device)])
        return cls(saved._replace(model=model), graphs=Graphs())

    @torch.inference_mode()
    def search(
        self, sources: Sequence[Sequence[int]], options: SearchOptions, keys: Sequence[int] | None = None
    ) -> list[list[Hypothesis]]:
        results: list[list[Hypothesis]] = [[] for _ in sources]
        with attention_kernels():
            for indices in self._batches(sources, options):
                seeds = [index if keys is None else keys[index] for index in indices]
                found = self._search_batch([sources[index] for index in indices], seeds, options)
                for index, hypotheses in zip(indices, found, strict=True):
                    results[index] = hypotheses
        if not all(results):
            raise MtError("The model's scores are not numbers, so its weights are damaged. Copy or train it again.")
        return results

    def _limit(self, source_length: int) -> int:
        return output_limit(source_length, self.description.architecture.max_length)

    def _batches(self, sources: Sequence[Sequence[int]], options: SearchOptions) -> Iterator[list[int]]:
        """Longest first, so that sentences of like length go together."""
        order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
        hypotheses, memory = CPU_BATCH if self._device.type == "cpu" else GPU_BATCH
        shape, beam = self.description.architecture, max(options.beam, options.nbest)
        slot = 2 * shape.decoder_layers * shape.width * self.model.embeddings[0].element_size() + 8 * beam
        start = 0
        while start < len(order):
            fitting = memory // (slot * beam * self._limit(len(sources[order[start]])))
            size = max(1, min(options.batch_size or hypotheses // beam, fitting))
            if self._graphs and not options.batch_size:
                size = 1 << size.bit_length() - 1  # fewer shapes to record
            yield order[start : start + size]
            start += size

    def _search_batch(
        self, sources: list[Sequence[int]], keys: list[int], options: SearchOptions
    ) -> list[list[Hypothesis]]:
        sentences = [[*source, self.tokenizer.eos] for source in sources]
        limits = [self._limit(len(source)) for source in sources]
        if self._graphs is None or options.sampling:
            batch = Batch(Tokens.padded(sentences, self._device), limits, keys)
            search = Search(self.model, batch, max(limits), options, self._rules, fixed=False)
            return search.run(search.step)

        # Round the batch up to one of a few shapes. The spare rows end at once.
        rows = 1 << (len(sentences) - 1).bit_length()
        length = max(16, 1 << (len(sentences[0]) - 1).bit_length())
        spare = rows - len(sentences)
        source = Tokens.padded(sentences + [[self.tokenizer.eos]] * spare, self._device, length)
        batch, shape = Batch(source, limits + [1] * spare, keys), (rows, length, options)
        if shape in self._recorded:
            self._recorded.move_to_end(shape)
            search, replay = self._recorded[shape]
            search.restart(batch)
            return search.run(replay)[: len(sentences)]
        steps = min(-(-self._limit(length) // 8) * 8, self.description.architecture.max_length)  # aligned for kernels
        search = Search(self.model, batch, steps, options, self._rules, fixed=True)
        self._recorded[shape] = search, self._graphs.record(search.step)
        if len(self._recorded) > GRAPHS_KEPT:
            self._recorded.popitem(last=False)
        return search.run(self._recorded[shape][1], taken=1)[: len(sentences)]
