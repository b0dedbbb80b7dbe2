"""Position encodings (section 3.5 of the paper)."""

import torch
from torch import Tensor, nn


def sinusoids(length: int, width: int) -> Tensor:
    """The paper's waves, in MarianMT's order of columns: every sine, then every cosine."""
    wavelengths = 10_000 ** (torch.arange(0, width, 2, dtype=torch.float64) / width)
    angles = torch.arange(length, dtype=torch.float64)[:, None] / wavelengths
    return torch.cat([angles.sin(), angles.cos()], dim=1).float()


class Positions(nn.Module):
    table: Tensor  # [max_length, width]

    def __init__(self, max_length: int, width: int, *, learned: bool) -> None:
        super().__init__()
        if learned:
            self.table = nn.Parameter(torch.randn(max_length, width) * 0.5)  # about as large as the sinusoids
        else:
            self.register_buffer("table", sinusoids(max_length, width), persistent=False)

    def forward(self, positions: Tensor) -> Tensor:
        return nn.functional.embedding(positions, self.table)
