"""How to train a model of a given size: the budget, the batch size, the learning rate and the validations."""

import math
from math import sqrt
from typing import NamedTuple

import torch

from mt.settings.schema import Settings, TrainingSettings
from mt.storage.description import Architecture
from mt.storage.weights import count_parameters
from mt.training import distributed
from mt.training.plan import regularisation
from mt.training.plan.costs import (
    MBR_COST,
    MOST_VALIDATION_SHARE,
    TEACHER_TIME_SHARE,
    TUNING_COST,
    VALIDATION_COST,
    planned_seconds,
    tokens_per_second,
)

TRAINING_SHARE = 0.9  # the share of the time for training steps. The rest goes to starting, validating and saving.

# The epochs of a run with no budget. A corpus as large as Multi30k benefits from 60, and a larger corpus from fewer.
REFERENCE_CORPUS_TOKENS = 400_000
REFERENCE_EPOCHS = 60
EPOCHS_DECLINE = 0.2  # the epochs fall with this power of the corpus size
FEWEST_EPOCHS = 15
MOST_EPOCHS = 100
FINE_TUNING_EPOCHS = 10

# The batch size, in target tokens.
BATCH_MULTIPLE = 128
FEWEST_STEPS_IN_AN_EPOCH = 8  # a larger batch would only average over the same small corpus
SMALLEST_CPU_BATCH = 256
SMALLEST_GPU_BATCH = 2048  # a GPU takes almost as long for fewer tokens
BATCH_TOKENS_PER_D_MODEL = 4  # the minimum on a CPU, where Muon costs as much as training on 2 * d_model tokens
LARGEST_BATCH = 32_768
SMALLEST_BATCH_FOR_STEPS = 1024
LARGEST_BATCH_FOR_STEPS = 25_000  # as in the paper

# Muon's best learning rate for a model of this width and a run of this length.
REFERENCE_RATE = 0.01
REFERENCE_WIDTH = 128
REFERENCE_STEPS = 1500
ADAMW_RATE_SHARE = 0.25
FINE_TUNING_RATE_SHARE = 0.4
EMBEDDING_RATE = 2.0  # higher than for the layers, because each word is seen rarely
FINE_TUNED_EMBEDDING_RATE = 0.1  # low, because AdamW quickly suppresses every word that the new data lacks

# A sampled softmax is faster only if it leaves out most of the vocabulary.
FEWEST_PIECES_TO_SAMPLE = 6000
SAMPLED_SHARE = 1 / 8
SAMPLED_SPEED_GAIN = 1.3  # The sampled softmax is about this much faster, and costs almost no BLEU.

FEWEST_VALID_PAIRS = 100
FEWEST_IN_A_DIRECTION = 50
MOST_VALID_PAIRS = 2000
VALID_TOKEN_SHARE = 0.012  # relative to the training tokens, so that a short run can still validate a few times
VALIDATION_TIME_SHARE = 0.05
MOST_VALIDATIONS = 25
FEWEST_VALIDATIONS_WITH_A_PARENT = 3  # the parent, the last weights, and time to spare for tuning or for one more
FEWEST_IN_A_DIRECTION_WITH_A_PARENT = 8
LOOPING_COST = 1.5  # In a language that it lacks, a parent often writes until it reaches the length limit.
# The costs of a validation that a GPU does not reduce.
SCORED_PAIRS_PER_SECOND = 1000
VALIDATION_START_SECONDS = 0.25
OVERFITTING_VALIDATIONS = 10
EPOCHS_BETWEEN_VALIDATIONS = 3
FEWEST_STEPS_BETWEEN_VALIDATIONS = 50

TUNING_TOKEN_SHARE = 0.05  # the share of the run's cost that tuning may take
FEWEST_TUNING_PAIRS = 50
MOST_TUNING_PAIRS = 1000
SYNTHETIC_TOKEN_SHARE = 0.05  # of the training tokens, in each round, so that each synthetic pair is seen a few times
FEWEST_SYNTHETIC_PAIRS = 100


class CorpusStats(NamedTuple):
    pairs: int  # the mean number of training pairs for one language pair
    target_tokens: int
    valid_pairs: int
    valid_tokens: int
    directions: int = 1
    back_translated_lines: int = 0
    is_new_language: bool = False  # whether the data has a language that the parent model lacks


