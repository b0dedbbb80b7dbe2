"""Making a model faster from outside, so that `mt.model` stays as the paper has it.

The changes are made to a twin: a copy of the modules that shares the weights of the original.
"""

import copy
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from mt.fast.attention import CpuAttention, FusedAttention, make_masks_additive
from mt.model.attention import ScaledDotProductAttention
from mt.model.transformer import Transformer

DRAW_RANGE = 2**16  # 16 random bits decide an element
DRAWS_IN_A_WORD = 4  # so one 64-bit word decides four


def accelerate(model: Transformer, generator: torch.Generator | None = None) -> Transformer:
    """Return a twin with the fastest parts for the model's device. On a CPU, dropout draws from `generator`."""
    fast = twin(model)
    on_cpu = model.device.type == "cpu"
    for name, module in model.named_modules():
        if isinstance(module, ScaledDotProductAttention):
            fast.set_submodule(name, CpuAttention() if on_cpu else FusedAttention())
        elif isinstance(module, nn.Dropout) and on_cpu:
            fast.set_submodule(name, CpuDropout(module.p, generator))
    fast.encoder.register_forward_pre_hook(make_masks_additive)
    fast.decoder.register_forward_pre_hook(make_masks_additive)
    return fast.train(model.training)


def twin(model: Transformer) -> Transformer:
    """Return new modules around the same weights. They can be changed or hooked without changing `model`."""
    shared = {id(tensor): tensor for tensor in chain(model.parameters(), model.buffers())}
    return copy.deepcopy(model, memo=shared)


class CpuDropout(nn.Module):
    """Dropout that is cheap on a CPU, where torch's dropout costs more than the layer before it."""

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
        kept = torch.from_numpy(is_kept.view(np.uint8)).view(x.shape)  # torch converts bytes faster than booleans
        return x * kept.to(x.dtype).mul_(1 / (1 - self.rate))
