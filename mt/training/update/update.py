"""The work that follows a step's backward passes: clipping, the optimizer, the moving average and the checks."""

import copy
import math

import torch
from torch import Tensor

from mt.model.transformer import Transformer
from mt.pretrained.adapters import rate_factors
from mt.settings.plan import Plan
from mt.storage.weights import Network, Weights, stored_name
from mt.training.update.optimizer import Optimizer, ScaledAdamW
from mt.training.update.parameters import FlatParameters

FP16_FIRST_SCALE = 2.0**14
FP16_GROWTH = 2 ** (1 / 1000)  # doubles the scale in 1,000 steps
DIVERGED_LOSS = 3  # a step is bad if its loss is this many times the loss of a uniform guess


class WeightUpdate:
    def __init__(self, model: Network, plan: Plan) -> None:
        device = model.device
        self._model = model
        self._clip_norm = plan.clip_norm
        self.parameters = FlatParameters(model)
        self.optimizer: Optimizer | ScaledAdamW
        if isinstance(model, Transformer):
            self.optimizer = Optimizer(self.parameters, plan)
            # The padding embedding is never trained: MarianMT needs it to be zero, and its decoder starts from it.
            embeddings = [matrix for matrix in model.embeddings.matrices if matrix.requires_grad]
            self._pad_rows = [matrix.data[model.config.pad_id] for matrix in embeddings]
            self._pad_gradients = [matrix.grad[model.config.pad_id] for matrix in embeddings]
        else:
            self.optimizer = ScaledAdamW(self.parameters, rate_factors(model, plan.embedding_rate), plan)
            self._pad_rows = self._pad_gradients = []
        self.has_base_weights = not isinstance(model, Transformer)  # which it was built with, and no checkpoint has
        self.average = MovingAverage(model, self.parameters, plan.average)
        self.loss_scale = LossScale(plan.precision, device)
        self.monitor = LossMonitor(model.config.vocab_size, device)
        self.learning_rate = torch.zeros((), device=device)
        self.updates = torch.zeros((), device=device)  # steps that were not skipped

    @torch.no_grad()
    def __call__(self) -> None:
        """Apply the gradients and clear them. If they are not finite, no weight changes."""
        parameters = self.parameters
        for gradient in self._pad_gradients:
            gradient.zero_()
        norm = torch.linalg.vector_norm(parameters.gradients) / self.loss_scale.value
        is_finite = (norm + parameters.loss).isfinite()
        is_applied = is_finite.float()  # a factor instead of an `if`, because a CUDA graph cannot branch
        parameters.gradients *= self._clip_factor(norm) / self.loss_scale.value * is_applied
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

    def start_from(self, weights: Weights) -> None:
        """Set the weights and their average."""
        self._model.load_state_dict({name: weights[stored_name(name)] for name in self._model.state_dict()})
        self.average.weights.copy_(self.parameters.weights)

    def state(self) -> dict[str, Tensor]:
        """Return views of all tensors that a checkpoint must contain, under their stored names."""
        views = self.parameters.views
        views_by_kind = {
            "weights": views(self.parameters.weights),
            "average": views(self.average.weights),
            "momentum": views(self.optimizer.momentum),
            "variance": views(self.optimizer.variance, self.optimizer.adam_start),
        }
        state = {"updates": self.updates, "bad_steps": self.monitor.bad_steps}
        if self.loss_scale.is_needed:
            state["loss_scale"] = self.loss_scale.value
        for kind, named_views in views_by_kind.items():
            for name, view in named_views.items():
                state[f"{kind}.{stored_name(name)}"] = view
        return state

    def _clip_factor(self, norm: Tensor) -> Tensor | float:
        if not self._clip_norm:
            return 1
        return (self._clip_norm / (norm + 1e-6)).clamp(max=1)


class MovingAverage:
    """A moving average of the weights, instead of the paper's average of the last checkpoints (section 6.1).

    It covers about `share` of the updates so far, so it does not need to know the budget.
    """

    def __init__(self, model: Network, parameters: FlatParameters, share: float) -> None:
        self._latest = parameters.weights
        self._share = share
        self.weights = parameters.weights.clone()
        frozen = {id(each): each for each in model.parameters() if not each.requires_grad}  # These are not copied.
        self.model = copy.deepcopy(model, frozen).eval().requires_grad_(False)  # This model is validated and saved.
        parameters.point_at(self.weights, self.model)

    def step(self, updates: Tensor, is_applied: Tensor) -> None:
        rate = (2 / (self._share * updates)).clamp(max=1)  # an average over n updates moves by 2 / n
        self.weights.lerp_(self._latest, rate * is_applied)


class LossScale:
    """The factor that scales the loss up in fp16, where small gradients would vanish."""

    def __init__(self, precision: str, device: torch.device) -> None:
        self.is_needed = precision == "fp16"
        self.value = torch.full((), FP16_FIRST_SCALE if self.is_needed else 1.0, device=device)

    def step(self, is_finite: Tensor) -> None:
        if self.is_needed:
            self.value *= torch.where(is_finite, FP16_GROWTH, 0.5)


class LossMonitor:
    """A record of the recent losses. It stays on the device until the loop asks for it."""

    def __init__(self, vocab_size: int, device: torch.device) -> None:
        self._diverged_loss = DIVERGED_LOSS * math.log(vocab_size)
        self._total = torch.zeros((), device=device)
        self._count = torch.zeros((), device=device)
        self.bad_steps = torch.zeros((), device=device)  # how many of the latest steps in a row were bad

    def step(self, loss: Tensor, is_finite: Tensor) -> None:
        is_good = is_finite & (loss < self._diverged_loss)
        self.bad_steps += 1
        self.bad_steps *= ~is_good
        self._total += loss.nan_to_num(0, 0, 0) * is_finite
        self._count += is_finite

    def take_mean_loss(self) -> float | None:
        """Return the mean loss of the finite steps since the last call, or None if there were no such steps."""
        total = self._total.item()
        count = self._count.item()
        self._total.zero_()
        self._count.zero_()
        return total / count if count else None
