"""A moving average of the weights, in place of the paper's average of the last checkpoints (section 6.1)."""

import copy

from torch import Tensor

from mt.model.transformer import Transformer
from mt.training.update.parameters import FlatParameters


class MovingAverage:
    def __init__(self, model: Transformer, parameters: FlatParameters, share: float) -> None:
        """It reaches back over about `share` of the updates so far, so it needs no knowledge of the budget."""
        self._latest = parameters.weights
        self._share = share
        self.weights = parameters.weights.clone()
        self.model = copy.deepcopy(model).eval().requires_grad_(False)  # the one that is validated and saved
        parameters.point_at(self.weights, self.model)

    def step(self, updates: Tensor, is_applied: Tensor) -> None:
        rate = (2 / (self._share * updates)).clamp(max=1)  # an average over n updates moves by 2 / n
        self.weights.lerp_(self._latest, rate * is_applied)
