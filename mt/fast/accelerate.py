"""Putting the fast parts into a model from outside."""

import copy
from itertools import chain

import torch
from torch import nn

from mt.fast.attention import CpuAttention, FusedAttention, make_masks_additive
from mt.fast.dropout import CpuDropout
from mt.model.attention import ScaledDotProductAttention
from mt.model.transformer import Transformer


def twin(model: Transformer) -> Transformer:
    """New modules around the same weights, so that they can be changed or hooked without touching `model`."""
    shared = {id(tensor): tensor for tensor in chain(model.parameters(), model.buffers())}
    return copy.deepcopy(model, memo=shared)


def accelerate(model: Transformer, generator: torch.Generator | None = None) -> Transformer:
    """A twin with the fastest parts for the device that the model is on. On a CPU, `generator` decides dropout."""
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
