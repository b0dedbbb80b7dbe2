"""Label-smoothed cross-entropy, with R-Drop if wanted, summed over a batch's real tokens."""

from typing import Any

import torch
from torch import Tensor

from mt.model.tokens import Tokens
from mt.model.transformer import Transformer

CHUNK_TOKENS = 256  # their logits stay in the processor's cache
TINY = torch.finfo(torch.float32).tiny


def batch_loss(
    model: Transformer, source: Tokens, target: Tokens, labels: Tensor, smoothing: float, rdrop: float, *, chunked: bool
) -> tuple[Tensor, Tensor]:
    """What to minimise, and its cross-entropy part. R-Drop runs each row twice, and pulls the two results together."""
    passes, real = 2 if rdrop else 1, target.pairs.flatten() > 0
    if rdrop:
        source, target = (Tokens(*(part.repeat(2, 1) for part in side)) for side in (source, target))
    states = model(source, target).reshape(passes, len(real), -1)
    if chunked:
        projection = model.embeddings.output, model.embeddings.output_bias
        return ChunkedLoss.apply(states[:, real], *projection, labels.flatten()[real], smoothing, rdrop)
    log_probs = model.logits(states).log_softmax(dim=-1, dtype=torch.float32)  # [passes, tokens, vocabulary]
    right = log_probs.gather(2, labels.reshape(1, -1, 1).expand(passes, -1, -1))[:, :, 0]
    entropy = -(((1 - smoothing) * right + smoothing * log_probs.mean(dim=-1)).mean(dim=0) * real).sum()
    if not rdrop:
        return entropy, entropy.detach()
    first, second = log_probs
    divergence = ((first.exp() - second.exp()) * (first - second)).sum(dim=-1) / 2  # the mean of both KL directions
    return entropy + rdrop * (divergence * real).sum(), entropy.detach()


class ChunkedLoss(torch.autograd.Function):
    """The same loss, for a CPU. Each chunk of tokens is projected, scored and differentiated at once, so the logits,
    which are by far the largest tensor, never exist whole."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, smoothing: float, rdrop: float
    ) -> tuple[Tensor, Tensor]:
        passes, size = len(states), len(weight)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else weight.dtype
        # Smoothing takes the same off every logit's gradient. That needs only sums, and no pass over the logits.
        share, all_states = smoothing / size, states.sum(dim=(0, 1))
        to_states = (-share * weight.sum(dim=0)).expand_as(states).contiguous()
        to_weight = (-share * all_states).expand_as(weight).contiguous()
        to_bias = None if bias is None else torch.full_like(bias, -share * passes * len(labels))
        entropy = -smoothing * (all_states * weight.mean(dim=0)).sum()
        if bias is not None:
            entropy -= share * passes * len(labels) * bias.sum()
        weight, divergence = weight.to(dtype), torch.zeros(())
        chunk = CHUNK_TOKENS // passes
        # Reused, as fresh memory of this size is slow. R-Drop needs the logits after the softmax, and bf16 must widen.
        for_logits = weight.new_empty(CHUNK_TOKENS * size)
        for_slope = torch.empty(CHUNK_TOKENS * size) if rdrop or dtype != torch.float32 else for_logits
        for start in range(0, len(labels), chunk):
            inputs = states[:, start : start + chunk].to(dtype)
            right = labels[None, start : start + chunk, None].expand(passes, -1, -1)
            logits, slope = (room[: right.numel() * size].view(passes, -1, size) for room in (for_logits, for_slope))
            torch.mm(inputs.flatten(0, 1), weight.T, out=logits.flatten(0, 1))
            if bias is not None:
                logits += bias
            # -log p, smoothed, is log sum exp(logits), less the right logit and the mean logit in their shares.
            entropy += smoothing * logits.gather(2, right).float().sum()
            torch.softmax(logits.float(), -1, out=slope)  # becomes the gradient of the logits
            entropy -= slope.gather(2, right).clamp(min=TINY).log().sum()
            if rdrop:
                gap = logits.float() - logits.flip(0)
                each_way = (slope * gap).sum(dim=-1, keepdim=True)
                divergence += each_way.sum()
                slope.add_(gap.sub_(each_way - 1).mul_(slope).sub_(slope.flip(0)), alpha=rdrop)
            slope.scatter_add_(2, right, slope.new_full(right.shape, smoothing - 1))
            if to_bias is not None:
                to_bias += slope.sum(dim=(0, 1))
            slope = slope.to(dtype)
            to_states[:, start : start + chunk] += slope @ weight
            if dtype == to_weight.dtype:
                to_weight.addmm_(slope.flatten(0, 1).T, inputs.flatten(0, 1))
            else:
                to_weight += slope.flatten(0, 1).T @ inputs.flatten(0, 1)
        ctx.gradients = to_states, to_weight, to_bias
        objective, entropy = (entropy + rdrop * divergence) / passes, entropy / passes
        ctx.mark_non_differentiable(entropy)
        return objective, entropy

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        scale = outer[0] / len(ctx.gradients[0])
        return *(None if gradient is None else gradient * scale for gradient in ctx.gradients), None, None, None
