"""The encoder's and the decoder's layers (sections 3.1 and 3.3 of the paper)."""

from collections.abc import Callable

from torch import Tensor, nn

from mt.model.attention import Cache, CrossAttention, KeysValues, SelfAttention
from mt.model.description import Architecture
from mt.model.dropout import Dropout

ACTIVATIONS = {"relu": nn.ReLU, "swish": nn.SiLU, "gelu": nn.GELU}


class FeedForward(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.expand = nn.Linear(shape.width, shape.feed_forward)
        self.activation = ACTIVATIONS[shape.activation]()
        self.output = nn.Linear(shape.feed_forward, shape.width)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.activation(self.expand(x)))


class Residual(nn.Module):
    """LayerNorm(x + Sublayer(x)) as in the paper, or x + Sublayer(LayerNorm(x)) with pre-norm."""

    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.pre_norm = shape.norm == "pre"
        self.norm = nn.LayerNorm(shape.width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.self_attention = SelfAttention(shape.width, shape.heads)
        self.self_residual = Residual(shape, dropout)
        self.feed_forward = FeedForward(shape)
        self.feed_forward_residual = Residual(shape, dropout)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        x = self.self_residual(x, lambda x: self.self_attention(x, bias))
        return self.feed_forward_residual(x, self.feed_forward)


class DecoderLayer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.self_attention = SelfAttention(shape.width, shape.heads)
        self.self_residual = Residual(shape, dropout)
        self.cross_attention = CrossAttention(shape.width, shape.heads)
        self.cross_residual = Residual(shape, dropout)
        self.feed_forward = FeedForward(shape)
        self.feed_forward_residual = Residual(shape, dropout)

    def forward(self, x: Tensor, bias: Tensor, memory: KeysValues, cross_bias: Tensor, cache: Cache | None) -> Tensor:
        x = self.self_residual(x, lambda x: self.self_attention(x, bias, cache))
        x = self.cross_residual(x, lambda x: self.cross_attention(x, memory, cross_bias))
        return self.feed_forward_residual(x, self.feed_forward)
