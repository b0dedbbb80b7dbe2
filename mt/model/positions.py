"""Section 3.5: positional encoding."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from mt.model.config import TransformerConfig

LEARNED_STD = 0.5  # about as large as the sinusoids


def sinusoids(length: int, d_model: int) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and PE(pos, 2i + 1) is the cosine.

    The columns are in MarianMT's order: every sine, and then every cosine.
    """
    positions = np.arange(length)[:, None]
    two_i = np.arange(0, d_model, 2)
    angles = positions / 10_000 ** (two_i / d_model)  # [length, d_model / 2]
    table = np.concatenate([np.sin(angles), np.cos(angles)], axis=1)
    return torch.from_numpy(table).float()


class PositionalEncoding(nn.Module):
    """Sinusoids, or the learned positions of the paper's table 3, row E."""

    table: Tensor  # [max_length, d_model]

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        if config.positions == "learned":
            self.table = nn.Parameter(torch.empty(config.max_length, config.d_model))
            nn.init.normal_(self.table, std=LEARNED_STD)
        else:
            self.register_buffer("table", sinusoids(config.max_length, config.d_model), persistent=False)

    def forward(self, positions: Tensor) -> Tensor:
        """[rows, length] -> [rows, length, d_model]."""
        return embedding(positions, self.table)
