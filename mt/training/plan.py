"""Choosing what the user left open, from the corpus, the device and the budget. docs/training.md gives the reasons.

Nothing here reads a clock, so the same command on the same kind of machine makes the same plan.
"""

import math
from typing import NamedTuple

import torch

from mt.devices import fastest_precision
from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.settings.loading import load_settings
from mt.settings.schema import ModelSettings, Settings
from mt.storage.weights import count_parameters
from mt.training.distributed import Ranks

# A size needs this many target tokens in the corpus, and time to train on this many. The largest comes first.
SIZES = {"base": (8e6, 150e6), "small": (150e3, 8e6), "tiny": (0, 0)}
USUAL_SECONDS = {"cpu": 1800, "mps": 1800, "cuda": 6 * 3600}  # the most that a run with no budget is planned to take
COMPILE_REPAID_SECONDS = 300
VALIDATION_SHARE = 0.05


class Facts(NamedTuple):
    target_tokens: int
    valid_pairs: int
    valid_tokens: int


def tokens_per_second(parameters: int, ranks: Ranks) -> float:
    """A rough guess at the speed of training, which takes 6 operations for each parameter and token."""
    device = ranks.device
    half = fastest_precision(device) != "fp32"
    if device.type == "cuda":
        processors = torch.cuda.get_device_properties(device).multi_processor_count
        operations = processors * (1.0e12 if half else 0.1e12) * parameters / (parameters + 15e6)  # small models idle
    else:
        operations = 1e12 if device.type == "mps" else 40e9 * (1.4 if half else 1) * torch.get_num_threads() ** 0.85
    return ranks.size * operations / (6 * parameters)


def _seconds(settings: Settings, ranks: Ranks) -> float:
    return 60 * settings.training.minutes if settings.training.minutes else USUAL_SECONDS[ranks.device.type]


def plan_vocabulary(settings: Settings, pairs: int, ranks: Ranks) -> Settings:
    """Each piece must be seen often enough to be learnt, in the corpus and in the time that there is."""
    seen = min(pairs, tokens_per_second(2_000_000, ranks) * _seconds(settings, ranks) / 100)
    size = 1000 * round(8 * (seen / 30_000) ** 0.4)
    return settings.filled({"tokenizer.vocab_size": min(max(size, 1000), 32_000)})


def architecture(model: ModelSettings, vocab_size: int) -> TransformerConfig:
    assert model.width and model.heads
    if model.width % model.heads or model.width % 2:
        raise MtError(f"model.width ({model.width}) must be even, and a multiple of model.heads ({model.heads}).")
    return TransformerConfig(vocab_size=vocab_size, pad_id=vocab_size - 1, **model.model_dump())


