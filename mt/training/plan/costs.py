"""Rough estimates of how fast a machine trains, and of what validation and decoding cost."""

import torch

from mt.devices import fastest_precision
from mt.settings.schema import Budget
from mt.training import distributed

VALIDATION_COST = 2  # the cost of validating on a text, relative to training on it

# The cost of decoding a text, relative to validating on it.
BEAM_COST = 3
MBR_COST = 15
TUNING_COST = 3 * BEAM_COST  # tuning usually tries three length penalties

MOST_VALIDATION_SHARE = 0.15  # of the budget of a run with a parent, including the parent's own validation
TEACHER_TIME_SHARE = 0.4  # the largest share of a budget in minutes that a teacher may use

# The time that the plan assumes when the budget is not in minutes.
USUAL_SECONDS = {"cpu": 30 * 60, "mps": 30 * 60, "cuda": 6 * 3600}

OPERATIONS_PER_PARAMETER = 6  # for each token: a product and a sum forward, and twice that backward

# Floating-point operations per second.
CPU_THREAD = 40e9
CPU_HALF_PRECISION_GAIN = 1.4
CPU_SCALING = 0.85  # speed grows with this power of the number of threads, because they share the memory bandwidth
APPLE_GPU = 1e12
CUDA_PROCESSOR_HALF_PRECISION = 1.0e12
CUDA_PROCESSOR_FULL_PRECISION = 0.1e12
HALF_BUSY_PARAMETERS = 15e6  # a model of this size leaves half of a GPU idle


def planned_seconds(budget: Budget, device: torch.device) -> float:
    return 60 * budget.minutes if budget.minutes else USUAL_SECONDS[device.type]


def tokens_per_second(parameters: int, device: torch.device) -> float:
    """Estimate how many target tokens all processes together train on in a second."""
    operations = distributed.world_size() * _operations_per_second(parameters, device)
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
