"""Dropout that is cheap on a CPU, where torch's own costs more than the layer that it follows."""

import numpy as np
import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if x.device.type != "cpu":
            return nn.functional.dropout(x, self.rate)
        # One 64-bit draw decides four elements. The seed comes from torch, so torch.manual_seed still rules.
        generator = np.random.SFC64(int(torch.randint(2**62, ())))
        draws = generator.random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
        kept = torch.from_numpy((draws >= int(self.rate * 2**16)).view(np.uint8)).view(x.shape)
        return x * kept.to(x.dtype).mul_(1 / (1 - self.rate))
