"""The part of a network that the loss functions use."""

from typing import Protocol

from torch import Tensor


class OutputLayer(Protocol):
    """The projection of the decoder's states onto the vocabulary."""

    @property
    def output_bias(self) -> Tensor | None: ...

    def output_rows(self, ids: Tensor | None) -> Tensor:
        """Return the weights of these pieces, or of all pieces."""

    def logits(self, states: Tensor) -> Tensor: ...
