"""Where a model runs, and in what precision."""

import ctypes
import os
import platform
import re
from pathlib import Path
from typing import Literal

import psutil
import torch

from mt.console import warn
from mt.errors import MtError

Precision = Literal["fp32", "bf16", "fp16"]
DTYPES: dict[Precision, torch.dtype] = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

# Major compute capabilities of NVIDIA's GPUs.
VOLTA = 7  # the first that is fast in fp16
AMPERE = 8  # the first with bf16

CGROUPS = Path("/sys/fs/cgroup")


def choose_device(name: str) -> torch.device:
    """Return the device with this name. `auto` is a CUDA GPU if there is one, and otherwise the CPU."""
    if name not in ("auto", "cpu", "cuda", "mps"):
        raise MtError(f"There is no device '{name}'. Choose auto, cpu, cuda or mps.")
    problem = _why_gpu_is_unsupported() if name in ("auto", "cuda") and torch.cuda.is_available() else None
    if problem and name == "cuda":
        raise MtError(f"{problem} Use --device cpu, or install a build of torch that supports this GPU.")
    if problem:
        warn(f"{problem} The CPU is used instead. To use the GPU, install a build of torch that supports it.")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() and not problem else "cpu"
    if not torch.get_device_module(name).is_available():
        raise MtError(
            f"torch {torch.__version__} finds no {name} device. Use --device cpu, or check how torch was installed."
        )
    if name == "cuda":
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device(name)


def _why_gpu_is_unsupported() -> str | None:
    """Return a message if this build of torch has no kernels for the GPU.

    torch calls such a GPU available, and fails only when the first kernel runs.
    """
    capability = torch.cuda.get_device_capability()
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    for kind, major, minor in builds:
        is_portable = kind == "compute"  # the driver compiles it for any later GPU
        if (int(major), int(minor)) <= capability and (is_portable or int(major) == capability[0]):
            return None
    if not builds:  # AMD's GPUs have other names
        return None
    return f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name()}."


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "cpu":
        threads = torch.get_num_threads()
        return "CPU, 1 thread" if threads == 1 else f"CPU, {threads} threads"
    return device.type


def fastest_precision(device: torch.device, *, allows_fp16: bool = True) -> Precision:
    """Return half precision where the hardware is fast in it, and otherwise fp32."""
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        if generation >= AMPERE:
            return "bf16"
        if generation >= VOLTA and allows_fp16:
            return "fp16"
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return "bf16"
    return "fp32"


def release_free_memory() -> None:
    """Have glibc give its free pages back to the system.

    The `mt` command makes it keep them. Searches and steps leave gaps of different sizes, which add up to gigabytes.
    """
    if platform.system() == "Linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def usable_host_bytes() -> int:
    """Return the main memory that this process can have, including what it has already."""
    return min([psutil.virtual_memory().available + _held_bytes(), *_container_limits()])


def free_host_bytes() -> int:
    return usable_host_bytes() - _held_bytes()


def _held_bytes() -> int:
    own = psutil.Process().memory_info()
    return own.rss - getattr(own, "shared", 0)  # The pages of files count as available.


def _container_limits() -> list[int]:
    """Return the limits of Linux's control groups, which a container or a cluster's job has. psutil ignores them."""
    groups = Path("/proc/self/cgroup")
    lines = groups.read_text().splitlines() if groups.is_file() else []
    own = [Path(line.split(":", 2)[-1].lstrip("/")) for line in lines]
    names = [name for group in own for name in (group, *group.parents)]
    files = [
        file
        for name in names
        for file in (CGROUPS / name / "memory.max", CGROUPS / "memory" / name / "memory.limit_in_bytes")
    ]
    limits = [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
    return [int(limit) for limit in limits if limit.isdigit()]
