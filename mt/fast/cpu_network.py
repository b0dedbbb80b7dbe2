"""A network as a search on a CPU runs it. Each token is one row of a matrix, whatever sentence it belongs to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from torch import Tensor

from mt.fast.indexed_attention import IndexedAttention, Table
from mt.model.attention import KeysValues


class LayerState(NamedTuple):
    """What one layer of the decoder attends to."""

    memory: Table
    cache: Table
    new_keys: Tensor  # [tokens, heads * d_k]: the rows of the cache that this step writes
    new_values: Tensor

    def extend_cache(self, key: Tensor, value: Tensor) -> Table:
        self.new_keys.copy_(key)
        self.new_values.copy_(value)
        return self.cache


class Step(NamedTuple):
    """What the decoder needs, besides the newest tokens. Key number n of each query is at position n."""

    position: Tensor  # [1]
    self_attention: IndexedAttention
    cross_attention: IndexedAttention
    layers: Sequence[LayerState]


class CpuNetwork(Protocol):
    encoder_heads: int

    def memory(self, ids: Tensor, positions: Tensor, attention: IndexedAttention) -> Iterator[KeysValues]:
        """Encode source tokens, and yield the keys and values for each layer of the decoder: [tokens, heads * d_k]."""

    def logits(self, ids: Tensor, step: Step) -> Tensor:
        """Return the logits of each token's successor: [tokens, vocabulary padded to whole blocks]."""
