"""How one step of a search chooses its next tokens. Scores are [sentences, beam], and -inf marks an empty place."""

from typing import NamedTuple

import torch
from torch import Tensor

from mt.decoding.engine import Sampling

BLOCK = 64


class Choice(NamedTuple):
    scores: Tensor  # log-probability of each hypothesis that goes on
    parents: Tensor  # the hypothesis that it continues
    tokens: Tensor  # the token that it adds
    ends: Tensor  # for each old hypothesis, whether it also ends here


def top_k(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`values.topk(k)`, but faster on long rows: the best k lie in the k blocks that have the best maxima."""
    size = values.size(-1)
    if size < 4 * k * BLOCK or size % BLOCK:
        return values.topk(min(k, size))
    blocks = values.unflatten(-1, (-1, BLOCK))
    chosen = blocks.amax(dim=-1).topk(k, sorted=False).indices
    best, places = blocks.gather(-2, chosen[..., None].expand(*chosen.shape, BLOCK)).flatten(-2).topk(k)
    return best, chosen.gather(-1, places // BLOCK) * BLOCK + places % BLOCK


def choose_best(scores: Tensor, log_probs: Tensor, eos: int) -> Choice:
    """Beam search. A hypothesis ends where ending is among the sentence's `beam` best moves."""
    beam = scores.size(1)
    ending = scores + log_probs[:, :, eos]
    log_probs[:, :, eos].fill_(-torch.inf)
    gains, tokens = top_k(log_probs, beam)
    best, places = (scores[:, :, None] + gains).flatten(1).topk(beam)
    bar = torch.cat([best, ending], dim=1).topk(beam).values[:, -1:]
    return Choice(best, places // gains.size(2), tokens.flatten(1).gather(1, places), ending >= bar)


def choose_at_random(scores: Tensor, log_probs: Tensor, eos: int, sampling: Sampling, draws: Tensor) -> Choice:
    """Each hypothesis is a sample of its own. `draws` holds a number in [0, 1) for each."""
    ranked, order = log_probs.topk(min(sampling.top_k or log_probs.size(-1), log_probs.size(-1)))
    weights = ((ranked - ranked[:, :, :1]) / sampling.temperature).softmax(dim=-1)
    if sampling.top_p is not None:
        weights[:, :, 1:] *= weights.cumsum(dim=-1)[:, :, :-1] < sampling.top_p
    running = weights.cumsum(dim=-1)
    place = (running < draws[:, :, None] * running[:, :, -1:]).sum(dim=-1, keepdim=True)
    tokens = order.gather(2, place)[:, :, 0]
    ends = tokens == eos
    parents = torch.arange(scores.size(1), device=scores.device).expand_as(tokens)
    return Choice((scores + ranked.gather(2, place)[:, :, 0]).masked_fill(ends, -torch.inf), parents, tokens, ends)
