"""Label-smoothed cross-entropy (section 5.4 of the paper), with R-Drop if wanted, summed over the real tokens."""

from collections.abc import Callable

import torch
from torch import Tensor

from mt.fast.output_layer import OutputLayer
from mt.model.tokens import Tokens
from mt.storage.weights import Network

# `plain_loss`, or a faster function with the same result.
Criterion = Callable[[OutputLayer, Tensor, Tensor, Tensor, float, float], tuple[Tensor, Tensor]]


def batch_loss(
    model: Network,
    source: Tokens,
    target: Tokens,
    labels: Tensor,
    *,
    smoothing: float,
    rdrop: float,
    criterion: Criterion,
) -> tuple[Tensor, Tensor]:
    """Return the loss to minimise, and the cross-entropy that is part of it.

    R-Drop (Liang et al., 2021) runs each row twice, with different dropout, and pulls the two results together.
    """
    is_real = target.is_real.flatten()
    passes = 1
    if rdrop:
        passes = 2
        source = _twice(source)
        target = _twice(target)
    states = model(source, target).reshape(passes, len(is_real), -1)
    return criterion(model.embeddings, states, labels.flatten(), is_real, smoothing, rdrop)


def plain_loss(
    embeddings: OutputLayer, states: Tensor, labels: Tensor, is_real: Tensor, smoothing: float, rdrop: float
) -> tuple[Tensor, Tensor]:
    """Return the loss and the cross-entropy. `states` is [passes, tokens, d_model]. The other tensors are [tokens]."""
    log_probs = embeddings.logits(states).log_softmax(dim=-1, dtype=torch.float32)  # [passes, tokens, vocabulary]
    cross_entropy = (smoothed_cross_entropy(log_probs, labels, smoothing).mean(dim=0) * is_real).sum()
    objective = cross_entropy
    if rdrop:
        first, second = log_probs
        objective = objective + rdrop * (symmetric_divergence(first, second) * is_real).sum()
    return objective, cross_entropy.detach()


def smoothed_cross_entropy(log_probs: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Return the loss of each token: [passes, tokens]. The label gets 1 - ε, and all pieces share ε equally."""
    label_ids = labels[None, :, None].expand(len(log_probs), -1, -1)
    of_label = log_probs.gather(2, label_ids)[:, :, 0]
    of_all = log_probs.mean(dim=-1)
    return -((1 - smoothing) * of_label + smoothing * of_all)


def symmetric_divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Return the mean of KL(p‖q) and KL(q‖p) for each token: [tokens]."""
    return ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum(dim=-1) / 2


def _twice(tokens: Tokens) -> Tokens:
    return Tokens(*(tensor.repeat(2, 1) for tensor in tokens))
