"""Matrix products through oneDNN, for translating on a CPU. On AMD's, torch's own are up to 3 times slower.

Each function here that ends in `_linear` takes fixed weights W and b, and returns the function x Wᵀ + b.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

from mt.fast.sizes import floor_power_of_two, round_up

Linear = Callable[[Tensor], Tensor]  # [..., inputs] -> [..., outputs]
MakeLinear = Callable[[Tensor, Tensor | None], Linear]

USUAL_ROWS = 160  # oneDNN's layout is chosen for this many rows, but works with any number
FEWEST_ROWS = 8
ROW_STEPS_IN_AN_OCTAVE = 8  # With fewer, more rows are computed in vain. With more, more kernels are written.


class Products(NamedTuple):
    """How a search on a CPU multiplies by the weights."""

    layers: MakeLinear
    logits: MakeLinear
    """It may shift all logits of a row alike."""


def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def usual_rows(rows: int) -> int:
    """Round a number of rows up to one of a few. For each new shape, oneDNN takes milliseconds to write a kernel."""
    return round_up(rows, max(FEWEST_ROWS, floor_power_of_two(rows) // ROW_STEPS_IN_AN_OCTAVE))


def shared_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    """This takes no memory, but each call has to bring W into oneDNN's layout."""
    return _onednn_product(weight, bias) if has_onednn() else partial(linear, weight=weight, bias=bias)


def packed_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    """This keeps a copy of W in oneDNN's layout."""
    if not has_onednn():
        return shared_linear(weight, bias)
    return _onednn_product(torch.ops.mkldnn._reorder_linear_weight(weight.detach(), USUAL_ROWS), bias)


def _onednn_product(weight: Tensor, bias: Tensor | None) -> Linear:
    product = torch.ops.mkldnn._linear_pointwise.default
    return lambda x: product(x, weight, bias, "none", [], "")


SHARED = Products(shared_linear, shared_linear)
PACKED = Products(packed_linear, packed_linear)
