"""Who may attend to whom (section 3.2.3). Each mask is [rows, queries, keys], and True where attention is allowed."""

import torch
from torch import Tensor

from mt.model.tokens import PADDING


def padding_mask(query_pairs: Tensor, key_pairs: Tensor) -> Tensor:
    """A token sees its own sentence pair only. Padding sees everything, as a softmax over nothing is not a number."""
    queries = query_pairs[:, :, None]
    keys = key_pairs[:, None, :]
    return (queries == keys) | (queries == PADDING)


def sequence_mask(length: int, device: torch.device) -> Tensor:
    """A token sees nothing that comes after it."""
    return torch.ones(1, length, length, dtype=torch.bool, device=device).tril()


def window_mask(query_positions: Tensor, key_positions: Tensor, window: int) -> Tensor:
    """A token sees `window` neighbours on each side."""
    distances = query_positions[:, :, None] - key_positions[:, None, :]
    return distances.abs() <= window
