"""The two operations of a decoding step that span the whole vocabulary: the softmax, and finding its best tokens."""

import torch
from torch import Tensor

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


def top_k(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Return `values.topk(k)`, but faster on long rows."""
    rows = values[..., None, :]
    return top_k_of_sums(values.new_zeros(rows.shape[:-1]), rows, min(k, values.size(-1)))


def top_k_of_sums(offsets: Tensor, values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Return `(offsets[..., None] + values).flatten(-2).topk(k)`, but faster on long rows.

    The best k values lie in the k blocks that have the largest maxima, so only those blocks are searched.
    """
    rows, size = values.shape[-2:]
    if rows * size < FEWEST_BLOCKS_PER_RESULT * k * BLOCK or size % BLOCK:
        return (offsets[..., None] + values).flatten(-2).topk(k)
    blocks = values.unflatten(-1, (-1, BLOCK))  # [..., rows, blocks in a row, BLOCK]
    maxima = offsets[..., None] + blocks.amax(dim=-1)
    best_blocks = maxima.flatten(-2).topk(k, sorted=False).indices  # [..., k]
    candidates = blocks.flatten(-3, -2).gather(-2, best_blocks[..., None].expand(*best_blocks.shape, BLOCK))
    candidates += offsets.gather(-1, best_blocks // (size // BLOCK))[..., None]  # [..., k, BLOCK]
    best, indices = candidates.flatten(-2).topk(k)
    block_starts = best_blocks.gather(-1, indices // BLOCK) * BLOCK
    return best, block_starts + indices % BLOCK
