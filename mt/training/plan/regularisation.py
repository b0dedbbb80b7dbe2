"""What keeps a model from learning its corpus by heart. The more often a run sees each pair, the more it needs."""

from mt.settings.schema import TrainingSettings
from mt.training.batches.copied_words import FEW_PAIRS

# Target tokens. A corpus regularises by its own variety.
LARGE_CORPUS = 4e6
VERY_LARGE_CORPUS = 20e6

# Epochs from which each measure is taken. docs/performance.md says which of them were measured.
SLIGHT_DROPOUT_EPOCHS = 6
REPEATING_EPOCHS = 10
BOTH_DIRECTIONS_EPOCHS = 15
OVERFITTING_EPOCHS = 30
RDROP_EPOCHS = 50

# A run with time for fewer target tokens is still learning at its end. Heavy dropout and R-Drop only hold it back.
LONG_RUN_TOKENS = 15e6
SHORT_RUN_MEDIUM_DROPOUT_EPOCHS = 50

SLIGHT_DROPOUT = 0.05
LIGHT_DROPOUT = 0.1  # the paper's, for its base model
MEDIUM_DROPOUT = 0.2
HEAVY_DROPOUT = 0.3  # the paper's, for its big model
WEIGHT_DECAY = 0.1
SUBWORD_SAMPLING = 0.1
RDROP_WEIGHT = 2.5
COPYING = 0.65
MEDIUM_COPYING = 0.25
LIGHT_COPYING = 0.05
JOINING = 0.2
LIGHT_JOINING = 0.05


def choose_dropout(epochs: float, corpus_tokens: int, copying: float, *, fine_tuning: bool) -> float:
    if epochs < REPEATING_EPOCHS and not fine_tuning:
        # A few passes do not overfit, least of all if most pairs change in each, and dropout slows learning.
        return SLIGHT_DROPOUT if epochs >= SLIGHT_DROPOUT_EPOCHS and copying <= MEDIUM_COPYING else 0.0
    if epochs * corpus_tokens < LONG_RUN_TOKENS and not fine_tuning:
        return LIGHT_DROPOUT if epochs < SHORT_RUN_MEDIUM_DROPOUT_EPOCHS else MEDIUM_DROPOUT
    if epochs < REPEATING_EPOCHS or corpus_tokens > VERY_LARGE_CORPUS:
        return LIGHT_DROPOUT
    if epochs < OVERFITTING_EPOCHS or corpus_tokens > LARGE_CORPUS:
        return MEDIUM_DROPOUT
    if fine_tuning:
        return MEDIUM_DROPOUT  # more would wear away what the parent knows
    return HEAVY_DROPOUT


def choose_weight_decay(*, fine_tuning: bool) -> float:
    """Decay would pull a parent's weights away from what they know."""
    return 0.0 if fine_tuning else WEIGHT_DECAY


def choose_rdrop(training: TrainingSettings, epochs: float, corpus_tokens: int) -> float:
    """It doubles the cost of a step, so it needs time to spare. Without dropout, its two passes would be the same."""
    if training.rdrop is not None:
        return training.rdrop
    is_long = epochs >= RDROP_EPOCHS and epochs * corpus_tokens >= LONG_RUN_TOKENS
    if not is_long or corpus_tokens >= VERY_LARGE_CORPUS or training.dropout == 0:
        return 0.0
    return RDROP_WEIGHT


def choose_subword_sampling(epochs: float, *, fine_tuning: bool) -> float:
    """In a short run it lowered only the loss, and not BLEU. A parent knows its words in their usual pieces."""
    if epochs < OVERFITTING_EPOCHS or fine_tuning:
        return 0.0
    return SUBWORD_SAMPLING


def choose_both_directions(epochs: float, epochs_trained: float, *, fine_tuning: bool) -> int:
    """The first third of a run learns the reverse direction too, which gained 1 BLEU on 2,000 pairs."""
    if epochs < BOTH_DIRECTIONS_EPOCHS or fine_tuning:
        return 0
    return int(epochs_trained / 3)


def choose_copying(pairs: int, corpus_tokens: int, *, fine_tuning: bool) -> float:
    """`pairs` are those of one direction. A larger corpus has more names and numbers of its own, as has a parent's."""
    if corpus_tokens > LARGE_CORPUS or fine_tuning:
        return LIGHT_COPYING
    return COPYING if pairs < FEW_PAIRS else MEDIUM_COPYING


def choose_joining(pairs: int, corpus_tokens: int, *, fine_tuning: bool) -> float:
    return JOINING if pairs < FEW_PAIRS and corpus_tokens <= LARGE_CORPUS and not fine_tuning else LIGHT_JOINING
