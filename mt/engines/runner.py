"""Running one network for the torch engine. The engine knows a network's architecture only through its runner."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Generic, TypeVar

import torch
from torch import Tensor

from mt.decoding.cached_decoder import CachedDecoder
from mt.decoding.pretrained_decoder import PretrainedDecoder
from mt.decoding.step_decoder import StepDecoder
from mt.fast.accelerate import accelerate, with_fast_products
from mt.fast.cpu_decoder import CpuDecoder
from mt.model.tokens import Tokens
from mt.model.transformer import Transformer
from mt.pretrained.network import PretrainedNetwork
from mt.storage.weights import Network

MASK_BYTES = 8  # For each slot and hypothesis, the ancestors, their reordered copy and the additive mask take this.

OwnNetwork = TypeVar("OwnNetwork", bound=Network)


class Runner(ABC, Generic[OwnNetwork]):
    """Runs a network on the device that its weights are on, and in their precision."""

    can_be_recorded: bool
    """Whether a step of its decoder can be a CUDA graph."""

    def __init__(self, network: OwnNetwork) -> None:
        self._network = network
        self.device = network.device

    def logits(self, source: Tokens, target: Tokens, wanted: Tensor) -> Tensor:
        """Return the logits, [tokens, vocabulary], for the token after each place of `target` that is `wanted`."""
        return self._network.logits(self._network(source, target)[wanted])

    @abstractmethod
    def step_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder:
        """Return a decoder for one batch. With `static`, its step can be recorded as a CUDA graph."""

    def bytes_per_token(self, beam: int) -> int:
        """Return the memory that a search needs for each token of each hypothesis."""
        config = self._network.config
        keys_and_values = 2 * config.decoder_layers * config.heads * config.d_k * self._network.dtype.itemsize
        return keys_and_values + MASK_BYTES * beam


class TransformerRunner(Runner[Transformer]):
    can_be_recorded = True

    def step_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder:
        cpu_decoder = self._cpu_decoder if self.device.type == "cpu" and not static else None
        return CachedDecoder(self._network, source_shape, beam, steps, static=static, cpu_decoder=cpu_decoder)

    @cached_property
    def _cpu_decoder(self) -> CpuDecoder:
        """It is made only when a search needs it, because it takes memory."""
        return CpuDecoder(self._network)


class PretrainedRunner(Runner[PretrainedNetwork]):
    can_be_recorded = False

    def step_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder:
        return PretrainedDecoder(self._network, source_shape, beam, steps)


def runner_of(network: Network) -> TransformerRunner | PretrainedRunner:
    if isinstance(network, Transformer):
        return TransformerRunner(accelerate(network))
    return PretrainedRunner(with_fast_products(network))
