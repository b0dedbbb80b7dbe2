"""Keeping a run's numbers in range, and noticing when they are not."""

import math

import torch
from torch import Tensor

FP16_FIRST_SCALE = 2.0**14
FP16_GROWTH = 2 ** (1 / 1000)  # doubles the scale in 1,000 steps
WILD_LOSS = 3  # times the loss of a uniform guess


class LossScale:
    """Small gradients vanish in fp16, so its loss is scaled up. The scale halves on an overflow, and else creeps up."""

    def __init__(self, precision: str, device: torch.device) -> None:
        self._is_needed = precision == "fp16"
        self.value = torch.full((), FP16_FIRST_SCALE if self._is_needed else 1.0, device=device)

    def step(self, is_finite: Tensor) -> None:
        if self._is_needed:
            self.value *= torch.where(is_finite, FP16_GROWTH, 0.5)


class LossMonitor:
    """Keeps the losses on the device until the loop asks for them."""

    def __init__(self, vocab_size: int, device: torch.device) -> None:
        self._wild_loss = WILD_LOSS * math.log(vocab_size)
        self._total = torch.zeros((), device=device)
        self._count = torch.zeros((), device=device)
        self.bad_steps = torch.zeros((), device=device)  # in a row, up to the last

    def step(self, loss: Tensor, is_finite: Tensor) -> None:
        is_good = is_finite & (loss < self._wild_loss)
        self.bad_steps += 1
        self.bad_steps *= ~is_good
        self._total += loss.nan_to_num(0, 0, 0) * is_finite
        self._count += is_finite

    def take_mean_loss(self) -> float | None:
        """Of the finite steps since this was last called, if there were any."""
        total = self._total.item()
        count = self._count.item()
        self._total.zero_()
        self._count.zero_()
        return total / count if count else None
