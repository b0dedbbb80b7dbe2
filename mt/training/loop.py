"""The training loop."""

import time
from contextlib import closing
from dataclasses import dataclass

from mt.console import Progress, duration, say
from mt.errors import MtError
from mt.settings.plan import Plan
from mt.storage.folder import save_weights
from mt.training.batches.loader import DataPosition, Loader
from mt.training.batches.packing import Batch
from mt.training.distributed import Ranks
from mt.training.run.metrics_log import MetricsLog
from mt.training.run.run import Run
from mt.training.run.state import TrainingState
from mt.training.schedule import Clock, learning_rate
from mt.training.signals import StopSignals, exit_for
from mt.training.step import TrainStep
from mt.training.validation import Validator

LOG_STEPS = 10
DIVERGED_STEPS = 20  # in a row, with a loss that is wild or not finite
SAVE_SECONDS = 60  # save this often,
MOST_SAVING_SHARE = 0.02  # unless that would take more than this share of the time

# What a budget in minutes keeps back for the end of the run.
VALIDATION_COST = 2  # of a token, against training on it. It is a guess, until a validation has been timed.
BEAM_COST = 4  # of the test's beam search, against a validation of as much text
SAFETY_MARGIN = 1.2
EXIT_SECONDS = 2  # for the samples, the model card and Python's exit


@dataclass(kw_only=True)
class Loop:
    run: Run
    plan: Plan
    ranks: Ranks
    step: TrainStep
    loader: Loader
    validator: Validator
    clock: Clock

    def __post_init__(self) -> None:
        self._metrics: MetricsLog | None = None
        self._validation_seconds: float | None = None
        self._save_seconds = 0.0
        self._saved_at = self.clock.elapsed
        self._status = ""  # shown beside the progress bar

    @property
    def state(self) -> TrainingState:
        return self.run.state

    def train(self) -> None:
        """Run to the end of the budget, or until validation stops improving."""
        if self.ranks.is_first:
            self._metrics = MetricsLog(self.run.folder, self.state.step, tensorboard=self.plan.tensorboard)
        try:
            if self.plan.init_from and self.state.best is None:
                self._validate()  # the parent is the model to beat
            self._train_steps()
        finally:
            if self._metrics:
                self._metrics.close()
        if not self.state.is_at_end:
            say(f"Stopping early: no better model in {self.state.validations_since_best} validations.")

    def _train_steps(self) -> None:
        state = self.state
        with (
            StopSignals() as signals,
            closing(self.loader.batches(state.position)) as batches,
            Progress("Training", total=1.0, unit="%", done=state.progress) as bar,
        ):
            self.clock.begin_step()
            while not state.is_at_end and not self._is_out_of_patience():
                batch, position = next(batches)
                progress, save_is_due, signal = self.ranks.largest(
                    self._progress_after(position), self._save_is_due(), signals.caught
                )
                if signal:
                    self._save()
                    say(f"Stopped and saved at step {state.step:,}. Run the same command to resume.")
                    raise exit_for(int(signal))

                rate = self._take_step(batch, position, progress)
                bar.advance(progress - bar.done, self._status)

                validation_is_due = state.step % self.plan.validate_every == 0 or state.is_at_end
                if validation_is_due or state.step % LOG_STEPS == 0:
                    self._log(rate)
                if validation_is_due:
                    self._validate()
                if validation_is_due or save_is_due:
                    self._save()
                    self.clock.begin_step()  # that time was not training

    def _take_step(self, batch: Batch, position: DataPosition, progress: float) -> float:
        """Returns the learning rate, which is the schedule's half-way through the step."""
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

    def _is_out_of_patience(self) -> bool:
        return self.plan.patience is not None and self.state.validations_since_best >= self.plan.patience

    def _save_is_due(self) -> bool:
        """After the step that is about to be taken."""
        if self.plan.save_every:
            return (self.state.step + 1) % self.plan.save_every == 0
        interval = max(SAVE_SECONDS, self._save_seconds / MOST_SAVING_SHARE)
        return self.clock.elapsed - self._saved_at > interval

    def _progress_after(self, position: DataPosition) -> float:
        """The share of the budget that will be spent after the next step."""
        if not self.plan.minutes:
            return min(self.plan.budget.share_spent(epochs=position.epochs, steps=self.state.step + 1, seconds=0), 1)
        seconds = 60 * self.plan.minutes
        deadline = seconds - min(self._closing_seconds(), seconds / 2)
        return self.clock.progress_after_step(self.state.progress, deadline)

    def _closing_seconds(self) -> float:
        """What the last validation, the test and saving will take."""
        validation = self._validation_seconds
        if validation is None:
            validation = VALIDATION_COST * self.clock.step_seconds * self.validator.tokens / self.plan.batch_tokens
        test = validation * BEAM_COST * self.validator.relative_test_size
        return SAFETY_MARGIN * (validation + test) + self._save_seconds + EXIT_SECONDS

    def _log(self, rate: float) -> None:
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
        began = time.monotonic()
        state = self.state
        result = self.ranks.from_first(self.validator.validate(state.step) if self.ranks.is_first else None)
        if result is None:
            raise self._diverged()
        is_best = state.add_validation(result, self.validator.scorer.lead)
        if is_best and self.ranks.is_first:
            save_weights(self.run.folder, self.validator.model.transformer)
        if self._metrics:
            self._metrics.add(state, valid_loss=result.loss, valid_bleu=result.bleu, valid_chrf=result.chrf)
        when = f"Step {state.step:,}, epoch {state.position.epochs:.1f}" if state.step else "The parent model"
        say(
            f"{when}, {duration(self.clock.elapsed)}: validation loss {result.loss:.3f}, BLEU {result.bleu:.1f}, "
            f"chrF {result.chrf:.1f}{' (best)' if is_best else ''}"
        )
        self._validation_seconds = time.monotonic() - began

    def _save(self) -> None:
        self.state.elapsed = self.clock.elapsed
        if self.ranks.is_first:
            self.run.save_checkpoint(self.step.update)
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
