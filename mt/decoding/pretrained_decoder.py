"""Running a pretrained model's decoder on a GPU, on the cache that `cached_decoder.py` describes.

The library is told that it has no cache. Its layers project the newest tokens, and their attention function then
recalls the earlier keys and values from here.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from mt.decoding.cached_decoder import SharedCache
from mt.fast.vocabulary import in_whole_blocks
from mt.model.tokens import Tokens
from mt.pretrained.attention import attend_plainly
from mt.pretrained.network import PretrainedNetwork


class PretrainedDecoder(SharedCache):
    def __init__(self, model: PretrainedNetwork, source_shape: torch.Size, beam: int, steps: int) -> None:
        super().__init__(model, source_shape, beam, steps, static=False)
        self._model = model
        self._encoded = torch.empty(0)
        self._biased_mask: Tensor | None = None  # This is T5's mask with its relative positions, for one step.

    def _encode(self, source: Tokens) -> None:
        self._encoded = self._model.encode(source)

    def _step(self, tokens: Tensor, mask: Tensor, new_slots: Tensor) -> Tensor:
        # After the first step, the source's keys and values are known. The layers then project one token, in vain.
        encoded = self._encoded if self._is_first_step else self._encoded[: len(tokens), :1].contiguous()
        attend = partial(self._attend, new_slots)
        states = self._model.decode(tokens, self.position, mask, encoded, self.memory_mask, attend)
        logits = in_whole_blocks(self._model.logits(states.flatten(0, 1)).float())
        return torch.log_softmax(logits, dim=-1, out=logits)

    @property
    def _is_first_step(self) -> bool:
        return self._visible_slots == self.beam

    def _attend(
        self, new_slots: Tensor, module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float
    ) -> Tensor:
        if module.is_causal:
            keys, values = self._extend_cache(self.cache[module.layer_idx], new_slots, key, value)
            return attend_plainly(query, keys, values, self._biased(module, mask), scale)
        keys, values = self.memory[module.layer_idx]
        if self._is_first_step:
            keys.copy_(key)
            values.copy_(value)
        return attend_plainly(query, keys, values, mask, scale)

    def _biased(self, module: Any, mask: Tensor) -> Tensor:
        """Add T5's bias for the distance to each slot. A layer that has none of its own uses the first layer's."""
        if getattr(module, "has_relative_attention_bias", False):
            steps = self._visible_slots // self.beam
            bias = module.compute_bias(1, steps, past_seen_tokens=steps - 1)  # [1, heads, 1, steps]
            self._biased_mask = mask + bias.repeat_interleave(self.beam, dim=-1)
        return mask if self._biased_mask is None else self._biased_mask
