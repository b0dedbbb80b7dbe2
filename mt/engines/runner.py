"""Running one network for the torch engine. The engine knows a network's architecture only through its runner."""

from functools import cached_property

import torch
from torch import Tensor

from mt.decoding.cached_decoder import CachedDecoder
from mt.decoding.step_decoder import StepDecoder
from mt.fast.accelerate import accelerate
from mt.fast.cpu_decoder import CpuDecoder
from mt.model.tokens import Tokens
from mt.model.transformer import Transformer

MASK_BYTES = 8  # For each slot and hypothesis, the ancestors, their reordered copy and the additive mask take this.


class Runner:
    """Runs our own Transformer, on the device that its weights are on and in their precision."""

    def __init__(self, network: Transformer) -> None:
        self._network = accelerate(network)
        self.device = network.device

    def logits(self, source: Tokens, target: Tokens, wanted: Tensor) -> Tensor:
        """Return the logits, [tokens, vocabulary], for the token after each place of `target` that is `wanted`."""
        return self._network.logits(self._network(source, target)[wanted])

    def step_decoder(self, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> StepDecoder:
        """Return a decoder for one batch. With `static`, its step can be recorded as a CUDA graph."""
        cpu_decoder = self._cpu_decoder if self.device.type == "cpu" and not static else None
        return CachedDecoder(self._network, source_shape, beam, steps, static=static, cpu_decoder=cpu_decoder)

    def bytes_per_token(self, beam: int) -> int:
        """Return the memory that a search needs for each token of each hypothesis."""
        config = self._network.config
        keys_and_values = 2 * config.decoder_layers * config.d_model * self._network.dtype.itemsize
        return keys_and_values + MASK_BYTES * beam

    @cached_property
    def _cpu_decoder(self) -> CpuDecoder:
        """It is made only when a search needs it, because it takes memory."""
        return CpuDecoder(self._network)
