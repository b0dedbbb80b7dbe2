"""The search for one batch of sentences.

All state is in tensors that `step` changes in place, so that a step can be replayed as a CUDA graph.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mt.decoding.hypothesis import STUTTER_PENALTY, Hypothesis, penalised_length
from mt.decoding.step_decoder import StepDecoder
from mt.decoding.strategies import Choice, NextTokens, Strategy
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions

ROWS_FOR_EACH_DONE = 4  # Dropping sentences takes time too, so it waits until one in this many is done.


class Constraints(NamedTuple):
    """The tokens that a search must write, and those that it must not."""

    target_start: Sequence[int]
    """The tokens that the decoder reads before it chooses one."""
    eos_id: int
    banned: Sequence[int] = ()
    carried: Sequence[int] = ()
    """The tokens that are written at most as often as the source has them. A hypothesis with more ranks higher."""
    not_doubled: Tensor | None = None
    """[vocabulary]: whether a token is penalised right after itself, unless the source also doubles such a token."""


class SearchSize(NamedTuple):
    sentences: int
    steps: int
    is_static: bool = False
    """Whether empty places are computed too, so that every step has the same shapes, as a CUDA graph needs."""


class Active(NamedTuple):
    """The sentences that are still being searched, one in each row."""

    sentences: Tensor  # [rows]: the index of each in the batch
    limits: Tensor  # [rows]: the most tokens in its translation, including EOS
    finished: Tensor  # [rows]: how many hypotheses have ended
    best: Tensor  # [rows]: the best length-normalised score among those
    done: Tensor  # [rows]
    stutter_penalty: Tensor  # [rows]
    carries: Tensor  # [rows]: whether its source has a carried token, for which it may need a poor hypothesis
    tokens: Tensor  # [rows, beam]: the newest token of each hypothesis
    scores: Tensor  # [rows, beam]: its log-probability so far
    quota: Tensor  # [rows, beam, carried]: how often it may still write each carried token

    @classmethod
    def empty(cls, rows: int, beam: int, carried: int, device: torch.device) -> "Active":
        return cls(
            sentences=torch.empty(rows, dtype=torch.long, device=device),
            limits=torch.empty(rows, dtype=torch.long, device=device),
            finished=torch.empty(rows, dtype=torch.long, device=device),
            best=torch.empty(rows, device=device),
            done=torch.empty(rows, dtype=torch.bool, device=device),
            stutter_penalty=torch.empty(rows, device=device),
            carries=torch.empty(rows, dtype=torch.bool, device=device),
            tokens=torch.empty(rows, beam, dtype=torch.long, device=device),
            scores=torch.empty(rows, beam, device=device),
            quota=torch.empty(rows, beam, carried, dtype=torch.long, device=device),
        )

    def select(self, rows: Tensor) -> "Active":
        return Active(*(tensor[rows] for tensor in self))


class Search:
    """A search of one batch. Call `start`, then `step` until `is_done`, and then `results`."""

    def __init__(
        self,
        decoder: StepDecoder,
        strategy: Strategy,
        constraints: Constraints,
        options: DecodingOptions,
        size: SearchSize,
        device: torch.device,
        margin: float | None = None,
    ) -> None:
        """With a `margin`, a hypothesis is dropped once its log-probability is that far behind the best one's."""
        sentences, steps, self.is_static = size
        self.margin = margin
        self.decoder = decoder
        self.strategy = strategy
        self.constraints = constraints
        self.options = options
        self.steps = steps
        self.banned = torch.tensor(constraints.banned, dtype=torch.long, device=device)
        self.carried = torch.tensor(constraints.carried, dtype=torch.long, device=device)
        lengths = [penalised_length(length, options) for length in range(1, steps + 1)]
        self.length_divisors = torch.tensor(lengths, dtype=torch.float32, device=device) ** options.length_penalty
        self.position = torch.empty(1, dtype=torch.long, device=device)
        self.active = Active.empty(sentences, options.hypotheses, len(self.carried), device)
        self.history = History(steps, sentences, options.hypotheses, device)
        self._carries = torch.zeros(sentences, dtype=torch.bool, device=device)  # whether a source has a carried token

    def start(self, source: Tokens, limits: Sequence[int]) -> None:
        """Begin a batch. A search that has dropped no sentence can start again, on a batch of the same shape."""
        self.decoder.start(source)
        self.position.zero_()
        self.history.clear()
        active = self.active
        active.sentences.copy_(torch.arange(len(limits)))
        active.limits.copy_(torch.tensor(limits))
        active.finished.zero_()
        active.best.fill_(-torch.inf)
        active.done.zero_()
        self.strategy.start(active.scores)
        self._force_target_start()
        is_carried = (source.ids[:, :, None] == self.carried) & source.is_real[:, :, None]
        active.quota.copy_(is_carried.sum(dim=1, keepdim=True))
        self._carries = is_carried.flatten(1).any(dim=1)
        active.carries.copy_(self._carries)
        if self.constraints.not_doubled is not None:
            later = source.ids[:, 1:]
            is_doubled = (later == source.ids[:, :-1]) & source.is_real[:, 1:] & self.constraints.not_doubled[later]
            active.stutter_penalty.copy_(STUTTER_PENALTY * ~is_doubled.any(dim=1))

    def step(self) -> None:
        active = self.active
        places, rows = self._going_on()
        log_probs = self.decoder.log_probs(active.tokens, places)  # [places, vocabulary]
        self._constrain(log_probs, places)
        end_scores = active.scores + log_probs[:, self.constraints.eos_id][rows]
        choice = self.strategy.choose(active.scores, NextTokens(log_probs, rows), self.position, active.sentences)

        at_limit = self.position + 1 >= active.limits
        end_scores = torch.where(choice.ends | at_limit[:, None], end_scores, -torch.inf)
        self.history.add(self.position, active.sentences, choice, end_scores)
        self._follow(choice)
        self._mark_done(end_scores, at_limit)
        self.position += 1

    def is_done(self) -> bool:
        return bool(self.active.done.all())

    def drop_done(self) -> None:
        """Drop the sentences that are done. The last rows move into their places, so that little is copied."""
        done = self.active.done
        if int(done.sum()) * ROWS_FOR_EACH_DONE < len(done):
            return
        going = (~done).nonzero()[:, 0]
        holes = done[: len(going)].nonzero()[:, 0]
        rows = torch.arange(len(going), device=going.device)
        rows[holes] = going[going >= len(going)]
        self.decoder.keep(rows)
        self.active = self.active.select(rows)

    def results(self) -> list[list[Hypothesis]]:
        """Return the `nbest` hypotheses of each sentence, best first."""
        finished = self.history.finished(self.length_divisors[: int(self.position)])
        results = []
        for hypotheses, carries in zip(finished, self._carries.tolist(), strict=True):
            ranked = sorted(hypotheses, key=self._count_carried, reverse=True) if carries else hypotheses
            results.append(list(islice(ranked, self.options.nbest)))
        return results

    def _going_on(self) -> tuple[Tensor, Tensor]:
        """Return the places of the hypotheses to compute, and for each place of the beams, its index among those."""
        scores = self.active.scores
        if self.is_static:
            places = torch.arange(scores.numel(), device=scores.device)
            return places, places.view_as(scores)
        is_going = scores.flatten() > -torch.inf
        return is_going.nonzero()[:, 0], (is_going.cumsum(dim=0) - 1).view_as(scores)

    def _force_target_start(self) -> None:
        """Have the decoder read the start of the target, except the last token, which the first step reads."""
        tokens = self.active.tokens
        *forced, newest = self.constraints.target_start
        for token in forced:
            self.decoder.log_probs(tokens.fill_(token), self._going_on()[0])
            self.decoder.advance(torch.arange(tokens.size(1), device=tokens.device).expand_as(tokens))
        tokens.fill_(newest)

    def _constrain(self, log_probs: Tensor, places: Tensor) -> None:
        log_probs.index_fill_(1, self.banned, -torch.inf)
        if len(self.carried):
            is_used_up = self.active.quota.flatten(0, 1)[places] < 1
            log_probs.index_copy_(1, self.carried, log_probs[:, self.carried].masked_fill(is_used_up, -torch.inf))
        if self.constraints.not_doubled is not None:
            self._penalise_stutter(log_probs, places, self.constraints.not_doubled)
        # A translation has at least one token.
        log_probs[:, self.constraints.eos_id].masked_fill_(self.position == 0, -torch.inf)

    def _penalise_stutter(self, log_probs: Tensor, places: Tensor, not_doubled: Tensor) -> None:
        newest = self.active.tokens.clamp(max=len(not_doubled) - 1)  # an empty place may have chosen past the end
        penalty = not_doubled[newest] * self.active.stutter_penalty[:, None]
        log_probs.scatter_add_(1, newest.take(places)[:, None], -penalty.take(places)[:, None])

    def _follow(self, choice: Choice) -> None:
        active = self.active
        active.scores.copy_(choice.scores)
        active.tokens.copy_(choice.tokens)
        if len(self.carried):
            inherited = active.quota.gather(1, choice.parents[:, :, None].expand_as(active.quota))
            written = choice.tokens[:, :, None] == self.carried
            active.quota.copy_(inherited - written.long())
        self.decoder.advance(choice.parents)

    def _mark_done(self, end_scores: Tensor, at_limit: Tensor) -> None:
        """Mark a sentence as done when `beam` hypotheses have ended, and none that continues is ahead of the best."""
        active = self.active
        divisor = self.length_divisors[self.position]
        active.finished.add_((end_scores > -torch.inf).sum(dim=1))
        active.best.copy_(torch.maximum(active.best, end_scores.amax(dim=1) / divisor))
        if self.margin is not None:
            self._prune(active.best * divisor, self.margin)
        leader = active.scores.amax(dim=1)
        is_settled = (active.finished >= self.options.hypotheses) & (leader / divisor <= active.best)
        active.done.logical_or_(is_settled | at_limit | ~leader.isfinite())
        active.scores.masked_fill_(active.done[:, None], -torch.inf)

    def _prune(self, best_ended: Tensor, margin: float) -> None:
        scores = self.active.scores
        floor = torch.maximum(scores.amax(dim=1), best_ended) - margin
        scores.masked_fill_((scores < floor[:, None]) & ~self.active.carries[:, None], -torch.inf)

    def _count_carried(self, hypothesis: Hypothesis) -> int:
        return sum(token in self.constraints.carried for token in hypothesis.ids)


