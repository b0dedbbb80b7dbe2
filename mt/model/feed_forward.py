"""Section 3.3: position-wise feed-forward networks."""

from torch import Tensor, nn

from mt.model.config import TransformerConfig

ACTIVATIONS = {"relu": nn.ReLU, "swish": nn.SiLU, "gelu": nn.GELU}


class FeedForward(nn.Module):
    """FFN(x) = max(0, x W₁ + b₁) W₂ + b₂."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.expand = nn.Linear(config.d_model, config.d_ff)
        self.activation = ACTIVATIONS[config.activation]()
        self.output = nn.Linear(config.d_ff, config.d_model)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.expand(x))  # [rows, length, d_ff]
        return self.output(hidden)  # [rows, length, d_model]
