"""The choices that depend on this machine. They are not saved, because the run may resume on another machine."""

import math
import os

import torch

from mt.devices import fastest_precision
from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.pretrained.config import PretrainedConfig
from mt.settings.plan import Plan
from mt.settings.schema import TrainingSettings
from mt.storage.description import Architecture, works_in_fp16
from mt.storage.weights import count_parameters
from mt.training import distributed
from mt.training.plan.costs import tokens_per_second
from mt.training.plan.memory import BYTES_PER_NUMBER, KEPT_PER_D_FF, KEPT_PER_D_MODEL, KEPT_PER_PIECE
from mt.training.plan.pretrained import choose_micro_batches

SHORTEST_COMPILED_SECONDS = 45  # a shorter run is nearly over when the compiler is done

# The memory that one micro-batch may use.
MEMORY_BYTES = {"cpu": 2e9, "mps": 4e9}
CUDA_MEMORY_SHARE = 0.7

COPIES_OF_A_WEIGHT = 4  # the weight, its gradient, its momentum and its average. Adam adds a variance.
MATRICES_IN_ATTENTION = 4  # query, key, value and output, each [d_model, d_model]


def plan_for_device(
    training: TrainingSettings, config: Architecture, corpus_tokens: int, device: torch.device, trained_pieces: int = 0
) -> Plan:
    """Return the complete plan. `training` must already contain the choices of `plan_recipe`."""
    is_cuda = device.type == "cuda"
    fastest = fastest_precision(device, allows_fp16=works_in_fp16(config))
    precision = fastest if training.precision == "auto" else training.precision
    possible = {
        "precision": precision,
        "cuda_graphs": training.cuda_graphs and is_cuda,
        "sampled_pieces": training.sampled_pieces if device.type == "cpu" and not training.compile else 0,
    }
    plainest = {"accumulate": 1, "compile": False, "checkpointing": False, "lora": training.lora or 0}
    plan = Plan.model_validate(training.model_dump() | possible | plainest)
    if isinstance(config, PretrainedConfig):
        parts, checkpointing = choose_micro_batches(training, config, trained_pieces, device)
        update = {"accumulate": training.accumulate or parts, "checkpointing": checkpointing, "cuda_graphs": False}
        return plan.model_copy(update=update)

    _require_memory(config, training.optimizer, device)
    accumulate = training.accumulate or choose_accumulate(plan, config, device)
    is_long = is_cuda and _expected_seconds(plan, config, corpus_tokens, device) >= SHORTEST_COMPILED_SECONDS
    compile_in_background = training.compile is None and is_long
    choices = {
        "accumulate": accumulate,
        "compile": training.compile or compile_in_background,
        "compile_in_background": compile_in_background,
    }
    return plan.model_copy(update=choices)


def _require_memory(config: TransformerConfig, optimizer: str, device: torch.device) -> None:
    """Refuse a model that cannot fit in RAM. Otherwise the system may kill the process without any message."""
    if device.type != "cpu" or not hasattr(os, "sysconf"):
        return
    needed = state_bytes(config, optimizer)
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise MtError(
            f"Training this model needs over {needed / 1e9:,.0f} GB of memory, and the machine has "
            f"{installed / 1e9:,.0f} GB. Choose a smaller model with -c."
        )


def state_bytes(config: TransformerConfig, optimizer: str) -> int:
    """Return the memory that training keeps between steps: the weights, and what the update stores for each."""
    parameters = count_parameters(config)
    variances = parameters
    if optimizer == "muon":  # Muon updates the layers' matrices, and needs no variance
        attentions = config.encoder_layers + 2 * config.decoder_layers
        feed_forwards = config.encoder_layers + config.decoder_layers
        variances -= attentions * MATRICES_IN_ATTENTION * config.d_model**2
        variances -= feed_forwards * 2 * config.d_model * config.d_ff
    return BYTES_PER_NUMBER * (COPIES_OF_A_WEIGHT * parameters + variances)


def choose_accumulate(plan: Plan, config: TransformerConfig, device: torch.device) -> int:
    """Return the smallest number of micro-batches that fits the device's memory."""
    layers = config.encoder_layers + config.decoder_layers
    numbers = layers * (KEPT_PER_D_MODEL * config.d_model + KEPT_PER_D_FF * config.d_ff)
    if device.type != "cpu":  # a CPU computes the loss in small chunks
        numbers += KEPT_PER_PIECE * config.vocab_size
    needed = plan.passes * BYTES_PER_NUMBER * numbers * plan.batch_tokens / distributed.world_size()
    return math.ceil(needed / _memory_bytes(device))


def _memory_bytes(device: torch.device) -> float:
    if device.type == "cuda":
        return CUDA_MEMORY_SHARE * torch.cuda.get_device_properties(device).total_memory
    return MEMORY_BYTES[device.type]


def _expected_seconds(plan: Plan, config: TransformerConfig, corpus_tokens: int, device: torch.device) -> float:
    if plan.minutes:
        return 60 * plan.minutes
    tokens = plan.budget.amount * (plan.batch_tokens if plan.steps else corpus_tokens)
    return plan.passes * tokens / tokens_per_second(count_parameters(config), device)
