"""How to fine-tune a pretrained model. These choices come first, and `recipe.py` then makes the others.

The rates were chosen with t5-small, on the validation sets of Multi30k and of Wixarika. They are relative to the size
of the parent's weights, which is how they carry over to the other families.
"""

import math
from typing import NamedTuple

import torch

from mt.errors import MtError
from mt.pretrained.config import PretrainedConfig
from mt.settings.schema import Settings, TrainingSettings
from mt.training import distributed
from mt.training.plan import memory
from mt.training.plan.memory import GIGABYTE


class Recipe(NamedTuple):
    relative_rate: float  # the learning rate, as a share of the size of a typical weight
    embedding_rate: float


GENTLE = Recipe(relative_rate=1e-3, embedding_rate=5)  # With a higher rate, the parent forgets other kinds of text.
RELEARNING = Recipe(relative_rate=1e-2, embedding_rate=2)  # for a new language, if the parent has only a few others

LORA_RANK = 16
LARGEST_WHOLE_ON_A_CPU = 100e6  # weights in the layers. LoRA spares a larger model most of its memory.
SAMPLED_PIECES = 2000
CPU_BATCH_TOKENS = 512
GPU_BATCH_TOKENS = 1024
MOST_CPU_ACTIVATION_BYTES = 1.5e9  # enough for a whole batch of NLLB-600M
FEWEST_TOKENS_AT_ONCE = 512  # One long pair must fit.

# Settings that only our own Transformer has, each with the value that turns it off.
UNSUPPORTED = {"optimizer": "adamw", "both_directions": 0, "copying": 0, "compile": False}


class Parent(NamedTuple):
    config: PretrainedConfig
    weight_size: float
    is_multilingual: bool
    is_new_language: bool
    trained_pieces: int


def plan_fine_tuning(settings: Settings, asked: TrainingSettings, parent: Parent, device: torch.device) -> Settings:
    """Return the settings with the choices that differ for a pretrained parent. A run that cannot fit is refused."""
    for key, off in UNSUPPORTED.items():
        if key in asked.model_fields_set and getattr(asked, key) not in (None, off):
            raise MtError(f"training.{key}={getattr(asked, key)} does not work with a pretrained model. Remove it.")
    recipe = RELEARNING if parent.is_new_language and not parent.is_multilingual else GENTLE
    lora = _choose_lora(asked, parent, device)
    require_memory(asked, parent.config, lora, parent.trained_pieces, device)
    choices = {
        "lora": lora,
        "learning_rate": float(f"{recipe.relative_rate * parent.weight_size:.2g}"),
        "embedding_rate": recipe.embedding_rate,
        "batch_tokens": CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS * distributed.world_size(),
        "sampled_pieces": SAMPLED_PIECES if device.type == "cpu" else 0,
        "rdrop": 0,
        "joining": 0,
        **UNSUPPORTED,
    }
    given = asked.model_dump(exclude_unset=True, exclude_none=True)
    return settings.changed({f"training.{key}": value for key, value in choices.items() if key not in given})


def _choose_lora(training: TrainingSettings, parent: Parent, device: torch.device) -> int:
    if training.lora is not None:
        return training.lora
    config = parent.config
    is_slow = device.type == "cpu" and config.layer_parameters > LARGEST_WHOLE_ON_A_CPU
    fits = _least_bytes(training, config, 0, parent.trained_pieces, device) <= memory.usable_bytes(training, device)
    return 0 if fits and not is_slow else LORA_RANK


def _least_bytes(
    training: TrainingSettings, config: PretrainedConfig, lora: int, trained_pieces: int, device: torch.device
) -> float:
    activations = FEWEST_TOKENS_AT_ONCE * memory.activation_bytes(config, training.checkpointing is not False, device)
    return memory.fixed_bytes(config, lora, trained_pieces) + max(activations, memory.saving_bytes(config, lora))


def require_memory(
    training: TrainingSettings, config: PretrainedConfig, lora: int, trained_pieces: int, device: torch.device
) -> None:
    """Refuse a run that cannot fit. Otherwise the system may kill it later, without any message."""
    needed = _least_bytes(training, config, lora, trained_pieces, device)
    usable = memory.usable_bytes(training, device)
    if needed > usable:
        how = "even with LoRA" if lora else "with all of its layers trained (training.lora=0)"
        raise MtError(
            f"Fine-tuning this model needs about {needed / GIGABYTE:,.1f} GB of memory {how}, and "
            f"{usable / GIGABYTE:,.1f} GB are free on the {'GPU' if device.type == 'cuda' else 'machine'}. "
            "Close other programs, or choose a smaller parent. To try anyway, add --set training.memory=GIGABYTES."
        )


def choose_micro_batches(
    training: TrainingSettings, config: PretrainedConfig, trained_pieces: int, device: torch.device
) -> tuple[int, bool]:
    """Return the number of micro-batches, and whether to use gradient checkpointing.

    Smaller micro-batches cost almost nothing, and checkpointing costs a third more time. So that comes last.
    """
    lora = training.lora or 0
    require_memory(training, config, lora, trained_pieces, device)
    room = memory.usable_bytes(training, device) - memory.fixed_bytes(config, lora, trained_pieces)
    checkpointing = training.checkpointing
    if checkpointing is None:
        checkpointing = room < FEWEST_TOKENS_AT_ONCE * memory.activation_bytes(config, False, device)
    if device.type == "cpu":
        room = min(room, MOST_CPU_ACTIVATION_BYTES)
    tokens = (training.batch_tokens or 1) * (2 if training.rdrop else 1) / distributed.world_size()
    return math.ceil(tokens * memory.activation_bytes(config, checkpointing, device) / room), checkpointing
