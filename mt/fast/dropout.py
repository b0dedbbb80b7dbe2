"""Dropout that is cheap on a CPU, where torch's own costs more than the layer that it follows."""

import numpy as np
import torch
from torch import Tensor, nn

DRAW_RANGE = 2**16  # 16 random bits decide an element
DRAWS_IN_A_WORD = 4  # so one 64-bit word decides four


class CpuDropout(nn.Module):
    def __init__(self, rate: float, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.rate = rate
        self.generator = generator

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        seed = int(torch.randint(2**62, (), generator=self.generator))
        words = np.random.SFC64(seed).random_raw(x.numel() // DRAWS_IN_A_WORD + 1)
        draws = words.view(np.uint16)[: x.numel()]
        is_kept = draws >= int(self.rate * DRAW_RANGE)
        kept = torch.from_numpy(is_kept.view(np.uint8)).view(x.shape)  # torch widens bytes faster than booleans
        return x * kept.to(x.dtype).mul_(1 / (1 - self.rate))
