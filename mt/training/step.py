"""One update: micro-batches forward and backward, the sum over devices, and the optimizer.

On CUDA, each shape's micro-batch is one graph and the optimizer is another, with the sum over devices between them.
"""

import gc
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from mt.console import say, warn
from mt.devices import DTYPES, fastest_precision
from mt.errors import MtError
from mt.fast.accelerate import accelerate
from mt.fast.attention import attention_kernels
from mt.fast.graphs import Graphs
from mt.model.transformer import Transformer
from mt.settings.schema import TrainingSettings
from mt.training.distributed import Ranks
from mt.training.loss import batch_loss
from mt.training.optimizer import Optimizer
from mt.training.packing import Batch, Shape, unpack


class Stepper:
    def __init__(
        self,
        model: Transformer,
        settings: TrainingSettings,
        ranks: Ranks,
        *,
        compiled_shape: Shape | None = None,
        graphs: Callable[[], Graphs] | None = None,
    ) -> None:
        """Only `compiled_shape` is compiled: the other shapes are too rare to repay it."""
        self._generator = torch.Generator()
        self.model, self.settings, self.ranks, self.device = (
            accelerate(model.train(), self._generator),
            settings,
            ranks,
            ranks.device,
        )
        name = fastest_precision(self.device) if settings.precision == "auto" else settings.precision
        self.precision = DTYPES[name]
        self.optimizer = Optimizer(model, settings, self.precision)
        self.accumulate = settings.accumulate or 1
        self._compiled_shape, self._new_graphs = compiled_shape, graphs
        self._compiled = torch.compile(self._loss, dynamic=False) if compiled_shape else self._loss
        self._tokens = torch.ones((), device=self.device)
        self._queued: torch.cuda.Event | None = None
        self._forget_graphs()

    def _forget_graphs(self) -> None:
        self._graphs = self._new_graphs() if self._new_graphs else None
        self._replays: dict[Shape | None, Callable[[], None]] = {}
        self._inputs: dict[Shape, Tensor] = {}

    def __call__(self, batch: Batch, learning_rate: float, step: int) -> None:
        self._tokens.fill_(batch.target_tokens)
        self.optimizer.learning_rate.fill_(learning_rate)
        while not self._try_gradients(batch, step):
            self.optimizer.sums.zero_()
            self._forget_graphs()
            gc.collect()
            torch.cuda.empty_cache()
        self.ranks.add_up(self.optimizer.sums)
        self._run(None, self.optimizer.update)
        if self.device.type == "cuda":  # stay one step ahead of the GPU, and no more, so that the clock is true
            if self._queued:
                self._queued.synchronize()
            self._queued = torch.cuda.current_stream().record_event()

    def _try_gradients(self, batch: Batch, step: int) -> bool:
        """False means that something was changed, and the batch must be run again."""
        share = -(-batch.shape.rows // self.ranks.size)
        size, end = -(-share // self.accumulate), (self.ranks.rank + 1) * share
        try:
            for start in range(end - share, end, size):
                if (rows := batch.rows[start : min(start + size, end)]).any():
                    # Dropout depends on the step and the rows alone, so a checkpoint needs no random state.
                    self._seed(int(np.random.SeedSequence([self.settings.seed, step, start]).generate_state(1)[0]))
                    self._micro_batch(rows, batch.shape, size)
        except torch.OutOfMemoryError:
            if size == 1:
                raise MtError(
                    "The device has too little memory for this model. Choose a smaller one with -c."
                ) from None
            self.accumulate *= 2
            say(f"Out of memory. Going on with each update in {self.accumulate} smaller parts.")
            return False
        except Exception as error:  # compilers fail in many ways, and a fault of ours will come again without one
            if batch.shape != self._compiled_shape:
                raise
            warn(f"Compiling failed ({str(error).strip().partition(chr(10))[0]}). Training goes on without it.")
            self._compiled_shape = None
            return False
        return True

    def _seed(self, seed: int) -> None:
        if self.device.type == "cpu":
            self._generator.manual_seed(seed)
        else:
            torch.get_device_module(self.device).manual_seed(seed)

    def _micro_batch(self, rows: np.ndarray, shape: Shape, size: int) -> None:
        if self.device.type == "cpu" and not self._graphs and shape != self._compiled_shape:
            self._backward(torch.from_numpy(rows[rows.any(axis=1)]), shape, chunked=True)
            return
        if shape not in self._inputs:
            self._inputs[shape] = torch.empty(size, rows.shape[1], dtype=torch.int32, device=self.device)
        cuda = self.device.type == "cuda"
        padded = np.pad(rows, ((0, size - len(rows)), (0, 0))) if len(rows) < size else rows
        staged = torch.from_numpy(padded).pin_memory() if cuda else torch.from_numpy(padded)
        self._inputs[shape].copy_(staged, non_blocking=cuda)
        self._run(shape, partial(self._backward, self._inputs[shape], shape, chunked=False))

    def _run(self, key: Shape | None, work: Callable[[], None]) -> None:
        if self._graphs is None:
            work()
        elif key in self._replays:
            self._replays[key]()
        else:
            self._replays[key] = self._graphs.record(work)

    def _backward(self, rows: Tensor, shape: Shape, *, chunked: bool) -> None:
        loss = self._compiled if shape == self._compiled_shape else self._loss
        mixed = self.precision != torch.float32
        with (
            attention_kernels(self.device),
            torch.autocast(self.device.type, self.precision if mixed else None, mixed, False),
        ):
            objective, entropy = loss(rows, shape, chunked)
        (objective * (self.optimizer.loss_scale / self._tokens)).backward()
        self.optimizer.loss += entropy / self._tokens

    def _loss(self, rows: Tensor, shape: Shape, chunked: bool) -> tuple[Tensor, Tensor]:
        smoothing, rdrop = self.settings.label_smoothing, self.settings.rdrop or 0
        return batch_loss(self.model, *unpack(rows, shape), smoothing, rdrop, chunked=chunked)
