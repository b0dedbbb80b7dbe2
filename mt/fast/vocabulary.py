"""The two operations of a decoding step that span the whole vocabulary: the softmax, and finding its best tokens."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from mt.fast.sizes import round_up
from mt.model.embeddings import Embeddings

BLOCK = 64  # tokens that `top_k` compares as one group, by their maximum
FEWEST_BLOCKS_PER_RESULT = 4  # with fewer blocks, torch's top-k is as fast


class LogSoftmaxBuffer:
    """A log-softmax that reuses its memory, as allocating so much takes longer than filling it."""

    def __init__(self, embeddings: Embeddings, rows: int) -> None:
        self._weight = embeddings.output
        self._bias = embeddings.output_bias
        vocab_size = len(self._weight)
        self._buffer = self._weight.new_empty(rows, round_up(vocab_size, BLOCK))
        self._buffer[:, vocab_size:] = -torch.inf

    def __call__(self, states: Tensor) -> Tensor:
        """Return log-probabilities, [rows, vocabulary padded to whole blocks]. The next call overwrites them."""
        padded = self._buffer[: len(states)]
        logits = torch.matmul(states, self._weight.T, out=padded[:, : len(self._weight)])
        if self._bias is not None:
            logits += self._bias
        padded = padded.float()
        return torch.log_softmax(padded, dim=-1, out=padded)


def in_whole_blocks(logits: Tensor) -> Tensor:
    """Pad the vocabulary with tokens whose logit is -inf."""
    padding = round_up(logits.size(1), BLOCK) - logits.size(1)
    return pad(logits, (0, padding), value=-torch.inf) if padding else logits


def top_k(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Return `values.topk(k)` for a matrix, but faster on long rows."""
    rows = torch.arange(len(values), device=values.device)[:, None]
    return top_k_of_sums(values.new_zeros(rows.shape), values, rows, min(k, values.size(1)))


def top_k_of_sums(offsets: Tensor, values: Tensor, rows: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Return `(offsets[:, :, None] + values[rows]).flatten(1).topk(k)`, but faster on long rows.

    The best k values lie in the k blocks that have the largest maxima, so only those blocks are searched.
    """
    size = values.size(1)
    if rows.size(1) * size < FEWEST_BLOCKS_PER_RESULT * k * BLOCK or size % BLOCK:
        return (offsets[:, :, None] + values[rows]).flatten(1).topk(k)
    blocks = values.unflatten(1, (-1, BLOCK))  # [rows of `values`, blocks in a row, BLOCK]
    maxima = offsets[:, :, None] + blocks.amax(dim=2)[rows]
    best_blocks = maxima.flatten(1).topk(k, sorted=False).indices
    owners = best_blocks // blocks.size(1)
    candidates = blocks[rows.gather(1, owners), best_blocks % blocks.size(1)]  # [sums, k, BLOCK]
    candidates += offsets.gather(1, owners)[:, :, None]
    best, indices = candidates.flatten(1).topk(k)
    block_starts = best_blocks.gather(1, indices // BLOCK) * BLOCK
    return best, block_starts + indices % BLOCK
