"""Products with weights that stay as they are, on a CPU."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

Product = Callable[[Tensor], Tensor]  # [rows, inputs] -> [rows, outputs]

FEWEST_PACKED_WEIGHTS = 2**18  # a smaller matrix does not repay what a call of oneDNN costs
USUAL_ROWS = 160  # the layout is chosen for this many, and serves any number


def fixed_linear(weight: Tensor, bias: Tensor) -> Product:
    """x Wᵀ + b. A large W is copied into oneDNN's layout once, which `linear` would do in every call."""
    weight = weight.detach()
    bias = bias.detach()
    if weight.numel() < FEWEST_PACKED_WEIGHTS or not _can_pack(weight):
        return partial(torch.addmm, bias, mat2=weight.T)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


def _can_pack(weight: Tensor) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and torch.backends.mkldnn.is_available() and weight.dtype == torch.float32
