"""Compiling in the background, while training continues with uncompiled code.

A helper process takes one compiled step, which fills torch's cache. The training process then compiles from that cache
in seconds. A thread would not work, because the compiler is written in Python and would slow down every step.
"""

import os
import pickle
import subprocess
import sys
from typing import Self

import numpy as np
import torch

from mt.model.transformer import Transformer
from mt.training.batches.packing import Batch
from mt.training.step import TrainStep

# Compiling is worth its time only if this many seconds of training are left.
SECONDS_NEEDED_WITH_CACHE = 15
SECONDS_NEEDED_WITHOUT_CACHE = 120

HELPER_MEMORY_SHARE = 0.15  # the share of the GPU's memory that the helper may use


class BackgroundCompiler:
    """The owner of the helper process. It does nothing unless the plan has `compile_in_background`."""

    def __init__(self, step: TrainStep) -> None:
        self._step = step
        self._helper: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        if self._step.plan.compile_in_background:
            self._start()
        return self

    def switch_if_done(self, seconds_left: float) -> None:
        """Switch training to compiled code, if the helper has ended and enough training time is left.

        The helper may fail where the training process would not, for example on a GPU that accepts only one process.
        """
        if self._helper and self._warmed_shape != self._step.usual_micro_batch:  # Memory ran out, and it was halved.
            self._stop()
            self._start()
        if self._helper is None or self._helper.poll() is None:
            return
        seconds_needed = SECONDS_NEEDED_WITHOUT_CACHE if self._helper.returncode else SECONDS_NEEDED_WITH_CACHE
        self._helper = None
        if seconds_left >= seconds_needed:
            self._step.compile()

    def __exit__(self, *_exception: object) -> None:
        self._stop()

    def _start(self) -> None:
        self._warmed_shape = self._step.usual_micro_batch
        self._helper = _start_helper(self._step)

    def _stop(self) -> None:
        if self._helper:
            self._helper.kill()
            self._helper.wait()


def _start_helper(step: TrainStep) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-c", f"import {__name__} as compiling; compiling.fill_cache()"]
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    helper = subprocess.Popen(
        command, env=same_modules, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    assert helper.stdin is not None
    with helper.stdin:
        pickle.dump((step.config, step.plan, step.usual_micro_batch, step.device), helper.stdin)
    return helper


def fill_cache() -> None:
    """Take one compiled step in the helper process. One encoder layer and one decoder layer cover all of the code."""
    config, plan, shape, device = pickle.load(sys.stdin.buffer)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.cuda.set_per_process_memory_fraction(HELPER_MEMORY_SHARE)
    config = config.model_copy(update={"encoder_layers": 1, "decoder_layers": 1})
    plan = plan.model_copy(update={"accumulate": 1, "cuda_graphs": False, "compile_in_background": False})
    step = TrainStep(Transformer(config, plan.dropout).to(device), plan, usual_shape=shape)
    rows = np.ones((shape.rows, shape.columns), np.int32)
    step(Batch(shape, rows, target_tokens=shape.rows * shape.target), learning_rate=0, number=1)
    sys.exit(not step.is_compiled)
