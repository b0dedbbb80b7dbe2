"""Multi-head scaled dot-product attention (section 3.2 of the paper)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

KeysValues = tuple[Tensor, Tensor]  # each [rows, heads, keys, width / heads]
Cache = Callable[[Tensor, Tensor], KeysValues]  # stores the newest keys and values, and returns all so far


def attention_weights(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    """softmax(Q Kᵀ / √d + bias): [rows, heads, queries, keys]."""
    return torch.add(bias, queries @ keys.mT, alpha=queries.size(-1) ** -0.5).softmax(dim=-1)


class ScaledDotProduct(nn.Module):
    """A module of its own, so that a hook can look at the queries and keys."""

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        if queries.device.type == "cpu":  # on rows as short as sentences, this beats the fused kernel
            mixed = attention_weights(queries, keys, bias) @ values
        else:
            mixed = nn.functional.scaled_dot_product_attention(queries, keys, values, bias)
        return mixed.transpose(1, 2).flatten(2)  # the heads side by side: [rows, queries, width]


def split_heads(x: Tensor, parts: int, heads: int) -> list[Tensor]:
    """[rows, length, parts * width] -> `parts` tensors of [rows, heads, length, width / heads]."""
    return [part.transpose(1, 2) for part in x.unflatten(-1, (parts, heads, -1)).unbind(2)]


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attend = ScaledDotProduct()
        self.output = nn.Linear(width, width)

    def forward(self, x: Tensor, bias: Tensor, cache: Cache | None = None) -> Tensor:
        queries, keys, values = split_heads(self.query_key_value(x), 3, self.heads)
        if cache is not None:
            keys, values = cache(keys, values)
        return self.output(self.attend(queries, keys, values, bias))


class CrossAttention(nn.Module):
    """Encoder-decoder attention: queries from the target, keys and values from the source."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.attend = ScaledDotProduct()
        self.output = nn.Linear(width, width)

    def read(self, encoded: Tensor) -> KeysValues:
        keys, values = split_heads(self.key_value(encoded), 2, self.heads)
        return keys, values

    def forward(self, x: Tensor, memory: KeysValues, bias: Tensor) -> Tensor:
        queries = self.query(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        return self.output(self.attend(queries, *memory, bias))
