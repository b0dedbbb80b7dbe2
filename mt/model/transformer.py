"""Figure 1: the whole Transformer."""

import torch
from torch import Tensor, nn

from mt.model.config import TransformerConfig
from mt.model.embeddings import Embeddings
from mt.model.layers import Decoder, Encoder
from mt.model.masks import padding_mask, sequence_mask, window_mask
from mt.model.positions import PositionalEncoding
from mt.model.tokens import Tokens

# Xavier gains. Sublayers start with small outputs, so that a deep post-norm stack begins close to the identity.
INPUT_GAIN = 0.5
OUTPUT_GAIN = 0.15


class Transformer(nn.Module):
    def __init__(self, config: TransformerConfig, dropout: float = 0.0) -> None:
        super().__init__()
        self.config = config
        self.embeddings = Embeddings(config)
        self.source_positions = PositionalEncoding(config)
        self.target_positions = PositionalEncoding(config)
        self.dropout = nn.Dropout(dropout)
        self.encoder = Encoder(config, dropout)
        self.decoder = Decoder(config, dropout)
        self._initialise_sublayers()

    def forward(self, source: Tokens, target: Tokens) -> Tensor:
        """Return the decoder's states, [rows, target length, d_model], from which `logits` predicts each next token."""
        memory = self.decoder.memory(self.encode(source))
        memory_mask = padding_mask(target.pairs, source.pairs)
        mask = self._self_mask(target) & sequence_mask(target.ids.size(1), target.ids.device)
        x = self.decoder_input(target.ids, target.positions)
        return self.decoder(x, mask, memory, memory_mask)

    def encode(self, source: Tokens) -> Tensor:
        """Return the encoder's output: [rows, source length, d_model]."""
        x = self.encoder_input(source.ids, source.positions)
        return self.encoder(x, self._self_mask(source))

    def encoder_input(self, ids: Tensor, positions: Tensor) -> Tensor:
        return self.dropout(self.embeddings.embed_source(ids) + self.source_positions(positions))

    def decoder_input(self, ids: Tensor, positions: Tensor) -> Tensor:
        return self.dropout(self.embeddings.embed_target(ids) + self.target_positions(positions))

    def logits(self, states: Tensor) -> Tensor:
        """[..., d_model] -> [..., vocab_size]. This is separate from `forward`, so padding can be skipped."""
        return self.embeddings.logits(states)

    @property
    def device(self) -> torch.device:
        return self.embeddings.source.device

    @property
    def dtype(self) -> torch.dtype:
        return self.embeddings.source.dtype

    def _self_mask(self, tokens: Tokens) -> Tensor:
        mask = padding_mask(tokens.pairs, tokens.pairs)
        if self.config.window:
            mask = mask & window_mask(tokens.positions, tokens.positions, self.config.window)
        return mask

    def _initialise_sublayers(self) -> None:
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                gain = OUTPUT_GAIN if name.endswith(".output") else INPUT_GAIN
                nn.init.xavier_uniform_(module.weight, gain)
                nn.init.zeros_(module.bias)
