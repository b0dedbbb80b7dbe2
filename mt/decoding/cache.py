"""Running the decoder one token at a time, for several hypotheses of each sentence.

A sentence's hypotheses go through the decoder side by side, as the tokens of one row. So they share one copy of the
source's keys and values, and one cache, to which every step adds a slot for each hypothesis. A mask shows each
hypothesis only the slots of its own ancestors. When the beam is reordered, the mask changes and the cache stays put.
"""

from functools import partial

import torch
from torch import Tensor

from mt.decoding.choice import BLOCK
from mt.model.attention import KeysValues
from mt.model.masks import window_mask
from mt.model.transformer import Tokens, Transformer


class CachedDecoder:
    def __init__(self, model: Transformer, source: Tokens, beam: int, steps: int, *, fixed: bool) -> None:
        """With `fixed`, every step has the same shapes and reads nothing from Python, as a CUDA graph needs."""
        self.model, self.beam, self.fixed = model, beam, fixed
        shape, weight, rows = model.shape, model.embeddings[0], len(source.ids)
        device, slots = weight.device, steps * beam
        self.memory = weight.new_empty(
            shape.decoder_layers, 2, rows, shape.heads, source.ids.size(1), shape.width // shape.heads
        )
        self.cross_mask = torch.empty(rows, 1, source.ids.size(1), dtype=torch.bool, device=device)
        allocate = weight.new_zeros if fixed else weight.new_empty  # a masked slot is read, and must hold a number
        self.cache = allocate(shape.decoder_layers, 2, rows, shape.heads, slots, shape.width // shape.heads)
        self.ancestors = torch.empty(rows, beam, slots, dtype=torch.bool, device=device)
        # Reused, as fresh memory of this size costs more than the product that fills it. Padded for `top_k`.
        self._logits = weight.new_empty(rows * beam, -(-shape.vocab_size // BLOCK) * BLOCK)
        self._logits[:, shape.vocab_size :] = -torch.inf
        self.position = torch.empty(1, 1, dtype=torch.long, device=device)
        self._hypotheses = torch.arange(beam, device=device)
        self._slot_positions = torch.arange(slots, device=device)[None] // beam
        self.start(source)

    def start(self, source: Tokens) -> None:
        """Begin a batch of the same shape, in the same memory."""
        for layer, keys_values in enumerate(self.model.encode(source)):
            for kind, tensor in enumerate(keys_values):
                self.memory[layer, kind] = tensor
        self.cross_mask.copy_(source.pairs[:, None] > 0)
        self.ancestors.zero_()
        self.position.zero_()
        self._used = self.cache.size(-2) if self.fixed else 0  # slots that attention looks at

    def log_probs(self, tokens: Tensor) -> Tensor:
        """[sentences, beam] newest tokens -> [sentences, beam, padded vocabulary], valid until the next step."""
        slots = self.position[0] * self.beam + self._hypotheses
        self.ancestors.scatter_(2, slots[None, :, None].expand(len(tokens), -1, -1), True)
        if not self.fixed:
            tokens = tokens if self._used else tokens[:, :1]  # at the start, all hypotheses are the same
            self._used += self.beam
        mask = self.ancestors[:, : tokens.size(1), : self._used]
        if window := self.model.shape.window:
            mask = mask & window_mask(self.position, self._slot_positions[:, : self._used], window)
        memories = [(keys, values) for keys, values in self.memory]
        caches = [partial(self._store, layer, slots) for layer in self.cache]
        tokens = tokens.clamp(max=self.model.shape.vocab_size - 1)  # an empty place may have chosen the padding
        states = self.model.decode(tokens, self.position, mask, memories, self.cross_mask, caches)
        logits = self._logits[: tokens.numel()]
        self.model.logits(states.flatten(0, 1), out=logits[:, : self.model.shape.vocab_size])
        logits = logits.float()
        return torch.log_softmax(logits, -1, out=logits).unflatten(0, tokens.shape).expand(-1, self.beam, -1)

    def _store(self, layer: Tensor, slots: Tensor, keys: Tensor, values: Tensor) -> KeysValues:
        old_keys, old_values = layer[..., : self._used, :]
        for old, new in ((old_keys, keys), (old_values, values)):
            if self.fixed:
                old.index_copy_(2, slots, new)
            else:
                old[:, :, -self.beam :] = new
        return old_keys, old_values

    def advance(self, parents: Tensor) -> None:
        """Each hypothesis of the next step continues the one at `parents`: [sentences, beam]."""
        ancestors = self.ancestors[:, :, : self._used]
        ancestors.copy_(ancestors.gather(1, parents[:, :, None].expand_as(ancestors)))
        self.position += 1

    def keep(self, rows: Tensor, holes: Tensor, fillers: Tensor) -> None:
        """Go on with the sentences in `rows`, which is 0, 1, 2... with `fillers` moved into the `holes`."""
        self.memory[:, :, holes] = self.memory[:, :, fillers]
        self.cache[:, :, holes, :, : self._used] = self.cache[:, :, fillers, :, : self._used]
        self.memory, self.cache = self.memory[:, :, : len(rows)], self.cache[:, :, : len(rows)]
        self.cross_mask, self.ancestors = self.cross_mask[rows], self.ancestors[rows]
