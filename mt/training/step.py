"""One step: micro-batches forward and backward, the sum over devices, and the update of the weights.

On CUDA, each shape's micro-batch is one graph and the update is another, with the sum over devices between them.
"""

import gc
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from mt.console import say, warn
from mt.devices import DTYPES
from mt.errors import MtError, is_out_of_memory
from mt.fast.accelerate import accelerate
from mt.fast.attention import attention_kernels
from mt.fast.chunked_loss import chunked_loss
from mt.fast.graphs import Graphs
from mt.fast.replay import Replayer
from mt.fast.sizes import ceil_divide
from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.training.batches.packing import Batch, BatchShape, unpack
from mt.training.distributed import Ranks
from mt.training.loss import Criterion, batch_loss, plain_loss
from mt.training.update.update import WeightUpdate

Loss = Callable[[Tensor, BatchShape], tuple[Tensor, Tensor]]  # of a micro-batch's rows


class TrainStep:
    def __init__(self, model: Transformer, plan: Plan, ranks: Ranks, *, usual_shape: BatchShape) -> None:
        """Only `usual_shape` is ever compiled: the other shapes are too rare to repay it."""
        self.plan = plan
        self.ranks = ranks
        self.device = ranks.device
        self.update = WeightUpdate(model, plan)
        self._generator = torch.Generator()  # of dropout on a CPU
        self._model = accelerate(model.train(), self._generator)
        self._micro_batches = plan.accumulate
        self._target_tokens = torch.ones((), device=self.device)
        self._replayer = self._new_replayer()
        self._compiled: dict[BatchShape, Loss] = {}
        if plan.compile:
            self._compiled[usual_shape] = torch.compile(self._plain_loss, dynamic=False)

    def __call__(self, batch: Batch, learning_rate: float, number: int) -> None:
        self._target_tokens.fill_(batch.target_tokens)
        self.update.learning_rate.fill_(learning_rate)
        while not self._try_gradients(batch, number):
            self._start_afresh()
        self.ranks.add_up(self.update.parameters.sums)
        self._replayer.run("update", self.update)
        self._replayer.end_step()

    def _try_gradients(self, batch: Batch, number: int) -> bool:
        """False means that a fault has been worked around, and the batch must be run again."""
        own_rows = ceil_divide(batch.shape.rows, self.ranks.size)
        size = ceil_divide(own_rows, self._micro_batches)
        first = self.ranks.rank * own_rows
        end = first + own_rows
        try:
            for start in range(first, end, size):
                rows = batch.rows[start : min(start + size, end)]
                if rows.any():
                    self._seed_dropout(number, start)
                    self._run_micro_batch(rows, batch.shape, size)
        except Exception as error:  # compilers fail in many ways, and a fault of ours will come again without one
            if is_out_of_memory(error):
                self._halve_micro_batches(size)
                return False
            if batch.shape not in self._compiled:
                raise
            cause, _, _ = str(error).strip().partition("\n")
            warn(f"Compiling failed ({cause}). Training goes on without it.")
            self._compiled.clear()
            return False
        return True

    def _seed_dropout(self, number: int, first_row: int) -> None:
        """Dropout depends on the step and the rows alone, so a checkpoint needs no random state."""
        seed = int(np.random.SeedSequence([self.plan.seed, number, first_row]).generate_state(1)[0])
        if self.device.type == "cpu":
            self._generator.manual_seed(seed)
        else:
            torch.get_device_module(self.device).manual_seed(seed)

    def _run_micro_batch(self, rows: np.ndarray, shape: BatchShape, size: int) -> None:
        """A CPU gains by leaving out padding. Graphs and compiled code need the same shapes every time."""
        if self.device.type == "cpu" and not self.plan.cuda_graphs and shape not in self._compiled:
            used_rows = torch.from_numpy(rows[rows.any(axis=1)])
            self._backward(self._chunked_loss, used_rows, shape)
            return
        if len(rows) < size:
            rows = np.pad(rows, ((0, size - len(rows)), (0, 0)))
        staged = self._replayer.stage(shape, rows)
        loss = self._compiled.get(shape, self._plain_loss)
        self._replayer.run(shape, partial(self._backward, loss, staged, shape))

    def _backward(self, loss: Loss, rows: Tensor, shape: BatchShape) -> None:
        is_mixed = self.plan.precision != "fp32"
        dtype = DTYPES[self.plan.precision] if is_mixed else None
        # A graph cannot hold autocast's cache of weights.
        autocast = torch.autocast(self.device.type, dtype, enabled=is_mixed, cache_enabled=False)
        with attention_kernels(self.device), autocast:
            objective, cross_entropy = loss(rows, shape)
        (objective * (self.update.loss_scale.value / self._target_tokens)).backward()
        self.update.parameters.loss.add_(cross_entropy / self._target_tokens)

    def _plain_loss(self, rows: Tensor, shape: BatchShape) -> tuple[Tensor, Tensor]:
        return self._loss(rows, shape, plain_loss)

    def _chunked_loss(self, rows: Tensor, shape: BatchShape) -> tuple[Tensor, Tensor]:
        return self._loss(rows, shape, chunked_loss)

    def _loss(self, rows: Tensor, shape: BatchShape, criterion: Criterion) -> tuple[Tensor, Tensor]:
        source, target, labels = unpack(rows, shape)
        plan = self.plan
        return batch_loss(
            self._model, source, target, labels, smoothing=plan.label_smoothing, rdrop=plan.rdrop, criterion=criterion
        )

    def _halve_micro_batches(self, size: int) -> None:
        if size == 1:
            raise MtError("The device has too little memory for this model. Choose a smaller one with -c.") from None
        self._micro_batches *= 2
        say(f"Out of memory. Going on with each update in {self._micro_batches} smaller parts.")

    def _start_afresh(self) -> None:
        self.update.parameters.sums.zero_()
        self._replayer = self._new_replayer()
        gc.collect()
        torch.cuda.empty_cache()

    def _new_replayer(self) -> Replayer:
        return Replayer(self.device, Graphs() if self.plan.cuda_graphs else None)
