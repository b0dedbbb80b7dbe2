"""Section 3.1: the encoder and decoder stacks. `x` is always [rows, length, d_model]."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn

from mt.model.attention import Cache, EncoderDecoderAttention, KeysValues, SelfAttention
from mt.model.config import TransformerConfig
from mt.model.feed_forward import FeedForward


class Residual(nn.Module):
    """LayerNorm(x + Sublayer(x)) as in the paper, or x + Sublayer(LayerNorm(x)) with pre-norm."""

    def __init__(self, config: TransformerConfig, dropout: float) -> None:
        super().__init__()
        self.pre_norm = config.norm == "pre"
        self.norm = nn.LayerNorm(config.d_model)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    def __init__(self, config: TransformerConfig, dropout: float) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config.d_model, config.heads)
        self.self_residual = Residual(config, dropout)
        self.feed_forward = FeedForward(config)
        self.feed_forward_residual = Residual(config, dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = self.self_residual(x, lambda x: self.self_attention(x, mask))
        return self.feed_forward_residual(x, self.feed_forward)


class DecoderLayer(nn.Module):
    def __init__(self, config: TransformerConfig, dropout: float) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config.d_model, config.heads)
        self.self_residual = Residual(config, dropout)
        self.cross_attention = EncoderDecoderAttention(config.d_model, config.heads)
        self.cross_residual = Residual(config, dropout)
        self.feed_forward = FeedForward(config)
        self.feed_forward_residual = Residual(config, dropout)

    def forward(self, x: Tensor, mask: Tensor, memory: KeysValues, memory_mask: Tensor, cache: Cache | None) -> Tensor:
        x = self.self_residual(x, lambda x: self.self_attention(x, mask, cache))
        x = self.cross_residual(x, lambda x: self.cross_attention(x, memory, memory_mask))
        return self.feed_forward_residual(x, self.feed_forward)


class Encoder(nn.Module):
    def __init__(self, config: TransformerConfig, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(config, dropout) for _ in range(config.encoder_layers))
        self.norm = _final_norm(config)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, mask)
        return self.norm(x)


class Decoder(nn.Module):
    def __init__(self, config: TransformerConfig, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer(config, dropout) for _ in range(config.decoder_layers))
        self.norm = _final_norm(config)

    def memory(self, encoded: Tensor) -> list[KeysValues]:
        """Return the encoder's output as the keys and values that each layer attends to."""
        attentions = [module for module in self.modules() if isinstance(module, EncoderDecoderAttention)]
        return [attention.keys_and_values(encoded) for attention in attentions]

    def forward(
        self,
        x: Tensor,
        mask: Tensor,
        memory: Sequence[KeysValues],
        memory_mask: Tensor,
        caches: Sequence[Cache] | None = None,
    ) -> Tensor:
        """Run the layers. With `caches`, `x` has only the newest tokens, and the caches have the earlier ones."""
        for number, layer in enumerate(self.layers):
            cache = caches[number] if caches else None
            x = layer(x, mask, memory[number], memory_mask, cache)
        return self.norm(x)


def _final_norm(config: TransformerConfig) -> nn.Module:
    """Return the norm that ends a pre-norm stack. The paper's post-norm layers end in a norm already."""
    return nn.LayerNorm(config.d_model) if config.norm == "pre" else nn.Identity()
