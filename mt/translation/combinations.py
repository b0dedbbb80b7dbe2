"""From several translations of each sentence to several of the text that they make up."""

import heapq
from typing import NamedTuple

from mt.translation.preparation import Request


class Output(NamedTuple):
    """One of the model's translations of a sentence."""

    text: str
    tokens: int
    """Without the end mark."""
    score: float


class Answer(NamedTuple):
    request: Request
    outputs: list[Output]
    """Best first, and at least one."""

    @property
    def weight(self) -> int:
        """How much the sentence counts in its text: the length of its best translation, with the end mark."""
        return self.outputs[0].tokens + 1


class _Partial(NamedTuple):
    """One output for each sentence so far."""

    loss: float
    """The log-probability that it gives up, against the best output of each."""
    ranks: dict[int, int]
    """By sentence, for those that do not take their best."""


def nth_samples(answers: list[Answer], count: int) -> list[list[Output]]:
    """The nth sample of a text is made of the nth sample of each sentence."""
    samples = []
    for draw in range(count):
        samples.append([answer.outputs[min(draw, len(answer.outputs) - 1)] for answer in answers])
    return samples


def best_combinations(answers: list[Answer], count: int) -> list[list[Output]]:
    """The best ways to pick one output for each sentence, found by a beam search over the sentences."""
    best = [_Partial(0.0, {})]
    for index, answer in enumerate(answers):
        partials = list(best)
        loss = 0.0
        for rank, output in enumerate(answer.outputs[1:], 1):
            # The engine ranks with a length penalty, so a later output can score higher. Its order is kept.
            loss = max(loss, (answer.outputs[0].score - output.score) * answer.weight)
            for partial in best:
                partials.append(_Partial(partial.loss + loss, {**partial.ranks, index: rank}))
        best = heapq.nsmallest(count, partials, key=lambda partial: partial.loss)
    combinations = []
    for partial in best:
        combinations.append([answer.outputs[partial.ranks.get(index, 0)] for index, answer in enumerate(answers)])
    return combinations
