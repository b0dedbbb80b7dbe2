"""Section 3.2: attention."""

from collections.abc import Callable
from math import inf, sqrt

from torch import Tensor, nn

KeysValues = tuple[Tensor, Tensor]  # each [rows, heads, keys, d_k]
Cache = Callable[[Tensor, Tensor], KeysValues]  # stores the newest keys and values, and returns all so far


def attention_weights(query: Tensor, key: Tensor, mask: Tensor) -> Tensor:
    """softmax(Q Kᵀ / √d_k), with no weight on the keys that the mask hides."""
    d_k = query.size(-1)
    scores = query @ key.mT / sqrt(d_k)  # [rows, heads, queries, keys]
    scores = scores.masked_fill(~mask[:, None], -inf)  # every head has the same mask
    return scores.softmax(dim=-1)


class ScaledDotProductAttention(nn.Module):
    """3.2.1: Attention(Q, K, V) = softmax(Q Kᵀ / √d_k) V."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        return attention_weights(query, key, mask) @ value  # [rows, heads, queries, d_k]


class MultiHeadAttention(nn.Module):
    """3.2.2: Concat(head_1, ..., head_h) Wᴼ, where head_i = Attention(Q W_iQ, K W_iK, V W_iV).

    Its two uses (3.2.3) differ in where Q, K and V come from, so each has its own projections. The projections of one
    input, for all heads, stand side by side in one matrix.
    """

    output: nn.Linear  # Wᴼ

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention = ScaledDotProductAttention()

    def split_heads(self, x: Tensor) -> Tensor:
        """[rows, length, d_model] -> [rows, heads, length, d_k]."""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        heads = self.attention(query, key, value, mask)  # [rows, heads, queries, d_k]
        concatenated = heads.transpose(1, 2).flatten(2)  # [rows, queries, d_model]
        return self.output(concatenated)


class SelfAttention(MultiHeadAttention):
    """Queries, keys and values all come from the layer below."""

    def __init__(self, d_model: int, heads: int) -> None:
        super().__init__(heads)
        self.query_key_value = nn.Linear(d_model, 3 * d_model)
        self.output = nn.Linear(d_model, d_model)

    def forward(self, x: Tensor, mask: Tensor, cache: Cache | None = None) -> Tensor:
        query, key, value = map(self.split_heads, self.query_key_value(x).chunk(3, dim=-1))
        if cache is not None:
            key, value = cache(key, value)
        return self.attend(query, key, value, mask)


class EncoderDecoderAttention(MultiHeadAttention):
    """Queries come from the decoder's layer below, and keys and values from the encoder's output."""

    def __init__(self, d_model: int, heads: int) -> None:
        super().__init__(heads)
        self.query = nn.Linear(d_model, d_model)
        self.key_value = nn.Linear(d_model, 2 * d_model)
        self.output = nn.Linear(d_model, d_model)

    def keys_and_values(self, encoded: Tensor) -> KeysValues:
        """Project the encoder's output. This is separate from `forward`, as one result serves a whole translation."""
        key, value = map(self.split_heads, self.key_value(encoded).chunk(2, dim=-1))
        return key, value

    def forward(self, x: Tensor, memory: KeysValues, mask: Tensor) -> Tensor:
        key, value = memory
        query = self.split_heads(self.query(x))
        return self.attend(query, key, value, mask)
