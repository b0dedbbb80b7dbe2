"""Attention for a CPU, in which each query has a list of the keys that it sees.

The tokens of all sentences are the rows of one matrix, and so are their keys and their values. A query finds its keys
by their row numbers. So nothing is copied when a beam is reordered, and a hypothesis that has ended costs nothing.
The scores are a sampled matrix product, and the weighted sum of the values is an embedding bag.
"""

import copy
import warnings
from typing import NamedTuple, Self

import torch
from torch import Tensor

from mt.fast.sizes import round_up

# A softmax over whole vectors of the processor is many times faster, and hidden keys do not change how it rounds.
VECTOR = 16

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta state")


class Table(NamedTuple):
    """The keys and values of one layer. Each head of each token has a number of its own."""

    keys: Tensor  # [d_k, tokens * heads]
    values: Tensor  # [tokens * heads, d_k]

    @classmethod
    def of(cls, keys: Tensor, values: Tensor, d_k: int) -> Self:
        """Each tensor has a row for each token. If it is contiguous, the table sees later changes to it."""
        return cls(keys.reshape(-1, d_k).T, values.reshape(-1, d_k))


class IndexedAttention:
    """What each query attends to. The layers of a stack share one, and its memory, as each call of torch takes time."""

    def __init__(self, key_rows: Tensor, table_rows: int, heads: int, bias: Tensor | float = 0.0) -> None:
        """`key_rows` is [queries, keys] in int32, and rises in each row. The scores are [queries, heads, keys]."""
        queries, self.keys = key_rows.shape
        self._bias = bias
        self._heads = queries * heads
        head_numbers = torch.arange(heads, dtype=torch.int)[:, None]
        self._indices = torch.add(head_numbers, key_rows[:, None], alpha=heads).view(-1)
        self._starts = torch.arange(0, len(self._indices) + 1, self.keys, dtype=torch.int)
        self._flat = torch.zeros(len(self._indices))  # first the scores, and then their weights
        self._scores = self._flat.view(queries, heads, self.keys)
        size = (self._heads, table_rows * heads)
        self._sparse = torch.sparse_csr_tensor(self._starts, self._indices, self._flat, size, check_invariants=False)
        self._padded = torch.full((queries, heads, round_up(self.keys, VECTOR)), -torch.inf)
        self._unpadded = self._padded[:, :, : self.keys]

    def with_bias(self, bias: Tensor) -> Self:
        """Return an attention that also adds `bias` to the scores."""
        biased = copy.copy(self)
        biased._bias = bias + self._bias
        return biased

    def __call__(self, query: Tensor, table: Table, scale: float) -> Tensor:
        """Return softmax(scale Q Kᵀ + bias) V in the shape of `query`, which has each query's heads side by side."""
        heads = query.reshape(self._heads, -1)
        torch.sparse.sampled_addmm(self._sparse, heads, table.keys, beta=0, alpha=scale, out=self._sparse)
        torch.add(self._scores, self._bias, out=self._unpadded)
        self._scores.copy_(self._padded.softmax(dim=2)[:, :, : self.keys])
        attended, *_ = torch.embedding_bag(
            table.values, self._indices, self._starts, per_sample_weights=self._flat, include_last_offset=True
        )
        return attended.view(query.shape)
