"""Reading a model's attention, for plots and for finding which source word each target word translates."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mt.engines.engine import Sentences, longest_first
from mt.fast.accelerate import twin
from mt.model.attention import ScaledDotProductAttention, attention_weights
from mt.model.tokens import Tokens
from mt.model.transformer import Transformer
from mt.storage.model import Ability, Model
from mt.text.direction import Direction

Links = list[tuple[int, int]]  # a source word and a target word, counted from 0

BATCH_TOKENS = 1024


class _Sentence(NamedTuple):
    ids: list[int]
    words: np.ndarray  # the number of each token's word


@torch.inference_mode()
def attention_maps(model: Transformer, source_ids: Sequence[int], target_ids: Sequence[int]) -> dict[str, Tensor]:
    """Return one pair's "encoder", "decoder" and "cross" attention, each [layers, heads, queries, keys].

    The ids are those that the two stacks read: the source with its EOS, and the target after the start token.
    """
    seen = _attention(model, Tokens.padded([source_ids], model.device), Tokens.padded([target_ids], model.device))
    return {kind: weights[:, 0] for kind, weights in seen.items()}


@torch.inference_mode()
def _cross_attention(model: Transformer, sources: Sentences, targets: Sentences) -> Tensor:
    """Return the mean of the heads, [layers, pairs, target, source]. The ids are as for `attention_maps`."""
    seen = _attention(model, Tokens.padded(sources, model.device), Tokens.padded(targets, model.device))
    return seen["cross"].float().mean(dim=2)


def _attention(model: Transformer, source: Tokens, target: Tokens) -> dict[str, Tensor]:
    """Return each kind of attention as [layers, pairs, heads, queries, keys]."""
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


def align(model: Model, pairs: Sequence[tuple[str, str]], direction: Direction) -> list[Links]:
    """Return a link for each target word of each pair, in the source's order. Words are separated by spaces.

    A pair with an empty side, or with more tokens than the model can read, has no links.
    """
    sources = _by_words([source for source, _ in pairs], model.tokenizer.encode_untagged)
    targets = _by_words([target for _, target in pairs], model.tokenizer.encode_target)
    links: list[Links] = [[] for _ in pairs]
    found = token_weights(model, [each.ids for each in sources], [each.ids for each in targets], direction)
    for number, weights in found:
        links[number] = _word_links(weights, sources[number], targets[number])
    return links


def token_weights(
    model: Model, sources: Sentences, targets: Sentences, direction: Direction
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each pair's index and its weights, [target tokens, source tokens], in any order. Sources have no tag.

    A pair with an empty side, or with more tokens than the model can read, is left out.
    """
    model.require(Ability.ALIGN_WORDS)
    lead, source_end, target_start = model.tokenizer.frame(direction)
    forced = len(target_start) - 1
    lengths = [max(len(lead) + len(source), len(target)) for source, target in zip(sources, targets, strict=True)]
    usable = [n for n, length in enumerate(lengths) if sources[n] and targets[n] and length <= model.most_tokens]
    for batch in longest_first([lengths[number] for number in usable], lambda longest: BATCH_TOKENS // longest):
        numbers = [usable[index] for index in batch]
        read = [[*lead, *sources[number], *source_end] for number in numbers]
        written = [[*target_start, *targets[number]] for number in numbers]
        weights = torch.stack([_batch_weights(network, read, written) for network in model.transformers]).sum(dim=0)
        for number, own in zip(numbers, weights.cpu().numpy(), strict=True):
            yield number, own[forced : forced + len(targets[number]), len(lead) : len(lead) + len(sources[number])]


def _by_words(texts: list[str], encode: Callable[[Sequence[str]], list[list[int]]]) -> list[_Sentence]:
    split = [text.split() for text in texts]
    encoded = iter(encode(list(chain.from_iterable(split))))
    sentences = []
    for words in split:
        pieces = list(islice(encoded, len(words)))
        numbers = np.repeat(np.arange(len(words)), [len(ids) for ids in pieces])
        sentences.append(_Sentence(list(chain.from_iterable(pieces)), numbers))
    return sentences


def _batch_weights(model: Transformer, sources: list[list[int]], targets: list[list[int]]) -> torch.Tensor:
    """Return how much each target token comes from each source token: [pairs, target tokens, source tokens].

    The lower layers look at the source of the token that the decoder reads (Chen et al., 2020), and the upper ones at
    that of the token which it is about to write.
    """
    attention = _cross_attention(model, sources, targets)
    lower = len(attention) // 2
    return attention[:lower, :, 1:].sum(dim=0) + attention[lower:, :, :-1].sum(dim=0)


def _word_links(by_tokens: np.ndarray, source: _Sentence, target: _Sentence) -> Links:
    weights = np.zeros((target.words[-1] + 1, source.words[-1] + 1))
    np.add.at(weights, np.ix_(target.words, source.words), by_tokens)
    return sorted((int(weights[word].argmax()), word) for word in np.unique(target.words).tolist())
