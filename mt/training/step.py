"""One training step: the forward and backward passes, the sum over devices, and the update of the weights.

On CUDA, the micro-batch of each shape is one graph, and the update is another graph. The sum over devices runs between
them.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mt.console import say, warn
from mt.devices import DTYPES
from mt.errors import MtError, first_line, is_out_of_memory
from mt.fast.accelerate import accelerate, compile_layers
from mt.fast.attention import attention_kernels
from mt.fast.chunked_loss import chunked_loss
from mt.fast.graphs import Graphs, free_gpu_memory
from mt.fast.replayer import Replayer
from mt.fast.shortlist import Shortlist, ShortlistSampler
from mt.fast.sizes import ceil_divide
from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.storage.weights import Network
from mt.training import distributed
from mt.training.batches.loader import SHORTLIST_STREAM
from mt.training.batches.packing import Batch, BatchShape, unpack
from mt.training.loss import Criterion, batch_loss, plain_loss
from mt.training.update.update import WeightUpdate

_GLOBAL_GENERATOR = threading.Lock()


@contextmanager
def borrowed_global_generator() -> Iterator[None]:
    """Keep other trainings away from torch's global generator, and then give it back to the caller as it was."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        yield


class LossPath(NamedTuple):
    """A model and a loss function: one way to compute the loss. All paths of a step share their weights."""

    model: Network
    criterion: Criterion


