"""Rough guesses at how much a machine trains in a budget."""

import torch

from mt.devices import fastest_precision
from mt.settings.budget import Budget
from mt.training.distributed import Ranks

# The most that a run is planned to take when its budget is not in minutes.
USUAL_SECONDS = {"cpu": 30 * 60, "mps": 30 * 60, "cuda": 6 * 3600}

OPERATIONS_PER_PARAMETER = 6  # for each token: a product and a sum forward, and twice that backward

# Operations a second.
CPU_THREAD = 40e9
CPU_HALF_PRECISION_GAIN = 1.4
CPU_SCALING = 0.85  # the exponent of the number of threads, which share the memory's bandwidth
APPLE_GPU = 1e12
CUDA_PROCESSOR_HALF_PRECISION = 1.0e12
CUDA_PROCESSOR_FULL_PRECISION = 0.1e12
HALF_BUSY_PARAMETERS = 15e6  # a model of this size leaves half of a GPU idle


def planned_seconds(budget: Budget, ranks: Ranks) -> float:
    return 60 * budget.minutes if budget.minutes else USUAL_SECONDS[ranks.device.type]


def tokens_per_second(parameters: int, ranks: Ranks) -> float:
    operations = ranks.size * _operations_per_second(parameters, ranks.device)
    return operations / (OPERATIONS_PER_PARAMETER * parameters)


def _operations_per_second(parameters: int, device: torch.device) -> float:
    if device.type == "mps":
        return APPLE_GPU
    has_half_precision = fastest_precision(device) != "fp32"
    if device.type == "cpu":
        gain = CPU_HALF_PRECISION_GAIN if has_half_precision else 1
        return CPU_THREAD * gain * torch.get_num_threads() ** CPU_SCALING
    processors = torch.cuda.get_device_properties(device).multi_processor_count
    each = CUDA_PROCESSOR_HALF_PRECISION if has_half_precision else CUDA_PROCESSOR_FULL_PRECISION
    return processors * each * parameters / (parameters + HALF_BUSY_PARAMETERS)
