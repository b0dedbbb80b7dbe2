"""Which source word each target word translates, read from the model's attention."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch

from mt.engines.attention import cross_attention
from mt.engines.engine import Sentences, longest_first
from mt.model.transformer import Transformer
from mt.storage.model import Model
from mt.text.direction import Direction

Links = list[tuple[int, int]]  # a source word and a target word, counted from 0

BATCH_TOKENS = 1024


class _Sentence(NamedTuple):
    ids: list[int]
    words: np.ndarray  # the number of each token's word


def align(model: Model, pairs: Sequence[tuple[str, str]], direction: Direction) -> list[Links]:
    """A link for each target word, in the source's order. Words are what spaces separate.

    A pair with an empty side, or with more tokens than the model holds, has none.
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
    """In any order, each pair's number and its [target tokens, source tokens]. The sources are without a tag.

    A pair with an empty side, or with more tokens than the model holds, is left out.
    """
    tokenizer = model.tokenizer
    tag = tokenizer.tag_for(direction)
    lead = [tokenizer.ids[tag]] if tag else []
    lengths = [max(len(lead) + len(source), len(target)) for source, target in zip(sources, targets, strict=True)]
    usable = [n for n, length in enumerate(lengths) if sources[n] and targets[n] and length <= model.most_tokens]
    for batch in longest_first([lengths[number] for number in usable], lambda longest: BATCH_TOKENS // longest):
        numbers = [usable[index] for index in batch]
        read = [[*lead, *sources[number], tokenizer.eos_id] for number in numbers]
        written = [[tokenizer.decoder_start_id, *targets[number]] for number in numbers]
        weights = torch.stack([_batch_weights(member, read, written) for member in model.members]).sum(dim=0)
        for number, own in zip(numbers, weights.cpu().numpy(), strict=True):
            yield number, own[: len(targets[number]), len(lead) : len(lead) + len(sources[number])]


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
    """[pairs, target tokens, source tokens].

    The lower layers look at the source of the token that the decoder reads (Chen et al., 2020), and the upper ones at
    that of the token which it is about to write.
    """
    attention = cross_attention(model, sources, targets)
    lower = len(attention) // 2
    return attention[:lower, :, 1:].sum(dim=0) + attention[lower:, :, :-1].sum(dim=0)


def _word_links(by_tokens: np.ndarray, source: _Sentence, target: _Sentence) -> Links:
    weights = np.zeros((target.words[-1] + 1, source.words[-1] + 1))
    np.add.at(weights, np.ix_(target.words, source.words), by_tokens)
    return sorted((int(weights[word].argmax()), word) for word in np.unique(target.words).tolist())