class TrainStep:
    def __init__(
        self, model: Network, plan: Plan, *, usual_shape: BatchShape, sampler: ShortlistSampler | None = None
    ) -> None:
        """Prepare to train `model` on its device. Only `usual_shape` is ever compiled, as the other shapes are rare."""
        self.plan = plan
        self.device = model.device
        self.update = WeightUpdate(model, plan)
        self.config = model.config
        self._usual_shape = usual_shape
        self._sampler = sampler
        model.train()
        if isinstance(model, Transformer):
            self._generator = torch.Generator()  # for dropout on a CPU
            self._plain = LossPath(accelerate(model, self._generator), plain_loss)
        else:
            self._generator = torch.default_generator  # `transformers` has no other.
            self._plain = LossPath(model, plain_loss)
        self._compiled: dict[BatchShape, LossPath] = {}
        self._model = model
        self._micro_batches = plan.accumulate
        self._target_tokens = torch.ones((), device=self.device)
        self._replayer = self._new_replayer()
        if plan.compile and not plan.compile_in_background:
            self.compile()

    def __call__(self, batch: Batch, learning_rate: float, number: int) -> None:
        """Train on one batch. `number` is the number of the step, from 1."""
        self._target_tokens.fill_(batch.target_tokens)
        self.update.learning_rate.fill_(learning_rate)
        with borrowed_global_generator() if self._generator is torch.default_generator else nullcontext():
            while not self._try_gradients(batch, number):
                self._reset()
        distributed.add_up(self.update.parameters.sums)
        self._replayer.run("update", self.update)
        self._replayer.end_step()

    @property
    def usual_micro_batch(self) -> BatchShape:
        """Return the shape that the compiled code is given."""
        _, size = self._split(self._usual_shape)
        return self._usual_shape._replace(rows=size)

    @property
    def is_compiled(self) -> bool:
        return bool(self._compiled)

    def compile(self) -> None:
        """Switch to compiled code. The next step of the usual shape waits for the compiler, or loads its cache."""
        assert isinstance(self._model, Transformer)  # The plan compiles no other.
        twin = accelerate(self._model, self._generator)
        try:
            model = compile_layers(twin, DTYPES[self.plan.precision])
            self._compiled[self._usual_shape] = LossPath(model, torch.compile(plain_loss, dynamic=False))
        except Exception as error:  # torch refuses at once on a system that its compiler does not support.
            self._give_up_compiling(error)
        self._reset()

    def _give_up_compiling(self, error: Exception) -> None:
        warn(f"Compiling failed ({first_line(error)}). Training continues without compiled code.")
        self._compiled.clear()

    def _split(self, shape: BatchShape) -> tuple[int, int]:
        """Return the number of rows for one device, and for one micro-batch."""
        own_rows = ceil_divide(shape.rows, distributed.world_size())
        return own_rows, ceil_divide(own_rows, self._micro_batches)

    def _try_gradients(self, batch: Batch, number: int) -> bool:
        """Compute the gradients of this process's rows. Return False if the batch must be run again after an error."""
        own_rows, size = self._split(batch.shape)
        first = distributed.rank() * own_rows
        end = first + own_rows
        shortlist = self._draw_shortlist(batch, number)
        try:
            for start in range(first, end, size):
                rows = batch.rows[start : min(start + size, end)]
                if rows.any():
                    self._seed_dropout(number, start)
                    self._run_micro_batch(rows, batch.shape, size, shortlist)
        except Exception as error:  # a compiler can raise anything. A bug of ours is raised again without the compiler.
            if is_out_of_memory(error):
                self._halve_micro_batches(size)
                return False
            if batch.shape not in self._compiled:
                raise
            self._give_up_compiling(error)
            return False
        return True

    def _draw_shortlist(self, batch: Batch, number: int) -> Shortlist | None:
        """Draw the pieces of the sampled softmax for the whole batch, so that its split into parts does not matter."""
        if self._sampler is None:
            return None
        source, _, labels = unpack(torch.from_numpy(batch.rows), batch.shape)
        own_ids = torch.cat([source.ids, labels], dim=1)  # with the source, because copying it is a likely mistake
        return self._sampler.draw(own_ids.numpy(), np.random.default_rng([self.plan.seed, SHORTLIST_STREAM, number]))

    def _seed_dropout(self, number: int, first_row: int) -> None:
        """Seed dropout from the step and the row alone, so that a checkpoint needs no random state."""
        seed = int(np.random.SeedSequence([self.plan.seed, number, first_row]).generate_state(1)[0])
        if self.device.type == "cpu":
            self._generator.manual_seed(seed)
        else:
            torch.get_device_module(self.device).manual_seed(seed)

    def _run_micro_batch(self, rows: np.ndarray, shape: BatchShape, size: int, shortlist: Shortlist | None) -> None:
        # A CPU is faster without the empty rows. CUDA graphs and compiled code need the same shapes every time.
        if self.device.type == "cpu" and not self.plan.cuda_graphs and shape not in self._compiled:
            used_rows = torch.from_numpy(rows[rows.any(axis=1)])
            chunked = LossPath(self._plain.model, partial(chunked_loss, shortlist=shortlist))
            self._backward(chunked, used_rows, shape)
            return
        if len(rows) < size:
            rows = np.pad(rows, ((0, size - len(rows)), (0, 0)))
        staged = self._replayer.stage(shape, rows)
        path = self._compiled.get(shape, self._plain)
        self._replayer.run(shape, partial(self._backward, path, staged, shape))

    def _backward(self, path: LossPath, rows: Tensor, shape: BatchShape) -> None:
        plan = self.plan
        is_mixed = plan.precision != "fp32"
        dtype = DTYPES[plan.precision] if is_mixed else None
        # A CUDA graph cannot use autocast's cache of weights.
        autocast = torch.autocast(self.device.type, dtype, enabled=is_mixed, cache_enabled=False)
        with attention_kernels(self.device), autocast:
            objective, cross_entropy = batch_loss(
                path.model,
                *unpack(rows, shape),
                smoothing=plan.label_smoothing,
                rdrop=plan.rdrop,
                criterion=path.criterion,
            )
        (objective * (self.update.loss_scale.value / self._target_tokens)).backward()
        self.update.parameters.loss.add_(cross_entropy / self._target_tokens)

    def _halve_micro_batches(self, size: int) -> None:
        if size == 1:
            raise MtError(
                "The device has too little memory for this model. Choose a smaller model or parent."
            ) from None
        self._micro_batches *= 2
        say(f"Out of memory. Training continues with each batch split into {self._micro_batches} smaller parts.")

    def _reset(self) -> None:
        self.update.parameters.sums.zero_()
        self._replayer = self._new_replayer()
        free_gpu_memory()

    def _new_replayer(self) -> Replayer:
        return Replayer(self.device, Graphs() if self.plan.cuda_graphs else None)
