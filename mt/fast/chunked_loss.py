"""The loss of `mt.training.loss`, for a CPU.

Each chunk of tokens is projected, scored and differentiated at once. So the logits, which are by far the largest
tensor of a step, never exist all at once. With p = softmax(logits), a smoothing of ε and a vocabulary of V:

    cross-entropy = -log p[label] + ε logits[label] - ε mean(logits)
    its gradient  = p - (1 - ε) onehot(label) - ε / V

The last term of each is linear in the weights, so it needs only sums, and no pass over the logits.

With a shortlist, a piece that stands for n pieces is counted n times, both in the softmax's sum and in the mean.
"""

from typing import Any

import torch
from torch import Tensor

from mt.fast.output_layer import OutputLayer
from mt.fast.shortlist import Shortlist

CHUNK_TOKENS = 256  # few enough that their logits stay in the processor's cache
LEAST_PROBABILITY = torch.finfo(torch.float32).tiny  # 0 has no logarithm


def chunked_loss(
    embeddings: OutputLayer,
    states: Tensor,
    labels: Tensor,
    is_real: Tensor,
    smoothing: float,
    rdrop: float,
    shortlist: Shortlist | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the objective and the cross-entropy, each summed over the real tokens.

    A shortlist must contain every label, and each label must stand for itself alone.
    """
    weight = embeddings.output_rows(shortlist.ids if shortlist else None)
    bias = embeddings.output_bias
    labels = labels[is_real]
    stands_for = None
    if shortlist:
        ids, stands_for = shortlist
        bias = None if bias is None else bias[ids]
        labels = torch.searchsorted(ids, labels)
    states = states[:, is_real]
    passes = len(states)
    size = CHUNK_TOKENS // passes
    with torch.no_grad():
        sums = _Sums(states, weight, bias, stands_for, smoothing, rdrop)
        for start in range(0, len(labels), size):
            chunk = slice(start, start + size)
            sums.grad_states[:, chunk] += sums.add_chunk(states[:, chunk], labels[chunk])
    return _Objective.apply(sums, states, weight, bias), sums.cross_entropy / passes


class _Objective(torch.autograd.Function):
    """The link to autograd. The gradients are known already, so the backward pass only scales them."""

    @staticmethod
    def forward(ctx: Any, sums: "_Sums", states: Tensor, _weight: Tensor, _bias: Tensor | None) -> Tensor:
        ctx.passes = len(states)
        ctx.gradients = (sums.grad_states, sums.grad_weight, sums.grad_bias)
        return (sums.cross_entropy + sums.rdrop * sums.divergence) / ctx.passes

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        scale = grad_outputs[0] / ctx.passes
        grad_states, grad_weight, grad_bias = ctx.gradients
        if grad_bias is not None:
            grad_bias = grad_bias * scale
        if grad_weight is not None:
            grad_weight = grad_weight * scale
        return None, grad_states * scale, grad_weight, grad_bias


class _Sums:
    """The loss and its gradients, summed over the passes and the chunks so far."""

    def __init__(
        self,
        states: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        stands_for: Tensor | None,
        smoothing: float,
        rdrop: float,
    ) -> None:
        """Start with the terms that need no logits. `states` is [passes, tokens, d_model]."""
        self.smoothing = smoothing
        self.rdrop = rdrop
        passes, tokens, _ = states.shape
        vocab_size = len(weight)
        shares = torch.ones(vocab_size) if stands_for is None else stands_for
        smoothed = smoothing * shares / shares.sum()  # the probability that smoothing gives each piece
        summed_states = states.sum(dim=(0, 1))
        summed_weight = (smoothed[:, None] * weight).sum(dim=0)
        self.cross_entropy = -(summed_states * summed_weight).sum()
        self.divergence = torch.zeros(())
        self.grad_states = (-summed_weight).expand_as(states).contiguous()
        self.grad_weight = -smoothed[:, None] * summed_states if weight.requires_grad else None
        self.grad_bias = None
        self.offsets = None if stands_for is None else stands_for.log()  # added to the logits
        if bias is not None:
            self.cross_entropy -= passes * tokens * (smoothed * bias).sum()
            self.grad_bias = -passes * tokens * smoothed
            self.offsets = bias + shares.log()

        self.dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else weight.dtype
        self.weight = weight.to(self.dtype)
        # Every chunk reuses this memory, as allocating so much is slow.
        self._logits = self.weight.new_empty(CHUNK_TOKENS, vocab_size)
        # The softmax may overwrite the logits, unless R-Drop still needs them or they are not fp32.
        in_place = not rdrop and self.dtype == torch.float32
        self._probs = self._logits if in_place else torch.empty(CHUNK_TOKENS, vocab_size)

    def add_chunk(self, states: Tensor, labels: Tensor) -> Tensor:
        """Add the loss of states [passes, tokens, d_model] with labels [tokens], and return their gradient."""
        inputs = states.to(self.dtype).flatten(0, 1)
        logits = torch.mm(inputs, self.weight.T, out=self._logits[: len(inputs)])
        if self.offsets is not None:
            logits += self.offsets
        grad_logits = self._score(logits, labels.repeat(len(states))[:, None])

        if self.grad_bias is not None:
            self.grad_bias += grad_logits.sum(dim=0)
        grad_logits = grad_logits.to(self.dtype)
        if self.grad_weight is not None and self.dtype == self.grad_weight.dtype:
            self.grad_weight.addmm_(grad_logits.T, inputs)
        elif self.grad_weight is not None:
            self.grad_weight += grad_logits.T @ inputs
        return (grad_logits @ self.weight).view(states.shape)

    def _score(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Add to the loss, and return the gradient of the logits: [passes * tokens, vocabulary]."""
        self.cross_entropy += self.smoothing * logits.gather(1, labels).float().sum()
        probs = torch.softmax(logits.float(), dim=-1, out=self._probs[: len(logits)])
        self.cross_entropy -= probs.gather(1, labels).clamp(min=LEAST_PROBABILITY).log().sum()

        grad_logits = probs
        if self.rdrop:
            grad_divergence = self._add_divergence(logits.unflatten(0, (2, -1)), probs.unflatten(0, (2, -1)))
            grad_logits.add_(grad_divergence.flatten(0, 1), alpha=self.rdrop)
        return grad_logits.scatter_add_(1, labels, grad_logits.new_full(labels.shape, self.smoothing - 1))

    def _add_divergence(self, logits: Tensor, probs: Tensor) -> Tensor:
        """Add KL(p‖q) + KL(q‖p) of the two passes, and return its gradient. Each tensor is [2, tokens, vocabulary].

        With gap = p's logits - q's logits, the sum is E_p[gap] + E_q[-gap], as the softmaxes' normalisers cancel. Its
        gradient at p's logits is p (gap - E_p[gap] + 1) - q.
        """
        gap = logits.float() - logits.flip(0)
        expected_gap = (probs * gap).sum(dim=-1, keepdim=True)
        self.divergence += expected_gap.sum()
        gradient = gap.sub_(expected_gap - 1)
        gradient *= probs
        gradient -= probs.flip(0)
        return gradient
