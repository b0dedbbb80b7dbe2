"""Clipping, Muon, AdamW and the moving average of the weights, as one update that never reads a value back.

Every parameter is a view of one flat tensor, in which matrices of one shape adjoin. So an update is a few large
operations, and the gradients of several devices are summed in one call.
"""

import copy
import math
from itertools import groupby

import torch
from torch import Tensor

from mt.model.transformer import Transformer
from mt.settings.schema import TrainingSettings
from mt.storage.weights import stored_name

FIRST_MOMENTUM, LAST_MOMENTUM, MOMENTUM_STEPS = 0.85, 0.95, 10_000  # early gradients go stale quickly
# Beside Muon, AdamW's rate is scaled: a word is seen seldom, while a post-norm gain acts on all that follows it.
EMBEDDING_RATE, VECTOR_RATE = 2.0, 0.1
TUNED_EMBEDDING_RATE = 0.1  # AdamW pushes every word that the new data lacks down at its full rate
BETAS, EPSILON = (0.9, 0.98), 1e-9  # the paper's
NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5  # Jordan et al., 2024
FP16_SCALE, FP16_GROWTH = 2.0**14, 2 ** (1 / 1000)  # fp16 needs a loss scale: it halves on overflow, and creeps up
WILD_LOSS = 3  # times the loss of a uniform guess


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring every singular value of each of [count, rows, columns] near to 1."""
    tall = matrices.size(1) > matrices.size(2)
    x = matrices.mT if tall else matrices
    x = x / (torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True) + 1e-12)
    for a, b, c in NEWTON_SCHULZ:
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x


class Optimizer:
    def __init__(self, model: Transformer, settings: TrainingSettings, precision: torch.dtype) -> None:
        self.settings, self.precision = settings, precision
        self.averaged = copy.deepcopy(model).eval().requires_grad_(False)
        self._wild_loss = WILD_LOSS * math.log(model.config.vocab_size)
        parameters = dict(model.named_parameters())

        def family(name: str) -> tuple[int, tuple[int, ...]]:
            """0 takes Muon; 1 takes AdamW; 2 takes AdamW with no weight decay."""
            if parameters[name].dim() == 1:
                return 2, ()
            muon = settings.optimizer == "muon" and name.startswith(("encoder.", "decoder."))
            return (0, tuple(parameters[name].shape)) if muon else (1, ())

        self._slices: dict[str, tuple[slice, torch.Size]] = {}
        self._stacks: list[tuple[slice, tuple[int, ...]]] = []
        at, ends = 0, [0, 0, 0]
        for (kind, shape), names in groupby(sorted(parameters, key=family), key=family):
            start = at
            for name in names:
                self._slices[name] = slice(at, at := at + parameters[name].numel()), parameters[name].shape
            ends[kind] = at
            if kind == 0:
                self._stacks.append((slice(start, at), shape))
        self._decayed = slice(0, ends[1])
        embedding_rate = TUNED_EMBEDDING_RATE if settings.init_from else EMBEDDING_RATE
        factors = (embedding_rate, VECTOR_RATE) if settings.optimizer == "muon" else (1.0, 1.0)
        self._adam = [(slice(ends[0], ends[1]), factors[0]), (slice(ends[1], at), factors[1])]

        self.weights = torch.cat([parameters[name].detach().flatten() for name in self._slices])
        self.average = self.weights.clone()
        self.momentum, self.variance = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self.sums = self.weights.new_zeros(at + 1)  # what a backward pass adds to: the gradients, and then the loss
        self.gradients, self.loss = self.sums[:-1], self.sums[-1]
        for name, averaged in self.averaged.named_parameters():
            parameters[name].data = self._view(self.weights, name)
            parameters[name].grad = self._view(self.gradients, name)
            averaged.data = self._view(self.average, name)
        # The decoder starts from the padding's embedding, which must stay as it is.
        self._frozen = [
            (table.data[model.config.pad_id], table.grad[model.config.pad_id]) for table in model.embeddings.matrices
        ]

        self.learning_rate, self.updates, self.bad_steps = (self.weights.new_zeros(()) for _ in range(3))
        self.loss_scale = self.weights.new_full((), FP16_SCALE if precision == torch.float16 else 1.0)
        self.recent = self.weights.new_zeros(2)  # since they were last read: the sum of the losses, and their number

    def _view(self, flat: Tensor, name: str) -> Tensor:
        span, shape = self._slices[name]
        return flat[span].view(shape)

    def start_from(self, model: Transformer) -> None:
        for name, tensor in model.state_dict().items():
            self._view(self.weights, name).copy_(tensor)
        self.average.copy_(self.weights)

    def state(self) -> dict[str, Tensor]:
        """Views of all that a checkpoint must hold."""
        flats = {"weights": self.weights, "average": self.average, "momentum": self.momentum, "variance": self.variance}
        state = {
            f"{kind}.{stored_name(name)}": self._view(flat, name)
            for kind, flat in flats.items()
            for name in self._slices
        }
        return state | {"updates": self.updates, "bad_steps": self.bad_steps}

    @torch.no_grad()
    def update(self) -> None:
        """Apply the gradients and clear them. If they are not finite, every rate is 0, so nothing changes."""
        settings, gradients = self.settings, self.gradients
        kept = [row.clone() for row, _ in self._frozen]
        for _, gradient in self._frozen:
            gradient.zero_()
        norm = torch.linalg.vector_norm(gradients) / self.loss_scale
        finite = (norm + self.loss).isfinite()
        go = finite.float()
        clipping = (settings.clip_norm / (norm + 1e-6)).clamp(max=1) if settings.clip_norm else 1
        gradients.mul_(clipping / self.loss_scale * go).nan_to_num_(0, 0, 0)
        self.updates += go
        updates, rate = self.updates.clamp(min=1), self.learning_rate * go

        self.weights[self._decayed] *= 1 - rate * (settings.weight_decay or 0)
        beta = FIRST_MOMENTUM + (LAST_MOMENTUM - FIRST_MOMENTUM) * (updates / MOMENTUM_STEPS).clamp(max=1)
        for span, shape in self._stacks:
            self.momentum[span].lerp_(gradients[span], (1 - beta) * go)
            nesterov = gradients[span].lerp(self.momentum[span], beta).view(-1, *shape)
            direction = orthogonalise(nesterov.bfloat16() if self.precision == torch.bfloat16 else nesterov)
            # Scaled to be as large as a step of AdamW, so that the two share a learning rate.
            self.weights[span].view(-1, *shape).addcmul_(direction, rate, value=-0.2 * max(shape) ** 0.5)
        for span, factor in self._adam:
            mean, variance = self.momentum[span], self.variance[span]
            mean.lerp_(gradients[span], (1 - BETAS[0]) * go)
            variance.lerp_(gradients[span].square(), (1 - BETAS[1]) * go)
            spread = (variance / (1 - BETAS[1] ** updates)).sqrt_().add_(EPSILON)
            self.weights[span].addcdiv_(mean * (rate / (1 - BETAS[0] ** updates)), spread, value=-factor)
        for (row, _), old in zip(self._frozen, kept, strict=True):
            row.copy_(old)
        # The average reaches further back as the run goes on, so it needs no knowledge of the budget.
        self.average.lerp_(self.weights, go * (2 / (settings.average * updates)).clamp(max=1))

        if self.precision == torch.float16:
            self.loss_scale *= torch.where(finite, FP16_GROWTH, 0.5)
        self.bad_steps.add_(1).mul_(~(finite & (self.loss < self._wild_loss)))
        self.recent += torch.stack([self.loss.nan_to_num(0, 0, 0) * go, go])
        self.sums.zero_()
