"""How much memory there is, and how much fine-tuning a pretrained model needs."""

import os

import torch

from mt.devices import usable_host_bytes
from mt.pretrained.config import PretrainedConfig
from mt.settings.schema import TrainingSettings

GIGABYTE = 1e9
BYTES_PER_NUMBER = 4

# Numbers that the backward pass keeps for each token.
KEPT_PER_D_MODEL = 16  # in each layer
KEPT_PER_D_FF = 2  # in each layer
KEPT_PER_PIECE = 4  # the logits, their softmax and the gradients of both

COPIES_OF_A_TRAINED_WEIGHT = 5  # the weight, its gradient, Adam's two moments and the moving average
HALF_PRECISION_COPY = 0.5  # of each matrix in the layers, which autocast keeps for the backward pass
RUNTIME_BYTES = 2e9  # for Python and its libraries, or for CUDA's context, and for a validation's search


def usable_bytes(training: TrainingSettings, device: torch.device) -> float:
    """Return the memory that this process can have on the device, including what it has already."""
    if training.memory:
        return GIGABYTE * training.memory
    if device.type == "cuda":
        free, _ = torch.cuda.mem_get_info(device)
        return free + torch.cuda.memory_reserved(device)
    return usable_host_bytes() / int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def lora_parameters(config: PretrainedConfig, rank: int) -> int:
    """Estimate the adapters' size. Each has `rank` numbers for each row and each column of its matrix."""
    attentions = config.encoder_layers + 2 * config.decoder_layers
    feed_forwards = config.encoder_layers + config.decoder_layers
    return rank * (attentions * 8 * config.d_model + feed_forwards * 2 * (config.d_model + config.d_ff))


def fixed_bytes(config: PretrainedConfig, lora: int, trained_pieces: int) -> float:
    """Return the memory that a step needs besides its activations."""
    trained = lora_parameters(config, lora) if lora else config.layer_parameters
    trained += trained_pieces * config.embedding_matrices * config.d_model
    numbers = config.parameters + COPIES_OF_A_TRAINED_WEIGHT * trained + HALF_PRECISION_COPY * config.layer_parameters
    return RUNTIME_BYTES + BYTES_PER_NUMBER * numbers


def saving_bytes(config: PretrainedConfig, lora: int) -> float:
    """Return how much more than `fixed_bytes` it takes to save the model, which copies each adapted matrix."""
    merged = config.parameters if lora else config.parameters - config.layer_parameters
    return BYTES_PER_NUMBER * max(merged - HALF_PRECISION_COPY * config.layer_parameters, 0)


def activation_bytes(config: PretrainedConfig, checkpointing: bool, device: torch.device) -> float:
    """Return what the backward pass needs for each token. Checkpointing keeps only the layers' inputs."""
    layers = config.encoder_layers + config.decoder_layers
    one_layer = KEPT_PER_D_MODEL * config.d_model + KEPT_PER_D_FF * config.d_ff
    numbers = one_layer + layers * config.d_model if checkpointing else layers * one_layer
    if device.type != "cpu":  # a CPU computes the loss in small chunks
        numbers += KEPT_PER_PIECE * config.vocab_size
    return BYTES_PER_NUMBER * numbers
