"""Running a decoder on a GPU, where a few large operations of regular shapes are the fastest.

A sentence's hypotheses go through the decoder side by side, as the tokens of one row. So they share one copy of the
source's keys and values, and one cache, to which every step adds a slot for each hypothesis. A mask shows each
hypothesis only the slots of its own ancestors. When the beam is reordered, the mask changes and the cache stays put.
"""

from abc import ABC, abstractmethod
from functools import partial

import torch
from torch import Tensor

from mt.fast.vocabulary import LogSoftmaxBuffer
from mt.model.attention import KeysValues
from mt.model.masks import window_mask
from mt.model.tokens import Tokens
from mt.model.transformer import Transformer
from mt.storage.weights import Network


class SharedCache(ABC):
    """The cache and its masks, for any architecture. A subclass runs the model."""

    def __init__(self, model: Network, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> None:
        """With `static`, every step has the same shapes and reads nothing from Python, as a CUDA graph needs."""
        self.beam = beam
        self.static = static
        config = model.config
        device = model.device
        sentences, source_length = source_shape
        slots = steps * beam

        def keys_and_values(length: int) -> Tensor:
            shape = (config.decoder_layers, 2, sentences, config.heads, length, config.d_k)
            return torch.empty(shape, dtype=model.dtype, device=device)

        self.memory = keys_and_values(source_length)
        self.memory_mask = torch.empty(sentences, 1, source_length, dtype=torch.bool, device=device)
        self.cache = keys_and_values(slots)
        if static:
            self.cache.zero_()  # masked slots are read too, and must hold numbers
        self.ancestors = torch.empty(sentences, beam, slots, dtype=torch.bool, device=device)
        self.position = torch.empty(1, 1, dtype=torch.long, device=device)
        self._visible_slots = 0  # how many attention looks at
        self._hypotheses = torch.arange(beam, device=device)
        self._last_id = config.vocab_size - 1

    @abstractmethod
    def _encode(self, source: Tokens) -> None:
        """Run the encoder."""

    @abstractmethod
    def _step(self, tokens: Tensor, mask: Tensor, new_slots: Tensor) -> Tensor:
        """Run the decoder. Return log-probabilities: [sentences * hypotheses, vocabulary padded to whole blocks]."""

    def start(self, source: Tokens) -> None:
        self._encode(source)
        self.memory_mask.copy_(source.is_real[:, None])
        self.ancestors.zero_()
        self.position.zero_()
        self._visible_slots = self.ancestors.size(-1) if self.static else 0

    def log_probs(self, tokens: Tensor, places: Tensor) -> Tensor:
        new_slots = self.position[0] * self.beam + self._hypotheses  # [beam]
        self.ancestors.scatter_(2, new_slots[None, :, None].expand(len(tokens), -1, -1), True)
        if not self.static:
            if self._visible_slots == 0:
                tokens = tokens[:, :1]  # at the start, all hypotheses are the same
            self._visible_slots += self.beam
        tokens = tokens.clamp(max=self._last_id)  # an empty place may have chosen past the end

        mask = self.ancestors[:, : tokens.size(1), : self._visible_slots]  # [sentences, hypotheses, visible slots]
        log_probs = self._step(tokens, mask, new_slots)
        if self.static:  # All places are asked for.
            return log_probs
        return log_probs[places if tokens.size(1) == self.beam else places // self.beam]

    def advance(self, parents: Tensor) -> None:
        ancestors = self.ancestors[:, :, : self._visible_slots]
        ancestors.copy_(ancestors.gather(1, parents[:, :, None].expand_as(ancestors)))
        self.position += 1

    def keep(self, rows: Tensor) -> None:
        """Keep these sentences. In the large tensors, only those that change their place are copied."""
        places = torch.arange(len(rows), device=rows.device)
        new_places = places[rows != places]
        old_places = rows[new_places]
        visible = self.cache[..., : self._visible_slots, :]
        for tensor in (self.memory, visible):
            tensor[:, :, new_places] = tensor[:, :, old_places]
        self.memory = self.memory[:, :, : len(rows)]
        self.cache = self.cache[:, :, : len(rows)]
        self.memory_mask = self.memory_mask[rows]
        self.ancestors = self.ancestors[rows]

    def _extend_cache(self, layer: Tensor, new_slots: Tensor, key: Tensor, value: Tensor) -> KeysValues:
        keys, values = layer[..., : self._visible_slots, :]
        if self.static:
            keys.index_copy_(2, new_slots, key)
            values.index_copy_(2, new_slots, value)
        else:
            keys[:, :, -self.beam :] = key
            values[:, :, -self.beam :] = value
        return keys, values


class CachedDecoder(SharedCache):
    """Runs our own Transformer."""

    def __init__(self, model: Transformer, source_shape: torch.Size, beam: int, steps: int, *, static: bool) -> None:
        super().__init__(model, source_shape, beam, steps, static=static)
        self.model = model
        self._slot_positions = torch.arange(steps * beam, device=model.device)[None] // beam
        self._log_softmax = LogSoftmaxBuffer(model.embeddings, source_shape[0] * beam)

    def _encode(self, source: Tokens) -> None:
        memory = self.model.decoder.memory(self.model.encode(source))
        for layer, (key, value) in enumerate(memory):
            self.memory[layer, 0] = key
            self.memory[layer, 1] = value

    def _step(self, tokens: Tensor, mask: Tensor, new_slots: Tensor) -> Tensor:
        x = self.model.decoder_input(tokens, self.position)
        window = self.model.config.window
        if window:
            mask = mask & window_mask(self.position, self._slot_positions[:, : self._visible_slots], window)
        memory = [(key, value) for key, value in self.memory]
        caches = [partial(self._extend_cache, layer, new_slots) for layer in self.cache]
        states = self.model.decoder(x, mask, memory, self.memory_mask, caches)
        return self._log_softmax(states.flatten(0, 1))
