"""The training loop: take a step, and log, validate, save or stop when that is due."""

import signal
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from types import FrameType
from typing import Any, Self

from mt.console import Progress, say
from mt.devices import release_free_memory
from mt.errors import MtError
from mt.settings.plan import Plan
from mt.storage.folder import save_weights
from mt.training import distributed
from mt.training.batches.loader import DataPosition
from mt.training.batches.packing import Batch
from mt.training.compiling import BackgroundCompiler
from mt.training.mixture import BatchSource
from mt.training.plan.costs import MOST_VALIDATION_SHARE, VALIDATION_COST
from mt.training.run.checkpoint import TrainingState, ValidationResult
from mt.training.run.metrics_log import MetricsLog, step_with_loss
from mt.training.run.run import Run
from mt.training.schedule import Clock, learning_rate
from mt.training.step import TrainStep
from mt.training.summary import show_validation
from mt.training.tuning import tune_and_test_cost, tuning_cost
from mt.training.validation import Validator

LOG_STEPS = 10
DIVERGED_STEPS = 20  # a run has diverged after this many steps in a row with a loss that is huge or not finite
NEARLY_OVER = 0.3  # a validation is skipped if less than this share of the usual interval is left until the end
SAVE_SECONDS = 60  # the usual time between checkpoints
MOST_SAVING_SHARE = 0.02  # checkpoints become less frequent if they would take more than this share of the time

# The time that a budget in minutes reserves for the end of the run.
SAFETY_MARGIN = 1.2
EXIT_SECONDS = 2  # for the samples, the model card and Python's exit

ECHO_SECONDS = 1  # within this time, one Ctrl-C can arrive twice: from the terminal, and from a launcher