class History:
    """The choices of every step, from which hypotheses are read back. Each tensor is [steps, sentences, beam]."""

    def __init__(self, steps: int, sentences: int, beam: int, device: torch.device) -> None:
        self.tokens = torch.zeros(steps, sentences, beam, dtype=torch.long, device=device)
        self.parents = torch.zeros_like(self.tokens)
        self.end_scores = torch.zeros_like(self.tokens, dtype=torch.float32)  # -inf where nothing ended

    def clear(self) -> None:
        self.end_scores.fill_(-torch.inf)

    def add(self, position: Tensor, sentences: Tensor, choice: Choice, end_scores: Tensor) -> None:
        self.tokens[position, sentences] = choice.tokens
        self.parents[position, sentences] = choice.parents
        self.end_scores[position, sentences] = end_scores

    def finished(self, length_divisors: Tensor) -> list[Iterator[Hypothesis]]:
        """Return each sentence's finished hypotheses, best first. There is a divisor for each step that was taken."""
        steps = len(length_divisors)
        tokens = self.tokens[:steps].cpu().numpy()
        parents = self.parents[:steps].cpu().numpy()
        end_scores = self.end_scores[:steps].cpu().numpy()
        divisors = length_divisors.cpu().numpy()
        return [
            _best_first(tokens[:, sentence], parents[:, sentence], end_scores[:, sentence], divisors)
            for sentence in range(tokens.shape[1])
        ]


def _best_first(
    tokens: np.ndarray, parents: np.ndarray, end_scores: np.ndarray, divisors: np.ndarray
) -> Iterator[Hypothesis]:
    """Yield one sentence's hypotheses from arrays of [steps, beam]. Each is traced back only when it is needed."""
    lengths, places = np.nonzero(np.isfinite(end_scores))
    ranks = end_scores[lengths, places] / divisors[lengths]
    for ending in np.argsort(-ranks, kind="stable"):
        length = int(lengths[ending])
        place = places[ending]
        score = float(end_scores[length, place]) / (length + 1)
        ids = []
        for step in reversed(range(length)):
            ids.append(int(tokens[step, place]))
            place = parents[step, place]
        yield Hypothesis(ids[::-1], score)
