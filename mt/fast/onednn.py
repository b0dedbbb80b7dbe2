"""Matrix products in fp32 through oneDNN, for translating on a CPU. On AMD's, torch's own are up to 3 times slower."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

LinearFunction = Callable[[Tensor], Tensor]  # [rows, inputs] -> [rows, outputs]

FEWEST_WEIGHTS = 2**18  # with a smaller matrix, a call of oneDNN costs more time than it saves
USUAL_ROWS = 160  # oneDNN's layout is chosen for this many rows, but works with any number


def suits_onednn(weight: Tensor) -> bool:
    is_x86 = weight.device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    is_large = weight.numel() >= FEWEST_WEIGHTS
    return is_x86 and is_large and torch.backends.mkldnn.is_available() and weight.dtype == torch.float32


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def fixed_linear(weight: Tensor, bias: Tensor) -> LinearFunction:
    """Return the function x Wᵀ + b. A large W is copied into oneDNN's layout once, instead of in every call."""
    weight = weight.detach()
    bias = bias.detach()
    if not suits_onednn(weight):
        return partial(torch.addmm, bias, mat2=weight.T)
    return partial(onednn_linear, weight=torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS), bias=bias)
