"""Who may attend to whom. Each mask is [rows, queries, keys], and True where attention is allowed.

A row may hold several sentence pairs. Each token carries its pair's number, and padding carries 0.
"""

import torch
from torch import Tensor


def padding_mask(query_pairs: Tensor, key_pairs: Tensor) -> Tensor:
    """A token sees its own pair only. Padding sees everything, as a softmax over nothing is not a number."""
    queries = query_pairs[:, :, None]
    return (queries == key_pairs[:, None, :]) | (queries == 0)


def sequence_mask(length: int, device: torch.device) -> Tensor:
    """A token sees nothing that comes after it."""
    return torch.ones(1, length, length, dtype=torch.bool, device=device).tril()


def window_mask(query_positions: Tensor, key_positions: Tensor, window: int) -> Tensor:
    """A token sees `window` neighbours on each side."""
    return (query_positions[:, :, None] - key_positions[:, None, :]).abs() <= window


def as_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """The mask as a term to add to every head's scores: [rows, 1, queries, keys]."""
    if torch.is_autocast_enabled(mask.device.type):
        dtype = torch.get_autocast_dtype(mask.device.type)
    return torch.full(mask.shape, -torch.inf, dtype=dtype, device=mask.device).masked_fill_(mask, 0)[:, None]
