"""The search for one batch of sentences.

All state is in tensors that `step` changes in place, so that a step can be replayed as a CUDA graph.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from mt.decoding.history import History
from mt.decoding.hypothesis import STUTTER_PENALTY, Hypothesis, penalised_length
from mt.decoding.interfaces import Choice, StepDecoder, Strategy
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions


class Constraints(NamedTuple):
    start_id: int
    eos_id: int
    banned: Sequence[int] = ()
    carried: Sequence[int] = ()
    """Written at most as often as they are in the source. Hypotheses that miss fewer of them rank first."""
    not_doubled: Tensor | None = None
    """[vocabulary]: whether a token is penalised right after itself, unless the source too doubles such a token."""


class Active(NamedTuple):
    """The sentences that are still being searched, one in each row."""

    sentences: Tensor  # [rows]: which of the batch each is
    limits: Tensor  # [rows]: the most tokens in its translation, end mark included
    finished: Tensor  # [rows]: how many hypotheses have ended
    best: Tensor  # [rows]: the best length-normalised score among those
    done: Tensor  # [rows]
    stutter_penalty: Tensor  # [rows]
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
            tokens=torch.empty(rows, beam, dtype=torch.long, device=device),
            scores=torch.empty(rows, beam, device=device),
            quota=torch.empty(rows, beam, carried, dtype=torch.long, device=device),
        )

    def select(self, rows: Tensor) -> "Active":
        return Active(*(tensor[rows] for tensor in self))


class Search:
    """Call `start`, then `step` until `is_done`, and then `results`."""

    def __init__(
        self,
        decoder: StepDecoder,
        strategy: Strategy,
        constraints: Constraints,
        options: DecodingOptions,
        *,
        sentences: int,
        steps: int,
        device: torch.device,
    ) -> None:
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
        """A search that has dropped no sentence can start again, on another batch of the same shape."""
        self.decoder.start(source)
        self.position.zero_()
        self.history.clear()
        active = self.active
        active.sentences.copy_(torch.arange(len(limits)))
        active.limits.copy_(torch.tensor(limits))
        active.finished.zero_()
        active.best.fill_(-torch.inf)
        active.done.zero_()
        active.tokens.fill_(self.constraints.start_id)
        self.strategy.start(active.scores)
        is_carried = (source.ids[:, :, None] == self.carried) & source.is_real[:, :, None]
        active.quota.copy_(is_carried.sum(dim=1, keepdim=True))
        self._carries = is_carried.flatten(1).any(dim=1)
        if self.constraints.not_doubled is not None:
            later = source.ids[:, 1:]
            is_doubled = (later == source.ids[:, :-1]) & source.is_real[:, 1:] & self.constraints.not_doubled[later]
            active.stutter_penalty.copy_(STUTTER_PENALTY * ~is_doubled.any(dim=1))

    def step(self) -> None:
        active = self.active
        log_probs = self.decoder.log_probs(active.tokens)  # [rows, beam, vocabulary]
        self._constrain(log_probs)
        end_scores = active.scores + log_probs[:, :, self.constraints.eos_id]
        choice = self.strategy.choose(active.scores, log_probs, self.position, active.sentences)

        at_limit = self.position + 1 >= active.limits
        ends = (choice.ends | at_limit[:, None]) & ~active.done[:, None]
        end_scores = torch.where(ends, end_scores, -torch.inf)
        self.history.add(self.position, active.sentences, choice, end_scores)
        self._follow(choice)
        self._mark_done(end_scores, at_limit)
        self.position += 1

    def is_done(self) -> bool:
        return bool(self.active.done.all())

    def drop_done(self) -> None:
        """The last sentences move into the places of those that are done, so that little of the cache is copied."""
        done = self.active.done
        if not done.any():
            return
        going = (~done).nonzero()[:, 0]
        holes = done[: len(going)].nonzero()[:, 0]
        rows = torch.arange(len(going), device=going.device)
        rows[holes] = going[going >= len(going)]
        self.decoder.keep(rows)
        self.active = self.active.select(rows)

    def results(self) -> list[list[Hypothesis]]:
        """The `nbest` hypotheses of each sentence, best first."""
        finished = self.history.finished(self.length_divisors[: int(self.position)])
        results = []
        for hypotheses, carries in zip(finished, self._carries.tolist(), strict=True):
            ranked = sorted(hypotheses, key=self._count_carried, reverse=True) if carries else hypotheses
            results.append(list(islice(ranked, self.options.nbest)))
        return results

    def _constrain(self, log_probs: Tensor) -> None:
        log_probs.index_fill_(2, self.banned, -torch.inf)
        if len(self.carried):
            within_quota = log_probs[:, :, self.carried].masked_fill(self.active.quota < 1, -torch.inf)
            log_probs.index_copy_(2, self.carried, within_quota)
        if self.constraints.not_doubled is not None:
            self._penalise_stutter(log_probs, self.constraints.not_doubled)
        # A translation has at least one token.
        log_probs[:, :, self.constraints.eos_id].masked_fill_(self.position == 0, -torch.inf)

    def _penalise_stutter(self, log_probs: Tensor, not_doubled: Tensor) -> None:
        newest = self.active.tokens.clamp(max=len(not_doubled) - 1)  # an empty place may have chosen past the end
        penalty = not_doubled[newest] * self.active.stutter_penalty[:, None]
        log_probs.scatter_add_(2, newest[:, :, None], -penalty[:, :, None])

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
        """A sentence is done when a beamful of hypotheses has ended, and none that goes on is ahead of the best."""
        active = self.active
        divisor = self.length_divisors[self.position]
        active.finished.add_((end_scores > -torch.inf).sum(dim=1))
        active.best.copy_(torch.maximum(active.best, end_scores.amax(dim=1) / divisor))
        leader = active.scores.amax(dim=1)
        is_settled = (active.finished >= self.options.hypotheses) & (leader / divisor <= active.best)
        active.done.logical_or_(is_settled | at_limit | leader.isinf())

    def _count_carried(self, hypothesis: Hypothesis) -> int:
        return sum(token in self.constraints.carried for token in hypothesis.ids)
