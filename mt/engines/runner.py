"""Running one network for the torch engine. The engine knows a network's architecture only through its runner."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Generic, TypeVar

import torch
from torch import Tensor

from mt.decoding.cached_decoder import CachedDecoder
from mt.decoding.cpu_decoder import GROWTH, CpuDecoder
from mt.decoding.pretrained_decoder import PretrainedDecoder
from mt.decoding.step_decoder import StepDecoder
from mt.fast.accelerate import accelerate
from mt.fast.cpu_network import CpuNetwork
from mt.fast.cpu_transformer import CpuTransformer
from mt.fast.onednn import SHARED, Products
from mt.model.tokens import Tokens
from mt.model.transformer import Transformer
from mt.pretrained.cpu import CpuPretrained, with_products
from mt.pretrained.network import PretrainedNetwork
from mt.storage.weights import Network

MASK_BYTES = 8  # For each slot and hypothesis, the ancestors, their reordered copy and the additive mask take this.

OwnNetwork = TypeVar("OwnNetwork", bound=Network)


class Runner(ABC, Generic[OwnNetwork]):
    """Runs a network on the device that its weights are on, and in their precision."""

    can_be_recorded: bool
    """Whether a step of its decoder can be a CUDA graph."""

    def __init__(self, network: OwnNetwork, products: Products) -> None:
        self._network = network
        self._products = products
        self.device = network.device

    def logits(self, source: Tokens, target: Tokens, wanted: Tensor) -> Tensor:
        """Return the logits, [tokens, vocabulary], for the token after each place of `target` that is `wanted`."""
        return self._accelerated.logits(self._accelerated(source, target)[wanted])

    def step_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder:
        """Return a decoder for one batch. With `static`, its step can be recorded as a CUDA graph."""
        if self.device.type != "cpu" or static:
            return self.gpu_decoder(source_shape, beam, steps, static=static)
        return CpuDecoder(self._cpu_network, self._network.config, source_shape[0], beam, steps)

    @abstractmethod
    def gpu_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder: ...

    def prepare_search(self) -> None:
        """Do now what the first search would have to do."""
        if self.device.type == "cpu":
            _ = self._cpu_network

    def hypothesis_bytes(self, source_length: int, output_limit: int, beam: int) -> int:
        """Return the memory that a search needs for each hypothesis. On a CPU, it takes more only if it must."""
        config = self._network.config
        keys_and_values = 2 * config.decoder_layers * config.heads * config.d_k * self._network.dtype.itemsize
        if self.device.type == "cpu":
            return keys_and_values * math.ceil((GROWTH + 1 / beam) * (source_length + 1))  # with the source's own
        return (keys_and_values + MASK_BYTES * beam) * output_limit

    @property
    @abstractmethod
    def _accelerated(self) -> OwnNetwork: ...

    @property
    @abstractmethod
    def _cpu_network(self) -> CpuNetwork:
        """It is made only when a search needs it, because it takes memory."""


class TransformerRunner(Runner[Transformer]):
    can_be_recorded = True

    def gpu_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder:
        return CachedDecoder(self._accelerated, source_shape, beam, steps, static=static)

    @cached_property
    def _accelerated(self) -> Transformer:
        return accelerate(self._network)

    @cached_property
    def _cpu_network(self) -> CpuNetwork:
        return CpuTransformer(self._network, self._products)


class PretrainedRunner(Runner[PretrainedNetwork]):
    can_be_recorded = False

    def gpu_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder:
        return PretrainedDecoder(self._network, source_shape, beam, steps)

    @cached_property
    def _accelerated(self) -> PretrainedNetwork:
        return with_products(self._network, SHARED) if self.device.type == "cpu" else self._network

    @cached_property
    def _cpu_network(self) -> CpuNetwork:
        return CpuPretrained(self._network, self._products)


def runner_of(network: Network, products: Products) -> TransformerRunner | PretrainedRunner:
    if isinstance(network, Transformer):
        return TransformerRunner(network, products)
    return PretrainedRunner(network, products)