def plan_recipe(settings: Settings, config: Architecture, corpus: CorpusStats, device: torch.device) -> Settings:
    """Return the settings with a value for each training setting that does not depend on the machine."""
    training = settings.training
    fine_tuning = bool(training.init_from)
    sampled_pieces = choose_sampled_pieces(training, config.vocab_size, device)
    speed = tokens_per_second(count_parameters(config), device) * (SAMPLED_SPEED_GAIN if sampled_pieces else 1)
    affordable = TRAINING_SHARE * speed * planned_seconds(training.budget, device)
    if training.teacher and training.minutes:
        affordable *= 1 - TEACHER_TIME_SHARE
    tokens = _tokens_to_train(training, corpus.target_tokens, affordable)
    epochs = tokens / corpus.target_tokens  # the risk of overfitting is judged before R-Drop halves the speed

    rdrop = regularisation.choose_rdrop(training, epochs, corpus.target_tokens)
    if rdrop:  # it runs each batch twice
        speed /= 2
        if not (training.steps or training.epochs):
            tokens = min(tokens, affordable / 2)
    epochs_trained = tokens / corpus.target_tokens

    if training.batch_tokens:
        batch_tokens = training.batch_tokens
    elif training.steps:
        batch_tokens = batch_for_steps(training.steps, corpus.target_tokens)
    else:
        batch_tokens = batch_for_tokens(tokens, corpus.target_tokens, config.d_model, device)
    steps = max(tokens / batch_tokens, 1)
    valid_pairs = training.valid_pairs or choose_valid_pairs(tokens, corpus)
    if fine_tuning and not training.valid_pairs:
        valid_pairs = min(valid_pairs, most_valid_pairs_with_a_parent(tokens, corpus))
    knows_the_languages = fine_tuning and not corpus.is_new_language
    choices = {
        "batch_tokens": batch_tokens,
        "learning_rate": choose_learning_rate(training, config.d_model, steps),
        "embedding_rate": FINE_TUNED_EMBEDDING_RATE if knows_the_languages else EMBEDDING_RATE,
        "weight_decay": 0.0 if fine_tuning else regularisation.WEIGHT_DECAY,  # decay erases what a parent knows
        "dropout": regularisation.choose_dropout(epochs, corpus.target_tokens, fine_tuning=fine_tuning),
        "rdrop": rdrop,
        "sampled_pieces": 0 if rdrop else sampled_pieces,
        "short_text": regularisation.choose_short_text(corpus.target_tokens, fine_tuning=fine_tuning),
        "copying": regularisation.choose_copying(corpus.pairs, corpus.target_tokens, fine_tuning=fine_tuning),
        "joining": regularisation.choose_joining(corpus.pairs, corpus.target_tokens, fine_tuning=fine_tuning),
        "subword_sampling": regularisation.choose_subword_sampling(epochs, fine_tuning=fine_tuning),
        "both_directions": regularisation.choose_both_directions(settings, epochs, epochs_trained),
        "match_styles": not (training.teacher or settings.data.weights),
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


def choose_epochs(corpus_tokens: int) -> float:
    """Return the number of epochs that a corpus of this size can benefit from."""
    epochs = REFERENCE_EPOCHS * (REFERENCE_CORPUS_TOKENS / corpus_tokens) ** EPOCHS_DECLINE
    return min(max(epochs, FEWEST_EPOCHS), MOST_EPOCHS)


def batch_for_tokens(total_tokens: float, corpus_tokens: int, d_model: int, device: torch.device) -> int:
    """Give an update about as many tokens as the run has updates. A longer run can afford less noisy gradients."""
    if device.type == "cuda":
        smallest = SMALLEST_GPU_BATCH * distributed.world_size()
    else:
        smallest = max(SMALLEST_CPU_BATCH, BATCH_TOKENS_PER_D_MODEL * d_model)
    return _limit_batch(max(sqrt(total_tokens), smallest), corpus_tokens, LARGEST_BATCH)


def batch_for_steps(steps: int, corpus_tokens: int) -> int:
    """Return the batch size by the same rule, for a budget in steps."""
    return _limit_batch(max(steps, SMALLEST_BATCH_FOR_STEPS), corpus_tokens, LARGEST_BATCH_FOR_STEPS)


def choose_learning_rate(training: TrainingSettings, d_model: int, steps: float) -> float:
    narrowness = REFERENCE_WIDTH / max(d_model, REFERENCE_WIDTH)  # each output of a wider model adds up more changes
    shortness = min(1, (REFERENCE_STEPS / steps) ** 0.25)  # a longer run has time for smaller steps
    rate = REFERENCE_RATE * narrowness * shortness
    if training.optimizer == "adamw":
        rate *= ADAMW_RATE_SHARE
    if training.init_from:  # a wide parent knows more, and has more to lose
        rate *= FINE_TUNING_RATE_SHARE * narrowness**1.5
    return float(f"{rate:.2g}")


def choose_sampled_pieces(training: TrainingSettings, vocab_size: int, device: torch.device) -> int:
    """Return the number of pieces for a sampled softmax, or 0 for the full softmax.

    A GPU uses the full softmax, because CUDA graphs need the same shapes in each step. So does fine-tuning, because the
    model must keep the words that the new data lacks.
    """
    if training.sampled_pieces is not None:
        return training.sampled_pieces
    if device.type != "cpu" or training.init_from or vocab_size < FEWEST_PIECES_TO_SAMPLE:
        return 0
    return round(SAMPLED_SHARE * vocab_size)


def choose_valid_pairs(tokens: float, corpus: CorpusStats) -> int:
    affordable = int(VALID_TOKEN_SHARE * tokens * corpus.valid_pairs / corpus.valid_tokens)
    fewest = max(FEWEST_VALID_PAIRS, FEWEST_IN_A_DIRECTION * corpus.directions)
    return min(max(affordable, fewest), MOST_VALID_PAIRS, corpus.valid_pairs)


def most_valid_pairs_with_a_parent(tokens: float, corpus: CorpusStats) -> int:
    """Return the number of pairs that leaves time for several validations. A large parent is slow to validate."""
    pair_cost = VALIDATION_COST * corpus.valid_tokens / corpus.valid_pairs
    if corpus.is_new_language:
        pair_cost *= LOOPING_COST
    affordable = int(MOST_VALIDATION_SHARE / FEWEST_VALIDATIONS_WITH_A_PARENT * tokens / pair_cost)
    return max(affordable, FEWEST_IN_A_DIRECTION_WITH_A_PARENT * corpus.directions)


def choose_validate_every(valid_pairs: int, corpus: CorpusStats, speed: float, batch_tokens: int, steps: float) -> int:
    """Keep validation to a small share of the time. A token is assumed to cost as much as in training."""
    tokens = valid_pairs * corpus.valid_tokens / corpus.valid_pairs
    seconds = tokens / speed + valid_pairs / SCORED_PAIRS_PER_SECOND + VALIDATION_START_SECONDS
    steps_between = seconds / VALIDATION_TIME_SHARE * speed / batch_tokens
    return math.ceil(max(steps_between, steps / MOST_VALIDATIONS))


def choose_validations(epochs: float, steps: float) -> int:
    """Return the minimum number of validations. A run with many epochs may overfit, and must notice when."""
    wanted = min(epochs / EPOCHS_BETWEEN_VALIDATIONS, steps / FEWEST_STEPS_BETWEEN_VALIDATIONS, OVERFITTING_VALIDATIONS)
    return max(int(wanted), 1)


def choose_tuning_pairs(tokens: float, corpus: CorpusStats) -> int:
    """Return the number of pairs to tune decoding on, or 0 if the run has too little time or too few pairs."""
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
    epochs = FINE_TUNING_EPOCHS if training.init_from else choose_epochs(corpus_tokens)
    return min(affordable, corpus_tokens * epochs)


def _limit_batch(tokens: float, corpus_tokens: int, largest: int) -> int:
    tokens = min(tokens, corpus_tokens / FEWEST_STEPS_IN_AN_EPOCH, largest)
    return BATCH_MULTIPLE * max(1, round(tokens / BATCH_MULTIPLE))
