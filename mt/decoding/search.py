"""The search for one batch of sentences. It knows token ids, and nothing of text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mt.decoding.cache import CachedDecoder
from mt.decoding.choice import choose_at_random, choose_best
from mt.decoding.engine import Hypothesis, SearchOptions
from mt.model.transformer import Tokens, Transformer


class Constraints(NamedTuple):
    start: int
    eos: int
    banned: Sequence[int] = ()
    carried: Sequence[int] = ()
    """Emitted at most as often as they are in the source. Hypotheses that miss fewer of them rank first."""


class Batch(NamedTuple):
    source: Tokens
    limits: list[int]  # the most tokens in each translation, end mark included
    keys: Sequence[int]  # what seeds each sentence's samples


def length_divisor(lengths: Tensor, options: SearchOptions) -> Tensor:
    return ((5 + lengths) / 6 if options.length_norm == "gnmt" else lengths) ** options.length_penalty


class Search:
    """All state is in tensors that `step` changes in place, so that a step can be replayed as a CUDA graph."""

    def __init__(
        self, model: Transformer, batch: Batch, steps: int, options: SearchOptions, rules: Constraints, *, fixed: bool
    ) -> None:
        self.options, self.rules, self.fixed = options, rules, fixed
        self.beam = beam = options.nbest if options.sampling else max(options.beam, options.nbest)
        self.decoder = CachedDecoder(model, batch.source, beam, steps, fixed=fixed)
        rows, device = len(batch.limits), batch.source.ids.device

        def empty(*shape: int, dtype: torch.dtype = torch.long) -> Tensor:
            return torch.zeros(shape, dtype=dtype, device=device)

        self.banned = torch.tensor(rules.banned, dtype=torch.long, device=device)
        self.carried = torch.tensor(rules.carried, dtype=torch.long, device=device)
        self.divisors = length_divisor(torch.arange(1.0, steps + 1, device=device), options)
        # For each sentence that is still being searched:
        self.rows, self.limits, self.finished = empty(rows), empty(rows, 1), empty(rows)
        self.best, self.done = empty(rows, dtype=torch.float32), empty(rows, dtype=torch.bool)
        self.tokens, self.scores = empty(rows, beam), empty(rows, beam, dtype=torch.float32)
        self.quota = empty(rows, beam, len(rules.carried))
        # For every step and sentence, from which the translations are read back:
        self.chosen, self.parents = empty(steps, rows, beam), empty(steps, rows, beam)
        self.endings = empty(steps, rows, beam, dtype=torch.float32)
        self._begin(batch)

    def restart(self, batch: Batch) -> None:
        """Use a fixed search again, for another batch of the same shape."""
        self.decoder.start(batch.source)
        self._begin(batch)

    def _begin(self, batch: Batch) -> None:
        source = batch.source
        self.wanted = ((source.ids[:, :, None] == self.carried) & (source.pairs[:, :, None] > 0)).sum(dim=1)
        self.quota.copy_(self.wanted[:, None])
        self.rows.copy_(torch.arange(len(self.rows)))
        self.limits.copy_(torch.tensor(batch.limits)[:, None])
        self.tokens.fill_(self.rules.start)
        for counter in (self.finished, self.done, self.scores):
            counter.zero_()
        for score in (self.best, self.endings):
            score.fill_(-torch.inf)
        if sampling := self.options.sampling:
            generators = [np.random.default_rng([sampling.seed % 2**64, key]) for key in batch.keys]
            draws = np.stack([one.random((len(self.divisors), self.beam), np.float32) for one in generators], axis=1)
            self.draws = torch.from_numpy(draws).to(self.scores.device)
        else:
            self.scores[:, 1:] = -torch.inf  # one hypothesis to begin with

    def step(self) -> None:
        eos, position = self.rules.eos, self.decoder.position[0]
        log_probs = self.decoder.log_probs(self.tokens).contiguous()
        log_probs.index_fill_(2, self.banned, -torch.inf)
        log_probs.index_copy_(2, self.carried, log_probs[:, :, self.carried].masked_fill(self.quota < 1, -torch.inf))
        log_probs[:, :, eos].masked_fill_(position == 0, -torch.inf)  # a translation has at least one token
        ending = self.scores + log_probs[:, :, eos]
        if sampling := self.options.sampling:
            choice = choose_at_random(self.scores, log_probs, eos, sampling, self.draws[position, self.rows])
        else:
            choice = choose_best(self.scores, log_probs, eos)
        last = position + 1 >= self.limits
        ending = torch.where((choice.ends | last) & ~self.done[:, None], ending, -torch.inf)

        for history, entry in ((self.chosen, choice.tokens), (self.parents, choice.parents), (self.endings, ending)):
            history[position, self.rows] = entry
        self.scores.copy_(choice.scores)
        self.tokens.copy_(choice.tokens)
        inherited = self.quota.gather(1, choice.parents[:, :, None].expand_as(self.quota))
        self.quota.copy_(inherited - (choice.tokens[:, :, None] == self.carried).long())

        # A sentence is done when a beamful of hypotheses has ended, and none that goes on is ahead of the best.
        divisor, leader = self.divisors[position], self.scores.amax(dim=1)
        self.finished += (ending > -torch.inf).sum(dim=1)
        self.best.copy_(torch.maximum(self.best, ending.amax(dim=1) / divisor))
        self.done |= ((self.finished >= self.beam) & (leader / divisor <= self.best)) | last[:, 0] | leader.isinf()
        self.decoder.advance(choice.parents)

    def run(self, step: Callable[[], None], taken: int = 0) -> list[list[Hypothesis]]:
        """Call `step`, which does what `self.step` does, until every sentence is done."""
        while taken < len(self.divisors):
            step()
            taken += 1
            if self.fixed:
                if taken % 4 == 0 and self.done.all():  # asking makes the host wait for the device
                    break
            elif self.done.any():
                if self.done.all():
                    break
                self._drop_finished()
        return self._translations(taken)

    def _drop_finished(self) -> None:
        """The last sentences move into the places of the finished ones, so that little of the cache is copied."""
        going = (~self.done).nonzero()[:, 0]
        holes, fillers = self.done[: len(going)].nonzero()[:, 0], going[going >= len(going)]
        rows = torch.arange(len(going), device=going.device).index_copy_(0, holes, fillers)
        self.decoder.keep(rows, holes, fillers)
        for name in ("rows", "limits", "finished", "best", "done", "tokens", "scores", "quota"):
            setattr(self, name, getattr(self, name)[rows])

    def _translations(self, steps: int) -> list[list[Hypothesis]]:
        chosen, parents, endings = (part[:steps].cpu().numpy() for part in (self.chosen, self.parents, self.endings))
        ranks = endings / self.divisors[:steps, None, None].cpu().numpy()

        def read_back(row: int, length: int, place: int) -> Hypothesis:
            ids, score = [], float(endings[length, row, place]) / (length + 1)
            for step in reversed(range(length)):
                ids.append(int(chosen[step, row, place]))
                place = parents[step, row, place]
            return Hypothesis(ids[::-1], score)

        translations = []
        for row, carries in enumerate(self.wanted.any(dim=1).tolist()):
            ends = np.argwhere(np.isfinite(endings[:, row]))
            ends = ends[np.argsort(-ranks[ends[:, 0], row, ends[:, 1]], kind="stable")]
            found = [read_back(row, *map(int, end)) for end in ends[: None if carries else self.options.nbest]]
            if carries:
                found.sort(key=lambda hypothesis: -sum(token in self.rules.carried for token in hypothesis.ids))
            translations.append(found[: self.options.nbest])
        return translations
