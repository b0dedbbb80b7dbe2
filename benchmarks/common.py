"""What the benchmarks share."""

import json
import platform
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import torch

# The allocator settings of the `mt` command. The other tools get them too, so that the comparison is fair.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1), "MALLOC_ARENA_MAX": "1"}


class Row(NamedTuple):
    """One line of the table that `make bench` ends with."""

    name: str
    ratio: float
    peer: str
    target: float | None = None
    is_upper_limit: bool = False

    def __str__(self) -> str:
        line = f"{self.name}: {self.ratio:.2f} times {self.peer}"
        if self.target is None:
            return line
        is_met = self.ratio <= self.target if self.is_upper_limit else self.ratio >= self.target
        return f"{line} (target {self.target}: {'met' if is_met else 'missed'})"


def hardware(device: str) -> str:
    if device == "cuda":
        return f"{torch.cuda.get_device_name()}, torch {torch.__version__}"
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.processor())
    instructions = torch.backends.cpu.get_cpu_capability()
    return f"{name} ({instructions}), {torch.get_num_threads()} threads, torch {torch.__version__}"


def start_mt(*arguments: object) -> subprocess.Popen[str]:
    return subprocess.Popen([sys.executable, "-m", "mt", *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def run_mt(*arguments: object) -> None:
    process = start_mt(*arguments)
    log = process.communicate()[1]
    if process.returncode:
        sys.exit(log)


def settings(**values: object) -> list[str]:
    """Turn `training__steps=5` into the arguments `--set training.steps=5`."""
    return [part for key, value in values.items() for part in ("--set", f"{key.replace('__', '.')}={value}")]


def metrics(run: Path, key: str) -> list[dict[str, float]]:
    """Return the rows of a run's log that have this key."""
    return [row for row in map(json.loads, (run / "metrics.jsonl").read_text().split("\n")[:-1]) if key in row]
