"""Compiling a model layer by layer. A stack's layers share one compiled function, so depth costs no more compiling."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from mt.model.layers import Residual
from mt.model.transformer import Transformer


class CastLayerNorm(nn.Module):
    """Computes in full precision, as autocast would, but hands on `dtype`. Once compiled, the cast is free."""

    def __init__(self, norm: nn.LayerNorm, dtype: torch.dtype) -> None:
        super().__init__()
        self.norm = norm
        self.dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x.float()).to(self.dtype)


def compile_layers(model: Transformer, dtype: torch.dtype) -> Transformer:
    """Changes the model, which should be a twin. `dtype` is that of its products."""
    if dtype == torch.bfloat16 and model.config.norm == "post":  # pre-norm's long sum needs all of its digits
        _narrow_residual_stream(model, dtype)
    for layer in (*model.encoder.layers, *model.decoder.layers):
        layer.compile(dynamic=False)
    return model


def _narrow_residual_stream(model: Transformer, dtype: torch.dtype) -> None:
    """Beside the products, a layer's time goes into reading and writing that stream."""
    for residual in [module for module in model.modules() if isinstance(module, Residual)]:
        residual.set_submodule("norm", CastLayerNorm(residual.norm, dtype))
    for stack in (model.encoder, model.decoder):
        stack.register_forward_pre_hook(partial(_cast_input, dtype))


def _cast_input(dtype: torch.dtype, _stack: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """The first layer then has the same input as the others, and needs no code of its own."""
    x, *others = inputs
    return x.to(dtype), *others
