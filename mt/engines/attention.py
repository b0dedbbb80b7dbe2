"""Looking at what a model attends to."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mt.engines.engine import Sentences
from mt.fast.accelerate import twin
from mt.model.attention import ScaledDotProductAttention, attention_weights
from mt.model.tokens import Tokens
from mt.model.transformer import Transformer


@torch.inference_mode()
def attention_maps(model: Transformer, source_ids: Sequence[int], target_ids: Sequence[int]) -> dict[str, Tensor]:
    """One pair's "encoder", "decoder" and "cross" attention, each [layers, heads, queries, keys].

    The ids are those that the two stacks read: the source with its end mark, and the target after the start token.
    """
    seen = _attention(model, Tokens.padded([source_ids], model.device), Tokens.padded([target_ids], model.device))
    return {kind: weights[:, 0] for kind, weights in seen.items()}


@torch.inference_mode()
def cross_attention(model: Transformer, sources: Sentences, targets: Sentences) -> Tensor:
    """[layers, pairs, target length, source length], the mean of the heads. The ids are as for `attention_maps`."""
    seen = _attention(model, Tokens.padded(sources, model.device), Tokens.padded(targets, model.device))
    return seen["cross"].float().mean(dim=2)


def _attention(model: Transformer, source: Tokens, target: Tokens) -> dict[str, Tensor]:
    """Each is [layers, pairs, heads, queries, keys]."""
    seen: list[Tensor] = []

    def record(_attention: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        query, key, _value, mask = inputs
        seen.append(attention_weights(query, key, mask))

    watched = twin(model)
    for module in watched.modules():
        if isinstance(module, ScaledDotProductAttention):
            module.register_forward_pre_hook(record)
    watched(source, target)

    encoder = seen[: model.config.encoder_layers]
    decoder = seen[model.config.encoder_layers :]  # each layer attends to the target, and then to the source
    return {"encoder": torch.stack(encoder), "decoder": torch.stack(decoder[::2]), "cross": torch.stack(decoder[1::2])}
