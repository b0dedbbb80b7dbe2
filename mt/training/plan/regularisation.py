"""The settings that keep a model from memorising its corpus. The more epochs a run has, the stronger they are."""

from mt.settings.schema import Settings, TrainingSettings
from mt.training.batches.copying import FEW_PAIRS

# Corpus sizes, in target tokens. The variety of a large corpus is itself a form of regularisation.
LARGE_CORPUS = 4e6
VERY_LARGE_CORPUS = 20e6

# The number of epochs from which each method is used.
REPEATING_EPOCHS = 10
BOTH_DIRECTIONS_EPOCHS = 15
OVERFITTING_EPOCHS = 30
RDROP_EPOCHS = 50

# A run with time for fewer target tokens is still learning at its end. Heavy dropout and R-Drop only slow it down.
LONG_RUN_TOKENS = 15e6
SHORT_RUN_MEDIUM_DROPOUT_EPOCHS = 50

LIGHT_DROPOUT = 0.1  # as in the paper's base model
MEDIUM_DROPOUT = 0.2
HEAVY_DROPOUT = 0.3  # as in the paper's big model
WEIGHT_DECAY = 0.1
SUBWORD_SAMPLING = 0.1
RDROP_WEIGHT = 2.5
COPYING = 0.65  # A higher share gains nothing. The same is true of joining.
MEDIUM_COPYING = 0.25
LIGHT_COPYING = 0.05
JOINING = 0.2
LIGHT_JOINING = 0.05
SHORT_TEXT = 0.3
LIGHT_SHORT_TEXT = 0.05


def choose_dropout(epochs: float, corpus_tokens: int, *, fine_tuning: bool) -> float:
    if epochs < REPEATING_EPOCHS and not fine_tuning:
        return 0.0  # Dropout slows learning, and a few epochs do not overfit, as augmentation changes each of them.
    if epochs * corpus_tokens < LONG_RUN_TOKENS and not fine_tuning:
        return LIGHT_DROPOUT if epochs < SHORT_RUN_MEDIUM_DROPOUT_EPOCHS else MEDIUM_DROPOUT
    if epochs < REPEATING_EPOCHS or corpus_tokens > VERY_LARGE_CORPUS:
        return LIGHT_DROPOUT
    if epochs < OVERFITTING_EPOCHS or corpus_tokens > LARGE_CORPUS:
        return MEDIUM_DROPOUT
    if fine_tuning:
        return MEDIUM_DROPOUT  # more dropout would erase what the parent model knows
    return HEAVY_DROPOUT


def choose_rdrop(training: TrainingSettings, epochs: float, corpus_tokens: int) -> float:
    """Return the weight of R-Drop, or 0 to turn it off.

    R-Drop doubles the cost of a step, so only a long run gains from it. Without dropout, its two passes would be equal.
    """
    if training.rdrop is not None:
        return training.rdrop
    is_long = epochs >= RDROP_EPOCHS and epochs * corpus_tokens >= LONG_RUN_TOKENS
    if not is_long or corpus_tokens >= VERY_LARGE_CORPUS or training.dropout == 0:
        return 0.0
    return RDROP_WEIGHT


def choose_subword_sampling(epochs: float, *, fine_tuning: bool) -> float:
    """Split pieces only in a run that may overfit. A parent model knows its words only in their usual pieces."""
    return 0.0 if epochs < OVERFITTING_EPOCHS or fine_tuning else SUBWORD_SAMPLING


def choose_both_directions(settings: Settings, epochs: float, epochs_trained: float) -> int:
    """Return the number of epochs that also train the reverse direction, which helps when there are few pairs."""
    if epochs < BOTH_DIRECTIONS_EPOCHS or settings.training.init_from:
        return 0
    if settings.data.two_way or settings.data.mono:  # these runs learn the reverse direction anyway
        return 0
    if settings.training.teacher:  # a teacher's translations are not good source text
        return 0
    return int(epochs_trained / 3)


def choose_copying(pairs: int, corpus_tokens: int, *, fine_tuning: bool) -> float:
    """Return the share of pairs that get a word to copy. `pairs` is the size of one direction.

    A large corpus needs fewer, because it has many names and numbers already. A parent model has learnt to copy them.
    """
    if corpus_tokens > LARGE_CORPUS or fine_tuning:
        return LIGHT_COPYING
    return COPYING if pairs < FEW_PAIRS else MEDIUM_COPYING


def choose_joining(pairs: int, corpus_tokens: int, *, fine_tuning: bool) -> float:
    return JOINING if pairs < FEW_PAIRS and corpus_tokens <= LARGE_CORPUS and not fine_tuning else LIGHT_JOINING


def choose_short_text(corpus_tokens: int, *, fine_tuning: bool) -> float:
    """Return the share of pairs to add.

    They come from a sample, so a large corpus would only repeat them more. A parent model has learnt them already.
    """
    return LIGHT_SHORT_TEXT if corpus_tokens > LARGE_CORPUS or fine_tuning else SHORT_TEXT