def plan_size(settings: Settings, vocab_size: int, facts: Facts, ranks: Ranks) -> Settings:
    if width := settings.model.width:  # the other sizes follow from a width that was given
        heads = next(heads for heads in range(max(4, width // 64), 0, -1) if width % heads == 0)
        settings = settings.filled({"model.heads": heads, "model.feed_forward": width * (4 if width > 128 else 2)})
    for name, (corpus_tokens, trained_tokens) in SIZES.items():
        preset = load_settings(name, [], {}).model
        speed = tokens_per_second(count_parameters(architecture(preset, vocab_size)), ranks)
        if facts.target_tokens >= corpus_tokens and speed * _seconds(settings, ranks) >= trained_tokens:
            break
    return settings.filled({f"model.{key}": value for key, value in preset.model_dump().items()})


def plan_training(settings: Settings, shape: TransformerConfig, facts: Facts, ranks: Ranks) -> Settings:
    training, corpus, tuning = settings.training, facts.target_tokens, bool(settings.training.init_from)
    speed = tokens_per_second(count_parameters(shape), ranks)
    affordable = 0.9 * speed * _seconds(settings, ranks)
    if training.minutes:
        total = affordable
    elif training.steps:
        total = training.steps * (training.batch_tokens or _batch_for_steps(training.steps, corpus))
    elif training.epochs:
        total = training.epochs * corpus
    else:
        total = min(affordable, corpus * (10 if tuning else min(max(60 * (4e5 / corpus) ** 0.2, 15), 100)))

    epochs = total / corpus
    rdrop = training.rdrop
    if rdrop is None:
        rdrop = 2.5 if epochs >= 50 and corpus < 20e6 and training.dropout != 0 else 0.0
    if rdrop:  # two passes over everything
        speed /= 2
        total = total if training.steps or training.epochs else min(total, affordable / 2)
    batch = training.batch_tokens or (
        _batch_for_steps(training.steps, corpus) if training.steps else _batch_for_tokens(total, corpus, shape, ranks)
    )
    steps = max(total / batch, 1)
    narrowness = 128 / max(shape.d_model, 128)
    rate = 0.01 * narrowness * min(1, (1500 / steps) ** 0.25) * (1 if training.optimizer == "muon" else 0.25)
    if tuning:  # a wide parent knows more, and has more to lose
        rate *= 0.4 * narrowness**1.5
    dropout = 0.0 if epochs < 1.5 else 0.1 if epochs < 10 or corpus > 20e6 else 0.2 if epochs < 30 else 0.3
    if corpus > 4e6:
        dropout = min(dropout, 0.2)

    valid_pairs = training.valid_pairs or min(
        facts.valid_pairs, 2000, max(100, int(0.012 * total * facts.valid_pairs / facts.valid_tokens))
    )
    # Validating costs about as much as training on its tokens, and scoring takes time that no GPU shortens.
    validation = valid_pairs * (facts.valid_tokens / facts.valid_pairs + speed / 1000) + speed / 4
    choices = {
        "batch_tokens": batch,
        "learning_rate": float(f"{rate:.2g}"),
        "weight_decay": 0.0 if tuning else 0.1,
        "dropout": min(max(dropout, 0.1), 0.2) if tuning else dropout,
        "rdrop": rdrop,
        "subword_sampling": 0.1 if epochs >= 30 and not tuning else 0.0,
        "both_directions": int(total / corpus / 3) if epochs >= 15 and not tuning else 0,
        "valid_pairs": valid_pairs,
        "validate_every": math.ceil(max(validation / VALIDATION_SHARE / batch, steps / 25)),
    }
    if not (training.minutes or training.steps or training.epochs):
        choices |= {"epochs": round(total / corpus)} if total >= corpus else {"steps": round(steps)}
    return settings.filled({f"training.{key}": value for key, value in choices.items()})


def _batch_for_tokens(total: float, corpus: int, shape: TransformerConfig, ranks: Ranks) -> int:
    """About as many tokens in an update as there are updates. Muon costs as much as 2 * width tokens do."""
    least = 2048 * ranks.size if ranks.device.type == "cuda" else max(256, 4 * shape.d_model)
    return 128 * max(1, round(min(max(total**0.5, least), corpus / 8, 32_768) / 128))


def _batch_for_steps(steps: int, corpus: int) -> int:
    return 128 * max(1, round(min(max(steps, 1024), corpus / 8, 25_000) / 128))


def plan_device(settings: Settings, shape: TransformerConfig, corpus_tokens: int, ranks: Ranks) -> Settings:
    """What suits this machine. It is not saved, as the run may resume on another."""
    training, device = settings.training, ranks.device
    assert training.batch_tokens
    layers = shape.encoder_layers + shape.decoder_layers
    token_bytes = 4 * layers * (16 * shape.d_model + 2 * shape.d_ff)
    memory = 2e9
    if device.type != "cpu":
        token_bytes += 16 * shape.vocab_size
        memory = 0.7 * torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else 4e9
    passes = 2 if training.rdrop else 1
    total = (training.steps or 0) * training.batch_tokens + (training.epochs or 0) * corpus_tokens
    seconds = 60 * (training.minutes or 0) + passes * total / tokens_per_second(count_parameters(shape), ranks)
    choices = {
        "training.accumulate": math.ceil(passes * token_bytes * training.batch_tokens / ranks.size / memory),
        "training.compile": device.type == "cuda" and seconds >= COMPILE_REPAID_SECONDS,
    }
    return settings.filled(choices)
