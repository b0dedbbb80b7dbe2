"""The size of the vocabulary and of the model."""

from typing import NamedTuple

from pydantic import ValidationError

from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.settings.budget import Budget
from mt.settings.loading import load_settings
from mt.settings.schema import ModelSettings, Settings, first_problem
from mt.storage.weights import count_parameters
from mt.tokenizers.base import Tokenizer
from mt.training.distributed import Ranks
from mt.training.plan.speed import planned_seconds, tokens_per_second

# On Multi30k's 30,000 pairs, 8,000 pieces beat fewer. This reaches the usual 32,000 at about a million pairs.
REFERENCE_PAIRS = 30_000
REFERENCE_VOCAB_SIZE = 8000
VOCAB_GROWTH = 0.4  # the exponent of the number of pairs
SMALLEST_VOCAB_SIZE = 1000
LARGEST_VOCAB_SIZE = 32_000
TINY_PARAMETERS = 2_000_000
TOKENS_TO_LEARN_A_PAIR = 100  # a sentence of usual length, seen several times

FEWEST_HEADS = 4
PAPER_D_K = 64
TINY_WIDTH = 128


class Needs(NamedTuple):
    """The target tokens without which a size does no better than the next smaller one."""

    in_corpus: float
    trained_on: float


PRESET_NEEDS = {"base": Needs(8e6, 150e6), "small": Needs(150e3, 8e6)}  # the largest first; `tiny` needs nothing


def choose_vocab_size(pairs: int, language_pairs: int, budget: Budget, ranks: Ranks) -> int:
    """Each piece must be seen often enough to be learnt, both in the corpus and in the time that there is.

    Most pieces belong to one language, so what counts is the share of one language pair.
    """
    affordable_tokens = tokens_per_second(TINY_PARAMETERS, ranks) * planned_seconds(budget, ranks)
    learnt_pairs = min(pairs, affordable_tokens / TOKENS_TO_LEARN_A_PAIR) / language_pairs
    size = REFERENCE_VOCAB_SIZE * (learnt_pairs / REFERENCE_PAIRS) ** VOCAB_GROWTH
    return min(max(int(round(size, -3)), SMALLEST_VOCAB_SIZE), LARGEST_VOCAB_SIZE)


def plan_size(settings: Settings, tokenizer: Tokenizer, corpus_tokens: int, ranks: Ranks) -> Settings:
    width = settings.model.width
    if width:  # the other sizes follow from a width that was given
        settings = settings.filled({"model.heads": choose_heads(width), "model.feed_forward": choose_d_ff(width)})
    preset = choose_preset(tokenizer, corpus_tokens, settings.training.budget, ranks)
    return settings.filled({f"model.{key}": value for key, value in preset.model_dump().items()})


def choose_preset(tokenizer: Tokenizer, corpus_tokens: int, budget: Budget, ranks: Ranks) -> ModelSettings:
    """The largest for which there is both enough text and enough time."""
    for name, needs in PRESET_NEEDS.items():
        preset = _preset(name)
        speed = tokens_per_second(count_parameters(transformer_config(preset, tokenizer)), ranks)
        if corpus_tokens >= needs.in_corpus and speed * planned_seconds(budget, ranks) >= needs.trained_on:
            return preset
    return _preset("tiny")


def choose_heads(d_model: int) -> int:
    """Heads as wide as the paper's, but enough of them to attend to several things. They must divide the width."""
    heads = max(FEWEST_HEADS, d_model // PAPER_D_K)
    while d_model % heads:
        heads -= 1
    return heads


def choose_d_ff(d_model: int) -> int:
    """The paper's ratio, or for a narrow model that of `tiny` (Wu et al., 2021)."""
    return 4 * d_model if d_model > TINY_WIDTH else 2 * d_model


def transformer_config(sizes: ModelSettings, tokenizer: Tokenizer) -> TransformerConfig:
    try:
        return TransformerConfig(vocab_size=len(tokenizer), pad_id=tokenizer.pad_id, **sizes.model_dump())
    except ValidationError as error:
        raise MtError(f"{first_problem(error)}.") from None


def _preset(name: str) -> ModelSettings:
    return load_settings(name, overrides=[], given={}).model
