"""Matrix products of 8-bit integers, through oneDNN.

Each row of x has a scale of its own, and sums of integers are exact. So no row's result depends on another row.
"""

import torch
from torch import Tensor

from mt.fast.onednn import Linear, Products, packed_linear

FEWEST_WEIGHTS = 2**17  # With a smaller matrix, rounding x costs more time than the product saves.
LARGEST_INPUT = 127
INPUT_ZERO = 128  # oneDNN reads x as unsigned bytes.
# Without VNNI, an x86 processor adds pairs of 8-bit products in 16 bits, which can overflow once a weight passes
# 32767 / (2 * 255).
LARGEST_WEIGHT = 64
# At this size, a float has no room for a fraction. So adding this rounds a number, and leaves it in the lowest byte.
ROUNDING = 1.5 * 2**23 + INPUT_ZERO
TINY = torch.finfo(torch.float32).tiny


def int8_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    if weight.numel() < FEWEST_WEIGHTS:
        return packed_linear(weight, bias)
    weight = weight.detach()
    weight_steps = weight.abs().amax(dim=1).clamp(min=TINY) / LARGEST_WEIGHT
    rounded_weight = (weight / weight_steps[:, None]).round_().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(rounded_weight, None)
    weight_zeros = torch.zeros(len(weight), dtype=torch.long)
    operands = (1 / LARGEST_INPUT, INPUT_ZERO, packed, weight_steps, weight_zeros)
    plain_floats = (None, 1.0, 0, torch.float32, "none", (), "")  # The result has no bias, scale or activation.
    rounding = torch.full([weight.size(1)], ROUNDING)  # torch vectorises only if just one operand is a scalar.
    product = torch.ops.onednn.qlinear_pointwise.default

    def apply(x: Tensor) -> Tensor:
        scratch = x.abs()
        largest = scratch.amax(dim=-1, keepdim=True)  # If it is 0, so is the row's product, whatever x is rounded to.
        torch.addcdiv(rounding, x, largest, value=LARGEST_INPUT, out=scratch)
        y = product(scratch.view(torch.int32).to(torch.uint8), *operands, *plain_floats)
        return y.mul_(largest) if bias is None else torch.addcmul(bias, y, largest, out=y)

    return apply


def int8_logits(weight: Tensor, bias: Tensor | None) -> Linear:
    """Round the output layer with more care, because its errors go straight into the probabilities.

    What all pieces share is taken out, which no softmax notices, and each column is brought to one size. For t5-small,
    this makes the error about 25 times smaller.
    """
    centred = weight.detach() - weight.detach().mean(dim=0)
    column_sizes = centred.abs().mean(dim=0).clamp(min=TINY)
    linear = int8_linear(centred.div_(column_sizes), bias)
    return lambda x: linear(x * column_sizes)


INT8 = Products(int8_linear, int8_logits)
