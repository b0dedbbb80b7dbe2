"""Compiling a model with `torch.compile`."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from mt.model.layers import Residual
from mt.model.transformer import Transformer


def compile_layers(model: Transformer, dtype: torch.dtype) -> Transformer:
    """Compile each layer of the model in place. Give it a twin, and the `dtype` of its matrix products.

    The layers of a stack share one compiled function, so a deeper model takes no longer to compile.
    """
    if dtype == torch.bfloat16 and model.config.norm == "post":  # pre-norm's long residual sum needs full precision
        _cast_residual_stream(model, dtype)
    for layer in (*model.encoder.layers, *model.decoder.layers):
        layer.compile(dynamic=False)
    return model


class CastLayerNorm(nn.Module):
    """A LayerNorm that computes in fp32, as autocast would, but returns `dtype`. Once compiled, the cast is free."""

    def __init__(self, norm: nn.LayerNorm, dtype: torch.dtype) -> None:
        super().__init__()
        self.norm = norm
        self.dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x.float()).to(self.dtype)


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
