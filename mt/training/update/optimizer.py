"""Muon (Jordan et al., 2024) for the layers' matrices and AdamW for the rest, or AdamW for everything."""

from collections.abc import Mapping
from math import sqrt

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from mt.settings.plan import Plan
from mt.training.update.parameters import FlatParameters, Group, Role

# Adam's constants, as in section 5.3 of the paper.
BETA_1 = 0.9
BETA_2 = 0.98
EPSILON = 1e-9

VECTOR_RATE = 0.1  # the rate of gains and biases, relative to Muon. A post-norm gain affects all later layers.

# Muon's momentum rises over its first steps, because early gradients soon become outdated.
FIRST_MOMENTUM = 0.85
LAST_MOMENTUM = 0.95
MOMENTUM_STEPS = 10_000

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # a, b and c, which take a singular value s to a s + b s³ + c s⁵
NEWTON_SCHULZ_STEPS = 5  # fewer steps leave small singular values far below 1, and the model learns more slowly
ADAM_STEP_RMS = 0.2  # the usual size of an Adam step. Muon is scaled to it, so both can share a learning rate.


class Optimizer:
    def __init__(self, parameters: FlatParameters, plan: Plan) -> None:
        self.parameters = parameters
        self.plan = plan
        self.momentum = torch.zeros_like(parameters.weights)
        # Only Adam needs a variance, and its parameters come after those of Muon.
        self.adam_start = next(group.place.start for group in parameters.groups if not self._uses_muon(group))
        self.variance = torch.zeros_like(parameters.weights[self.adam_start :])

    def step(self, learning_rate: Tensor, updates: Tensor, is_applied: Tensor) -> None:
        """Update the weights. `updates` counts this update too, and `is_applied` is 1, or 0 to change nothing."""
        rate = learning_rate * is_applied
        groups = self.parameters.groups
        matrices = slice(0, groups[-1].place.start)  # the vectors come last, and have no weight decay
        self.parameters.weights[matrices] *= 1 - rate * self.plan.weight_decay
        beta = FIRST_MOMENTUM + (LAST_MOMENTUM - FIRST_MOMENTUM) * (updates / MOMENTUM_STEPS).clamp(max=1)
        for group in groups:
            if self._uses_muon(group):
                self._muon(group, rate, beta, is_applied)
            else:
                self._adam(group, rate, updates, is_applied)

    def _uses_muon(self, group: Group) -> bool:
        return group.role is Role.LAYER_MATRIX and self.plan.optimizer == "muon"

    def _muon(self, group: Group, rate: Tensor, beta: Tensor, is_applied: Tensor) -> None:
        gradients = self.parameters.gradients[group.place]
        momentum = self.momentum[group.place]
        momentum.lerp_(gradients, (1 - beta) * is_applied)
        nesterov = gradients.lerp(momentum, beta).view(-1, *group.shape)
        if self.plan.precision == "bf16":
            nesterov = nesterov.bfloat16()
        scale = ADAM_STEP_RMS * sqrt(max(group.shape))  # an orthogonal matrix has an RMS of 1 / √(its longer side)
        weights = self.parameters.weights[group.place].view(-1, *group.shape)
        weights.addcmul_(orthogonalise(nesterov), rate, value=-scale)

    def _adam(self, group: Group, rate: Tensor, updates: Tensor, is_applied: Tensor) -> None:
        gradients = self.parameters.gradients[group.place]
        mean = self.momentum[group.place]
        variance = self.variance[group.place.start - self.adam_start : group.place.stop - self.adam_start]
        mean.lerp_(gradients, (1 - BETA_1) * is_applied)
        variance.lerp_(gradients.square(), (1 - BETA_2) * is_applied)
        # Adam's bias correction: both averages started at 0.
        step = mean * (rate / (1 - BETA_1**updates))
        deviation = (variance / (1 - BETA_2**updates)).sqrt_().add_(EPSILON)
        self.parameters.weights[group.place].addcdiv_(step, deviation, value=-self._rate_factor(group.role))

    def _rate_factor(self, role: Role) -> float:
        if self.plan.optimizer != "muon":
            return 1.0
        return VECTOR_RATE if role is Role.VECTOR else self.plan.embedding_rate


class ScaledAdamW:
    """AdamW with a factor on the learning rate for each parameter, for a pretrained model.

    Such a model has many weights and small batches, so the update's time matters. torch's fused kernel needs one pass.
    """

    adam_start = 0

    def __init__(self, parameters: FlatParameters, factors: Mapping[str, float], plan: Plan) -> None:
        self._factors = factors
        self._weight_decay = plan.weight_decay
        self.momentum = torch.zeros_like(parameters.weights)
        self.variance = torch.zeros_like(parameters.weights)
        self._views = [
            parameters.views(each) for each in (parameters.weights, parameters.gradients, self.momentum, self.variance)
        ]

    def step(self, learning_rate: Tensor, updates: Tensor, is_applied: Tensor) -> None:
        """Take the same arguments as `Optimizer.step`. This reads values from the device, so it cannot be a graph."""
        rate = learning_rate.item()
        for name, factor in self._factors.items() if is_applied else ():
            weights, gradients, means, variances = ([views[name]] for views in self._views)
            adamw(
                weights,
                gradients,
                means,
                variances,
                max_exp_avg_sqs=[],
                state_steps=[updates - 1],  # torch adds one
                fused=True,
                amsgrad=False,
                beta1=BETA_1,
                beta2=BETA_2,
                lr=rate * factor,
                weight_decay=self._weight_decay / factor,
                eps=EPSILON,
                maximize=False,
            )


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring every singular value of each matrix close to 1. `matrices` is [count, rows, columns]."""
    is_tall = matrices.size(1) > matrices.size(2)
    x = matrices.mT if is_tall else matrices  # so that the Gram matrix is the smaller one
    x = x / (torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True) + 1e-12)
    a, b, c = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)  # b G + c G²
        x = torch.baddbmm(x, polynomial, x, beta=a)  # a X + (b G + c G²) X
    return x.mT if is_tall else x
