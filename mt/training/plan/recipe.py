"""How a model of a given size is trained: for how long, at what rate, and how often it is validated."""

import math
from typing import NamedTuple

from mt.model.config import TransformerConfig
from mt.settings.schema import Settings, TrainingSettings
from mt.storage.weights import count_parameters
from mt.training.distributed import Ranks
from mt.training.plan import regularisation
from mt.training.plan.batch import batch_for_steps, batch_for_tokens
from mt.training.plan.costs import MBR_COST, TEACHER_TIME_SHARE, TUNING_COST, VALIDATION_COST
from mt.training.plan.speed import planned_seconds, tokens_per_second

TRAINING_SHARE = 0.9  # of the time. The rest goes to starting, validating and saving.

# The epochs of a run with no budget. A corpus of Multi30k's size can use 60, and a larger one fewer.
REFERENCE_CORPUS_TOKENS = 400_000
REFERENCE_EPOCHS = 60
EPOCHS_DECLINE = 0.2  # the exponent of the corpus's size
FEWEST_EPOCHS = 15
MOST_EPOCHS = 100
FINE_TUNING_EPOCHS = 10

# The best learning rate that was measured for Muon, and the run that it holds for.
REFERENCE_RATE = 0.01
REFERENCE_WIDTH = 128
REFERENCE_STEPS = 1500
ADAMW_RATE_SHARE = 0.25
FINE_TUNING_RATE_SHARE = 0.4
EMBEDDING_RATE = 2.0  # a word is seen seldom
FINE_TUNED_EMBEDDING_RATE = 0.1  # AdamW pushes every word that the new data lacks down at its full rate

# A sampled softmax repays only where it leaves out most of the vocabulary.
FEWEST_PIECES_TO_SAMPLE = 6000
SAMPLED_SHARE = 1 / 8
SAMPLED_SPEED_GAIN = 1.3

FEWEST_VALID_PAIRS = 100
FEWEST_IN_A_DIRECTION = 50
MOST_VALID_PAIRS = 2000
VALID_TOKEN_SHARE = 0.012  # of the tokens that are trained on, so that a short run still validates a few times
VALIDATION_TIME_SHARE = 0.05
MOST_VALIDATIONS = 25
# What a validation takes beside its tokens, which no GPU shortens.
SCORED_PAIRS_PER_SECOND = 1000
VALIDATION_START_SECONDS = 0.25
OVERFITTING_VALIDATIONS = 10
EPOCHS_BETWEEN_VALIDATIONS = 3
FEWEST_STEPS_BETWEEN_VALIDATIONS = 50

TUNING_TOKEN_SHARE = 0.05  # of the run's cost
FEWEST_TUNING_PAIRS = 50
MOST_TUNING_PAIRS = 1000
SYNTHETIC_TOKEN_SHARE = 0.05  # in each round. A run then sees each synthetic pair a few times.
FEWEST_SYNTHETIC_PAIRS = 100


class CorpusStats(NamedTuple):
    pairs: int
    """For each pair of languages, on average."""
    target_tokens: int
    valid_pairs: int
    valid_tokens: int
    directions: int = 1
    back_translated_lines: int = 0
    is_new_language: bool = False
    """Whether it has a language that the parent model lacks."""


def plan_recipe(settings: Settings, config: TransformerConfig, corpus: CorpusStats, ranks: Ranks) -> Settings:
    training = settings.training
    fine_tuning = bool(training.init_from)
    sampled_pieces = choose_sampled_pieces(training, config.vocab_size, ranks)
    speed = tokens_per_second(count_parameters(config), ranks) * (SAMPLED_SPEED_GAIN if sampled_pieces else 1)
    affordable = TRAINING_SHARE * speed * planned_seconds(training.budget, ranks)
    if training.teacher and training.minutes:
        affordable *= 1 - TEACHER_TIME_SHARE
    tokens = _tokens_to_train(training, corpus.target_tokens, affordable)
    epochs = tokens / corpus.target_tokens  # how much there is time to overfit, which R-Drop does not lessen

    rdrop = regularisation.choose_rdrop(training, epochs, corpus.target_tokens)
    if rdrop:  # two passes over everything
        speed /= 2
        if not (training.steps or training.epochs):
            tokens = min(tokens, affordable / 2)
    epochs_trained = tokens / corpus.target_tokens

    if training.batch_tokens:
        batch_tokens = training.batch_tokens
    elif training.steps:
        batch_tokens = batch_for_steps(training.steps, corpus.target_tokens)
    else:
        batch_tokens = batch_for_tokens(tokens, corpus.target_tokens, config.d_model, ranks)
    steps = max(tokens / batch_tokens, 1)
    valid_pairs = training.valid_pairs or choose_valid_pairs(tokens, corpus)
    both_directions = regularisation.choose_both_directions(epochs, epochs_trained, fine_tuning=fine_tuning)
    if settings.data.two_way or settings.data.mono:  # these learn the reverse already
        both_directions = 0
    if training.teacher:  # its translations are not text to learn to read
        both_directions = 0
    copying = regularisation.choose_copying(corpus.pairs, corpus.target_tokens, fine_tuning=fine_tuning)
    choices = {
        "batch_tokens": batch_tokens,
        "learning_rate": choose_learning_rate(training, config.d_model, steps),
        "embedding_rate": choose_embedding_rate(knows_the_words=fine_tuning and not corpus.is_new_language),
        "weight_decay": regularisation.choose_weight_decay(fine_tuning=fine_tuning),
        "dropout": regularisation.choose_dropout(epochs, corpus.target_tokens, copying, fine_tuning=fine_tuning),
        "rdrop": rdrop,
        "sampled_pieces": 0 if rdrop else sampled_pieces,
        "copying": copying,
        "joining": regularisation.choose_joining(corpus.pairs, corpus.target_tokens, fine_tuning=fine_tuning),
        "subword_sampling": regularisation.choose_subword_sampling(epochs, fine_tuning=fine_tuning),
        "both_directions": both_directions,
        "valid_pairs": valid_pairs,
        "validate_every": choose_validate_every(valid_pairs, corpus, speed, batch_tokens, steps),
        "tuning_pairs": choose_tuning_pairs(tokens, corpus),
        "synthetic_pairs": choose_synthetic_pairs(tokens, corpus),
    }
    if not training.validate_every:
        choices["validations"] = choose_validations(epochs, steps)
    if not training.budget.is_given:
        if epochs_trained >= 1:
            choices["epochs"] = round(epochs_trained)
        else:
            choices["steps"] = round(steps)
    return settings.filled({f"training.{key}": value for key, value in choices.items()})


