"""Compiling beside a training, which meanwhile goes on without it.

A helper process takes one compiled step, and so fills torch's cache. The training then compiles from that cache in
seconds. A thread would not do, as the compiler is Python and would hold up every step.
"""

import os
import pickle
import subprocess
import sys
from typing import NamedTuple, Self

import numpy as np
import torch

from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.training.batches.packing import Batch, BatchShape
from mt.training.distributed import Ranks
from mt.training.step import TrainStep

# The seconds of training that must be left to repay compiling.
REPAID_FROM_CACHE = 15
REPAID_WITHOUT_CACHE = 120

HELPER_MEMORY_SHARE = 0.15  # of a GPU. The rest is the training's.


class Job(NamedTuple):
    config: TransformerConfig
    plan: Plan
    shape: BatchShape
    device: torch.device


class BackgroundCompiler:
    """It does nothing unless the plan says `compile_beside`."""

    def __init__(self, step: TrainStep) -> None:
        self._step = step
        self._helper: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        step = self._step
        if step.plan.compile_beside:
            self._helper = _start_helper(Job(step.config, step.plan, step.usual_micro_batch, step.device))
        return self

    def hand_over_if_done(self, seconds_left: float) -> None:
        """A helper may fail where the training would not, as on a GPU that takes only one process."""
        if self._helper is None or self._helper.poll() is None:
            return
        repaid_after = REPAID_WITHOUT_CACHE if self._helper.returncode else REPAID_FROM_CACHE
        self._helper = None
        if seconds_left >= repaid_after:
            self._step.compile()

    def __exit__(self, *_exception: object) -> None:
        if self._helper:
            self._helper.kill()
            self._helper.wait()


def _start_helper(job: Job) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-c", f"import {__name__} as compiling; compiling.help_training()"]
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    helper = subprocess.Popen(
        command, env=same_modules, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    assert helper.stdin is not None
    with helper.stdin:
        pickle.dump(job, helper.stdin)
    return helper


def help_training() -> None:
    """What the helper does. One layer of each kind is all that there is to compile."""
    config, plan, shape, device = pickle.load(sys.stdin.buffer)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.cuda.set_per_process_memory_fraction(HELPER_MEMORY_SHARE)
    config = config.model_copy(update={"encoder_layers": 1, "decoder_layers": 1})
    plan = plan.model_copy(update={"accumulate": 1, "cuda_graphs": False, "compile_beside": False})
    step = TrainStep(Transformer(config, plan.dropout).to(device), plan, Ranks(device), usual_shape=shape)
    rows = np.ones((shape.rows, shape.columns), np.int32)
    step(Batch(shape, rows, target_tokens=shape.rows * shape.target), learning_rate=0, number=1)
    sys.exit(not step.is_compiled)
