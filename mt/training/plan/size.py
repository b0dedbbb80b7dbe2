"""Choosing the size of the vocabulary and of the model."""

from typing import NamedTuple

import torch
from pydantic import ValidationError

from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.settings.loading import load_preset
from mt.settings.schema import Budget, ModelSettings, Settings, first_problem
from mt.storage.weights import count_parameters
from mt.tokenizers.base import Tokenizer
from mt.training.plan.costs import planned_seconds, tokens_per_second

# 8,000 pieces suit 30,000 pairs. The size grows from there, and reaches the usual 32,000 at about a million pairs.
REFERENCE_PAIRS = 30_000
REFERENCE_VOCAB_SIZE = 8000
VOCAB_GROWTH = 0.4  # the size grows with this power of the number of pairs
SMALLEST_VOCAB_SIZE = 1000
LARGEST_VOCAB_SIZE = 32_000
TINY_PARAMETERS = 2_000_000
TOKENS_TO_LEARN_A_PAIR = 100  # a sentence of usual length, seen several times

FEWEST_HEADS = 4
PAPER_D_K = 64
TINY_WIDTH = 128


class Needs(NamedTuple):
    """The number of target tokens that a model size needs in order to beat the next smaller size."""

    in_corpus: float
    trained_on: float


PRESET_NEEDS = {"base": Needs(8e6, 150e6), "small": Needs(150e3, 8e6)}  # the largest first; `tiny` needs nothing


def choose_vocab_size(pairs: int, language_pairs: int, budget: Budget, device: torch.device) -> int:
    """Return a vocabulary size at which each piece is seen often enough to be learnt.

    Both the corpus and the time limit how often that is. Most pieces belong to one language, so the size depends on the
    data of one language pair.
    """
    affordable_tokens = tokens_per_second(TINY_PARAMETERS, device) * planned_seconds(budget, device)
    learnt_pairs = min(pairs, affordable_tokens / TOKENS_TO_LEARN_A_PAIR) / language_pairs
    size = REFERENCE_VOCAB_SIZE * (learnt_pairs / REFERENCE_PAIRS) ** VOCAB_GROWTH
    return min(max(int(round(size, -3)), SMALLEST_VOCAB_SIZE), LARGEST_VOCAB_SIZE)


def plan_size(settings: Settings, tokenizer: Tokenizer, corpus_tokens: int, device: torch.device) -> Settings:
    """Return the settings with a value for each model size that the user did not give."""
    width = settings.model.width
    if width:  # the other sizes follow from a width that was given
        settings = settings.filled({"model.heads": choose_heads(width), "model.feed_forward": choose_d_ff(width)})
    preset = choose_preset(tokenizer, corpus_tokens, settings.training.budget, device)
    return settings.filled({f"model.{key}": value for key, value in preset.model_dump().items()})


def choose_preset(tokenizer: Tokenizer, corpus_tokens: int, budget: Budget, device: torch.device) -> ModelSettings:
    """Return the largest preset for which there is both enough text and enough time."""
    for name, needs in PRESET_NEEDS.items():
        preset = load_preset(name).model
        speed = tokens_per_second(count_parameters(transformer_config(preset, tokenizer)), device)
        if corpus_tokens >= needs.in_corpus and speed * planned_seconds(budget, device) >= needs.trained_on:
            return preset
    return load_preset("tiny").model


def choose_heads(d_model: int) -> int:
    """Return a number of heads that divides the width. Heads are as wide as in the paper, unless that gives too few."""
    heads = max(FEWEST_HEADS, d_model // PAPER_D_K)
    while d_model % heads:
        heads -= 1
    return heads


def choose_d_ff(d_model: int) -> int:
    """Return the feed-forward size: the paper's ratio to the width, or that of `tiny` (Wu et al., 2021) if narrow."""
    return 4 * d_model if d_model > TINY_WIDTH else 2 * d_model


def transformer_config(sizes: ModelSettings, tokenizer: Tokenizer) -> TransformerConfig:
    try:
        return TransformerConfig(vocab_size=len(tokenizer), pad_id=tokenizer.pad_id, **sizes.model_dump())
    except ValidationError as error:
        raise MtError(f"{first_problem(error)}.") from None