def choose_epochs(corpus_tokens: int, *, fine_tuning: bool) -> float:
    """As many as the corpus can use."""
    if fine_tuning:
        return FINE_TUNING_EPOCHS
    epochs = REFERENCE_EPOCHS * (REFERENCE_CORPUS_TOKENS / corpus_tokens) ** EPOCHS_DECLINE
    return min(max(epochs, FEWEST_EPOCHS), MOST_EPOCHS)


def choose_learning_rate(training: TrainingSettings, d_model: int, steps: float) -> float:
    """A wider model adds up more changes in each of its outputs, and a longer run has time for smaller steps."""
    narrowness = REFERENCE_WIDTH / max(d_model, REFERENCE_WIDTH)
    shortness = min(1, (REFERENCE_STEPS / steps) ** 0.25)
    rate = REFERENCE_RATE * narrowness * shortness
    if training.optimizer == "adamw":
        rate *= ADAMW_RATE_SHARE
    if training.init_from:  # a wide parent knows more, and has more to lose
        rate *= FINE_TUNING_RATE_SHARE * narrowness**1.5
    return float(f"{rate:.2g}")


def choose_sampled_pieces(training: TrainingSettings, vocab_size: int, ranks: Ranks) -> int:
    """A GPU's graphs need the same shapes in each step. A parent has to keep the words that the new data lacks."""
    if training.sampled_pieces is not None:
        return training.sampled_pieces
    if ranks.device.type != "cpu" or training.init_from or vocab_size < FEWEST_PIECES_TO_SAMPLE:
        return 0
    return round(SAMPLED_SHARE * vocab_size)


def choose_embedding_rate(*, knows_the_words: bool) -> float:
    return FINE_TUNED_EMBEDDING_RATE if knows_the_words else EMBEDDING_RATE


def choose_valid_pairs(tokens: float, corpus: CorpusStats) -> int:
    affordable = int(VALID_TOKEN_SHARE * tokens * corpus.valid_pairs / corpus.valid_tokens)
    fewest = max(FEWEST_VALID_PAIRS, FEWEST_IN_A_DIRECTION * corpus.directions)
    return min(max(affordable, fewest), MOST_VALID_PAIRS, corpus.valid_pairs)


def choose_validate_every(valid_pairs: int, corpus: CorpusStats, speed: float, batch_tokens: int, steps: float) -> int:
    """As often as a small share of the time allows. Validating a token costs about as much as training on it."""
    tokens = valid_pairs * corpus.valid_tokens / corpus.valid_pairs
    seconds = tokens / speed + valid_pairs / SCORED_PAIRS_PER_SECOND + VALIDATION_START_SECONDS
    steps_between = seconds / VALIDATION_TIME_SHARE * speed / batch_tokens
    return math.ceil(max(steps_between, steps / MOST_VALIDATIONS))


def choose_validations(epochs: float, steps: float) -> int:
    """A run that sees its pairs many times may pass its best, and has to notice when."""
    wanted = min(epochs / EPOCHS_BETWEEN_VALIDATIONS, steps / FEWEST_STEPS_BETWEEN_VALIDATIONS, OVERFITTING_VALIDATIONS)
    return max(int(wanted), 1)


def choose_tuning_pairs(tokens: float, corpus: CorpusStats) -> int:
    """None, if the run is too short to pay for enough of them, or the validation set is too small to tell."""
    pair_cost = VALIDATION_COST * (TUNING_COST + MBR_COST) * corpus.valid_tokens / corpus.valid_pairs
    affordable = int(TUNING_TOKEN_SHARE * tokens / pair_cost)
    pairs = min(affordable, corpus.valid_pairs, MOST_TUNING_PAIRS)
    return pairs if pairs >= FEWEST_TUNING_PAIRS else 0


def choose_synthetic_pairs(tokens: float, corpus: CorpusStats) -> int:
    affordable = int(SYNTHETIC_TOKEN_SHARE * tokens * corpus.valid_pairs / corpus.valid_tokens)
    return min(max(affordable, FEWEST_SYNTHETIC_PAIRS), corpus.back_translated_lines)


def _tokens_to_train(training: TrainingSettings, corpus_tokens: int, affordable: float) -> float:
    if training.minutes:
        return affordable
    if training.steps:
        return training.steps * (training.batch_tokens or batch_for_steps(training.steps, corpus_tokens))
    if training.epochs:
        return training.epochs * corpus_tokens
    return min(affordable, corpus_tokens * choose_epochs(corpus_tokens, fine_tuning=bool(training.init_from)))