@dataclass(kw_only=True)
class Loop:
    run: Run
    plan: Plan
    step: TrainStep
    source: BatchSource
    validator: Validator
    clock: Clock

    def __post_init__(self) -> None:
        self._metrics: MetricsLog | None = None
        self._validation_seconds: float | None = None
        self._validations = 0
        self._tune_and_test_cost = tune_and_test_cost(self.validator, self.plan, self.state.best)
        self._save_seconds = 0.0
        self._saved_at = self.clock.elapsed
        self._compiler = BackgroundCompiler(self.step)
        self._status = ""  # shown next to the progress bar

    @property
    def state(self) -> TrainingState:
        return self.run.state

    def train(self) -> None:
        """Train until the budget is spent, or until validation stops improving."""
        saved = self._validate_saved_model() if distributed.is_first() else None
        self.state.adopt_best(distributed.from_first(saved))
        if distributed.is_first():
            self._metrics = MetricsLog(self.run.folder, self.state.step, tensorboard=self.plan.tensorboard)
        try:
            if self.state.best is None and (self.plan.init_from or self._is_over()):
                self._validate()  # the parent is the model to beat, and no run ends without a model
            if self.plan.init_from and not self.state.step and not self.run.manifest.has_new_language:
                self.state.least_score = self.run.best.score
            with StopSignals() as signals, self._compiler:
                while not self._is_over():
                    self._train_round(signals)
        finally:
            if self._metrics:
                self._metrics.close()
        if not self.state.is_at_end:
            say(f"Stopping early: the last {self.state.validations_since_best} validations found no better model.")

    def _validate_saved_model(self) -> ValidationResult | None:
        """Validate the model in the folder, which is the model to beat. The checkpoint may be older, or missing."""
        saved = self.run.load_saved_model()
        if saved is None:
            return None
        recorded = self.state.best or self.state
        result = self.validator.with_weights(saved.network).validate(recorded.step)
        if result is None:
            return None
        step = step_with_loss(self.run.folder, result.loss)
        return result if step is None else result._replace(step=step)

    def _is_over(self) -> bool:
        is_out_of_patience = self.plan.patience is not None and self.state.validations_since_best >= self.plan.patience
        return self.state.is_at_end or (is_out_of_patience and not self.run.settings.data.finish_on_valid)

    def _train_round(self, signals: "StopSignals") -> None:
        """Train until the end, or until the next round of back-translation, or finishing, begins."""
        state = self.state
        loader = self.source.loader(state, lambda: self._stop_if_signalled(*distributed.largest(signals.caught)))
        with (
            closing(loader.batches(state.position)) as batches,
            Progress("Training", total=1.0, unit="%", done=state.progress) as bar,
        ):
            self.clock.begin_step()
            round_is_due = False
            while not (round_is_due or self._is_over()):
                batch, position = next(batches)
                progress, save_is_due, signal_number = distributed.largest(
                    self._progress_after(position), self._save_is_due(), signals.caught
                )
                self._stop_if_signalled(signal_number)
                self._compiler.switch_if_done(self._seconds_left(progress))
                rate = self._take_step(batch, position, progress)
                bar.advance(progress - bar.done, self._status)

                round_is_due = not state.is_at_end and self.source.start_round_if_due(state)
                # The model that a round starts from is validated, so that the run never ends with a worse model.
                validation_is_due = round_is_due or self._validation_is_due()
                if validation_is_due or state.step % LOG_STEPS == 0:
                    self._log(rate)
                if validation_is_due:
                    self._validate()
                if validation_is_due or save_is_due:
                    self._save()
                    self.clock.begin_step()  # that time was not training

    def _progress_after(self, position: DataPosition) -> float:
        """Return the share of the budget that will be spent after the next step."""
        if not self.plan.minutes:
            return min(self.plan.budget.share_spent(epochs=position.epochs, steps=self.state.step + 1, seconds=0), 1)
        seconds = 60 * self.plan.minutes
        deadline = seconds - min(self._seconds_to_finish(), seconds / 2)
        return self.clock.progress_after_step(self.state.progress, deadline)

    def _seconds_to_finish(self) -> float:
        """Estimate the time for the last validation, saving, loading the best model, tuning and the test."""
        validation = self._validation_seconds
        if validation is None:
            validation = VALIDATION_COST * self.clock.step_seconds * self.validator.tokens / self.plan.batch_tokens
        return SAFETY_MARGIN * validation * (1 + self._tune_and_test_cost) + 2 * self._save_seconds + EXIT_SECONDS

    def _seconds_left(self, next_progress: float) -> float:
        """Estimate the training time that is left, if every step is like the next step."""
        steps_left = (1 - next_progress) / max(next_progress - self.state.progress, 1e-12)
        return steps_left * self.clock.step_seconds

    def _save_is_due(self) -> bool:
        """Return whether to save a checkpoint after the next step."""
        if self.plan.save_every:
            return (self.state.step + 1) % self.plan.save_every == 0
        interval = max(SAVE_SECONDS, self._save_seconds / MOST_SAVING_SHARE)
        return self.clock.elapsed - self._saved_at > interval

    def _stop_if_signalled(self, signal_number: float) -> None:
        if signal_number:
            self._save()
            say(f"Stopped and saved at step {self.state.step:,}. Run the same command to resume.")
            raise KeyboardInterrupt if signal_number == signal.SIGINT else SystemExit(128 + int(signal_number))

    def _take_step(self, batch: Batch, position: DataPosition, progress: float) -> float:
        """Train on one batch, and return the learning rate. The schedule is read at the middle of the step."""
        state = self.state
        number = state.step + 1
        rate = learning_rate(self.plan, number, (state.progress + progress) / 2, state.restarted_at)
        self.step(batch, rate, number)
        state.step = number
        state.position = position
        state.progress = progress
        state.target_tokens += batch.target_tokens
        state.seconds += self.clock.end_step()
        return rate

    def _validation_is_due(self) -> bool:
        state = self.state
        is_regular = state.step % self.plan.validate_every == 0
        if self.plan.validations is None or state.is_at_end:
            return is_regular or state.is_at_end
        since_last = state.progress - state.validated_at
        is_nearly_over = 1 - state.progress < NEARLY_OVER * since_last
        return (
            (is_regular or since_last >= 1 / self.plan.validations)
            and not is_nearly_over
            and self._has_time_to_validate()
        )

    def _has_time_to_validate(self) -> bool:
        """Return whether a run with a parent can afford one more validation. Its spare time is spread evenly."""
        if not (self.plan.minutes and self.plan.init_from):
            return True
        one = self._validation_seconds or 0
        at_both_ends = one * (2 * SAFETY_MARGIN + tuning_cost(self.validator, self.plan, self.state.best))
        spare = MOST_VALIDATION_SHARE * 60 * self.plan.minutes - at_both_ends
        (is_short,) = distributed.largest(self._validations * one > (1 + self.state.progress) / 2 * spare)
        return not is_short

    def _log(self, rate: float) -> None:
        """Log the mean loss of the latest steps, and raise an error if training has diverged."""
        state = self.state
        monitor = self.step.update.monitor
        loss = monitor.take_mean_loss()
        if self._metrics:
            self._metrics.add(state, loss=loss, learning_rate=rate)
        speed = state.target_tokens / max(state.seconds, 1e-9)
        shown = "not finite" if loss is None else f"{loss:.2f}"
        self._status = f"step {state.step:,}, epoch {state.position.epochs:.1f}, loss {shown}, {speed:,.0f} tokens/s"

        # A run that is shorter than the limit has diverged if all of its steps were bad.
        limit = min(state.step, DIVERGED_STEPS) if state.is_at_end else DIVERGED_STEPS
        if monitor.bad_steps >= limit:
            raise self._diverged()

    def _validate(self) -> None:
        """Validate the averaged weights, and save them if they are the best so far."""
        began = time.monotonic()
        release_free_memory()
        state = self.state
        result = distributed.from_first(self.validator.validate(state.step) if distributed.is_first() else None)
        if result is None:
            raise self._diverged()
        is_best = state.add_validation(result, sum(map(len, self.validator.pairs.values())))
        if self._metrics:  # the row comes first, so that saved weights always have their row
            self._metrics.add_validation(state, result)
        release_free_memory()
        if is_best and distributed.is_first():
            save_weights(self.run.folder, self.validator.model.network)
        show_validation(result, state, self.validator, self.clock.elapsed)
        self._tune_and_test_cost = tune_and_test_cost(self.validator, self.plan, state.best)
        self._validation_seconds = time.monotonic() - began
        self._validations += 1

    def _save(self) -> None:
        self.state.elapsed = self.clock.elapsed
        if distributed.is_first():
            self.run.save_checkpoint(self.step.update)
        release_free_memory()
        self._saved_at = self.clock.elapsed
        self._save_seconds = self._saved_at - self.state.elapsed

    def _diverged(self) -> MtError:
        best = self.state.best
        kept = "No model was saved."
        if best:
            kept = f"The best model, from step {best.step:,}, is intact in {self.run.folder}."
        return MtError(
            f"Training diverged at step {self.state.step:,}. {kept} Train in a new folder with a "
            f"training.learning_rate below {self.plan.learning_rate}."
        )


class StopSignals:
    """A context in which SIGTERM and the first Ctrl-C only set `caught`, so that training stops between two steps."""

    def __init__(self) -> None:
        self.caught = 0
        self._interrupted_at: float | None = None
        self._handlers_before: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # only the main thread may handle signals
            for number in (signal.SIGINT, signal.SIGTERM):
                self._handlers_before[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_exception: object) -> None:
        for number, handler in self._handlers_before.items():
            signal.signal(number, handler)

    def _note(self, number: int, _frame: FrameType | None) -> None:
        self.caught = max(self.caught, number)
        if number != signal.SIGINT:
            return
        if self._interrupted_at is None:
            self._interrupted_at = time.monotonic()
        elif time.monotonic() > self._interrupted_at + ECHO_SECONDS:
            raise KeyboardInterrupt
