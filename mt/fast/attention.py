"""Attention kernels. They take an additive mask, which is made once for a whole stack and not in every layer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from mt.fast.graphs import CUDA_LOCK

# cuDNN's kernel is left out, as it takes a long time to plan each new shape.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class CpuAttention(nn.Module):
    """Attention that scales and masks in one pass. On rows as short as sentences, it beats torch's fused kernel."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        scores = torch.add(mask, query @ key.mT, alpha=query.size(-1) ** -0.5)
        return scores.softmax(dim=-1) @ value


class FusedAttention(nn.Module):
    """Attention by torch's fused kernels, which are the fastest on a GPU."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        return nn.functional.scaled_dot_product_attention(query, key, value, mask)


def additive_mask(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """Turn a boolean mask into a term to add to the scores: [rows, 1, queries, keys], 0 where allowed and else -inf."""
    if torch.is_autocast_enabled(mask.device.type):
        dtype = torch.get_autocast_dtype(mask.device.type)
    additive = torch.full(mask.shape, -torch.inf, dtype=dtype, device=mask.device)
    return additive.masked_fill_(mask, 0)[:, None]


def make_masks_additive(_stack: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Convert the masks among a stack's inputs.

    This is a hook for the encoder and the decoder. Their first input is `x`, and their only boolean inputs are masks.
    """
    dtype = inputs[0].dtype
    converted = []
    for value in inputs:
        is_mask = isinstance(value, Tensor) and value.dtype == torch.bool
        converted.append(additive_mask(value, dtype) if is_mask else value)
    return tuple(converted)


@contextmanager
def attention_kernels(device: torch.device) -> Iterator[None]:
    """Choose the kernels that `FusedAttention` may use on a GPU."""
    if device.type != "cuda":
        yield
        return
    with CUDA_LOCK, sdpa_kernel(KERNELS):
        yield
