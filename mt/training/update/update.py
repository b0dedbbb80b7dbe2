"""All that follows a step's backward passes: clipping, the optimizer, the average and the safeguards."""

import torch
from torch import Tensor

from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.storage.weights import stored_name
from mt.training.update.average import MovingAverage
from mt.training.update.optimizer import Optimizer
from mt.training.update.parameters import FlatParameters
from mt.training.update.safeguards import LossMonitor, LossScale


class WeightUpdate:
    def __init__(self, model: Transformer, plan: Plan) -> None:
        device = model.device
        self._clip_norm = plan.clip_norm
        self.parameters = FlatParameters(model)
        self.optimizer = Optimizer(self.parameters, plan)
        self.average = MovingAverage(model, self.parameters, plan.average)
        self.loss_scale = LossScale(plan.precision, device)
        self.monitor = LossMonitor(model.config.vocab_size, device)
        self.learning_rate = torch.zeros((), device=device)
        self.updates = torch.zeros((), device=device)  # steps that were not skipped
        # The embedding of padding stays as it is: MarianMT needs it to be zero, and its decoder starts from it.
        pad_id = model.config.pad_id
        self._pad_rows = [matrix.data[pad_id] for matrix in model.embeddings.matrices]
        self._pad_gradients = [matrix.grad[pad_id] for matrix in model.embeddings.matrices]

    @torch.no_grad()
    def __call__(self) -> None:
        """Apply the gradients and clear them. If they are not finite, no weight changes."""
        parameters = self.parameters
        for gradient in self._pad_gradients:
            gradient.zero_()
        norm = torch.linalg.vector_norm(parameters.gradients) / self.loss_scale.value
        is_finite = (norm + parameters.loss).isfinite()
        is_applied = is_finite.float()  # a factor, as a graph can take no branch
        parameters.gradients *= self._clipping(norm) / self.loss_scale.value * is_applied
        parameters.gradients.nan_to_num_(0, 0, 0)

        self.updates += is_applied
        updates = self.updates.clamp(min=1)
        pad_rows = [row.clone() for row in self._pad_rows]
        self.optimizer.step(self.learning_rate, updates, is_applied)
        for row, before in zip(self._pad_rows, pad_rows, strict=True):
            row.copy_(before)  # undoes weight decay
        self.average.step(updates, is_applied)

        self.loss_scale.step(is_finite)
        self.monitor.step(parameters.loss, is_finite)
        parameters.sums.zero_()

    def start_from(self, model: Transformer) -> None:
        views = self.parameters.views(self.parameters.weights)
        for name, parameter in model.named_parameters():
            views[name].copy_(parameter.detach())
        self.average.weights.copy_(self.parameters.weights)

    def state(self) -> dict[str, Tensor]:
        """Views of all that a checkpoint must hold, under its names."""
        flat_tensors = {
            "weights": self.parameters.weights,
            "average": self.average.weights,
            "momentum": self.optimizer.momentum,
            "variance": self.optimizer.variance,
        }
        state = {"updates": self.updates, "bad_steps": self.monitor.bad_steps}
        for kind, flat in flat_tensors.items():
            for name, view in self.parameters.views(flat).items():
                state[f"{kind}.{stored_name(name)}"] = view
        return state

    def _clipping(self, norm: Tensor) -> Tensor | float:
        if not self._clip_norm:
            return 1
        return (self._clip_norm / (norm + 1e-6)).clamp(max=1)
