"""The Transformer of "Attention Is All You Need" (Vaswani et al., 2017)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from mt.model.attention import Cache, KeysValues, ScaledDotProduct, attention_weights
from mt.model.description import Architecture
from mt.model.dropout import Dropout
from mt.model.layers import DecoderLayer, EncoderLayer
from mt.model.masks import as_bias, padding_mask, sequence_mask, window_mask
from mt.model.positions import Positions


class Tokens(NamedTuple):
    """One side of a batch. Each tensor is [rows, length]."""

    ids: Tensor
    pairs: Tensor  # which pair of its row a token belongs to, from 1; padding is 0
    positions: Tensor  # starts again from 0 in each pair

    @classmethod
    def padded(cls, sentences: Sequence[Sequence[int]], device: torch.device | str = "cpu", length: int = 0) -> Self:
        """One sentence in each row, and rows of at least `length`."""
        length = max(length, *map(len, sentences))
        ids = torch.tensor([[*ids, *[-1] * (length - len(ids))] for ids in sentences], device=device)
        pairs = (ids >= 0).long()
        return cls(ids * pairs, pairs, torch.arange(length, device=device) * pairs)


class Transformer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        # One matrix when tied. Otherwise three: for the source, the target and the output.
        self.embeddings = nn.ParameterList(
            torch.randn(shape.vocab_size, shape.width) * shape.width**-0.5 for _ in range(1 if shape.tied else 3)
        )
        self.output_bias = nn.Parameter(torch.zeros(shape.vocab_size)) if shape.output_bias else None
        self.source_positions = Positions(shape.max_length, shape.width, learned=shape.positions == "learned")
        self.target_positions = Positions(shape.max_length, shape.width, learned=shape.positions == "learned")
        self.dropout = Dropout(dropout)
        self.encoder = nn.ModuleList(EncoderLayer(shape, dropout) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(shape, dropout) for _ in range(shape.decoder_layers))
        self.encoder_norm = nn.LayerNorm(shape.width) if shape.norm == "pre" else nn.Identity()
        self.decoder_norm = nn.LayerNorm(shape.width) if shape.norm == "pre" else nn.Identity()
        self._initialise()

    @torch.no_grad()
    def _initialise(self) -> None:
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                # Sublayers start quiet, so that a deep post-norm stack begins close to the identity.
                nn.init.xavier_uniform_(module.weight, gain=0.15 if name.endswith("output") else 0.5)
                nn.init.zeros_(module.bias)
        for embedding in self.embeddings:
            embedding[self.shape.pad_id] = 0  # the decoder starts from this row, and MarianMT needs it to be zero

    def forward(self, source: Tokens, target: Tokens) -> Tensor:
        """The decoder's states, [rows, target length, width], from which `logits` predicts each next token."""
        mask = self._self_mask(target) & sequence_mask(target.ids.size(1), target.ids.device)
        cross_mask = padding_mask(target.pairs, source.pairs)
        return self.decode(target.ids, target.positions, mask, self.encode(source), cross_mask)

    def encode(self, source: Tokens) -> list[KeysValues]:
        """The source as each decoder layer's keys and values."""
        x = self._embed(source.ids, self.embeddings[0], self.source_positions(source.positions))
        bias = as_bias(self._self_mask(source), x.dtype)
        for layer in self.encoder:
            x = layer(x, bias)
        x = self.encoder_norm(x)
        return [layer.cross_attention.read(x) for layer in self.decoder]  # type: ignore[union-attr, operator]

    def decode(
        self,
        ids: Tensor,
        positions: Tensor,
        mask: Tensor,
        memories: Sequence[KeysValues],
        cross_mask: Tensor,
        caches: Sequence[Cache] | None = None,
    ) -> Tensor:
        x = self._embed(ids, self.embeddings[0 if self.shape.tied else 1], self.target_positions(positions))
        bias, cross_bias = as_bias(mask, x.dtype), as_bias(cross_mask, x.dtype)
        for number, layer in enumerate(self.decoder):
            x = layer(x, bias, memories[number], cross_bias, caches[number] if caches else None)
        return self.decoder_norm(x)

    def logits(self, states: Tensor, out: Tensor | None = None) -> Tensor:
        logits = torch.matmul(states, self.embeddings[-1].T, out=out)
        return logits if self.output_bias is None else logits.add_(self.output_bias)

    def _embed(self, ids: Tensor, embedding: Tensor, positions: Tensor) -> Tensor:
        scale = self.shape.width**0.5 if self.shape.scale_embeddings else 1.0
        return self.dropout(torch.add(positions, nn.functional.embedding(ids, embedding), alpha=scale))

    def _self_mask(self, tokens: Tokens) -> Tensor:
        mask = padding_mask(tokens.pairs, tokens.pairs)
        if self.shape.window:
            mask = mask & window_mask(tokens.positions, tokens.positions, self.shape.window)
        return mask

    @torch.no_grad()
    def attention_weights(self, source_ids: Sequence[int], target_ids: Sequence[int]) -> dict[str, Tensor]:
        """One pair's "encoder", "decoder" and "cross" attention, each [layers, heads, queries, keys]."""
        seen: list[Tensor] = []

        def record(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            queries, keys, _values, bias = inputs
            seen.append(attention_weights(queries, keys, bias))

        hooks = [part.register_forward_pre_hook(record) for part in self.modules() if type(part) is ScaledDotProduct]
        try:
            device = self.embeddings[0].device
            self(Tokens.padded([source_ids], device), Tokens.padded([target_ids], device))
        finally:
            for hook in hooks:
                hook.remove()
        encoder, decoder = seen[: len(self.encoder)], seen[len(self.encoder) :]
        return {"encoder": torch.cat(encoder), "decoder": torch.cat(decoder[::2]), "cross": torch.cat(decoder[1::2])}
