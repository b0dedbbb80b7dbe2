"""Making a model faster from outside, so that `mt.model` stays as the paper has it.

The changes are made to a `twin`, which shares the weights of the original. `accelerate` swaps in the fastest parts for
a device, and `compile_layers` then compiles the result. The modules that they swap in come last.
"""

import copy
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from mt.fast.attention import CpuAttention, FusedAttention, make_masks_additive
from mt.model.attention import ScaledDotProductAttention
from mt.model.layers import Residual
from mt.model.transformer import Transformer

Module = TypeVar("Module", bound=nn.Module)

DRAW_RANGE = 2**16  # 16 random bits decide an element
DRAWS_IN_A_WORD = 4  # so one 64-bit word decides four


def twin(model: Module) -> Module:
    """Return new modules around the same weights. They can be changed or hooked without changing `model`."""
    shared = {id(tensor): tensor for tensor in chain(model.parameters(), model.buffers())}
    return copy.deepcopy(model, memo=shared)


def accelerate(model: Transformer, generator: torch.Generator | None = None) -> Transformer:
    """Return a twin with the fastest parts for the model's device. On a CPU, dropout draws from `generator`."""
    fast = twin(model)
    on_cpu = model.device.type == "cpu"
    for name, module in model.named_modules():
        if isinstance(module, ScaledDotProductAttention):
            fast.set_submodule(name, CpuAttention() if on_cpu else FusedAttention())
    if on_cpu:
        use_cpu_dropout(fast, generator)
    fast.encoder.register_forward_pre_hook(make_masks_additive)
    fast.decoder.register_forward_pre_hook(make_masks_additive)
    return fast.train(model.training)


def use_cpu_dropout(model: nn.Module, generator: torch.Generator | None = None) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Dropout):
            model.set_submodule(name, CpuDropout(module.p, generator))


def compile_layers(model: Transformer, dtype: torch.dtype) -> Transformer:
    """Compile each layer of the model in place. Give it a twin, and the `dtype` of its matrix products.

    The layers of a stack share one compiled function, so a deeper model takes no longer to compile.
    """
    if dtype == torch.bfloat16 and model.config.norm == "post":  # pre-norm's long residual sum needs full precision
        _cast_residual_stream(model, dtype)
    for layer in (*model.encoder.layers, *model.decoder.layers):
        layer.compile(dynamic=False)
    return model


def _cast_residual_stream(model: Transformer, dtype: torch.dtype) -> None:
    """Keep the residual stream in `dtype`. Reading and writing it is a layer's main cost after the matrix products."""
    for residual in [module for module in model.modules() if isinstance(module, Residual)]:
        residual.set_submodule("norm", CastLayerNorm(residual.norm, dtype))
    for stack in (model.encoder, model.decoder):
        stack.register_forward_pre_hook(partial(_cast_input, dtype))


def _cast_input(dtype: torch.dtype, _stack: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Cast a stack's input, so that the first layer can share the compiled function of the other layers."""
    x, *others = inputs
    return x.to(dtype), *others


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


class CastLayerNorm(nn.Module):
    """A LayerNorm that computes in fp32, as autocast would, but returns `dtype`. Once compiled, the cast is free."""

    def __init__(self, norm: nn.LayerNorm, dtype: torch.dtype) -> None:
        super().__init__()
        self.norm = norm
        self.dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x.float()).to(self.dtype)
