"""The training loop."""

import time
from contextlib import closing
from dataclasses import dataclass

from mt.console import Progress, say
from mt.errors import MtError
from mt.settings.plan import Plan
from mt.storage.folder import save_weights
from mt.training.back_translation import rounds_passed
from mt.training.batches.loader import DataPosition
from mt.training.batches.packing import Batch
from mt.training.closing import closing_cost
from mt.training.compiling import BackgroundCompiler
from mt.training.distributed import Ranks
from mt.training.feed import Feed
from mt.training.plan.costs import VALIDATION_COST
from mt.training.run.metrics_log import MetricsLog, step_with_loss
from mt.training.run.run import Run
from mt.training.run.state import TrainingState, ValidationResult
from mt.training.schedule import Clock, learning_rate
from mt.training.signals import StopSignals, exit_for
from mt.training.step import TrainStep
from mt.training.summary import show_validation
from mt.training.validation import Validator

LOG_STEPS = 10
DIVERGED_STEPS = 20  # in a row, with a loss that is wild or not finite
NEARLY_OVER = 0.3  # of the time between validations. With less than this left, the last one is soon enough.
SAVE_SECONDS = 60  # save this often,
MOST_SAVING_SHARE = 0.02  # unless that would take more than this share of the time

# What a budget in minutes keeps back for the end of the run.
SAFETY_MARGIN = 1.2
EXIT_SECONDS = 2  # for the samples, the model card and Python's exit


@dataclass(kw_only=True)
class Loop:
    run: Run
    plan: Plan
    ranks: Ranks
    step: TrainStep
    feed: Feed
    validator: Validator
    clock: Clock

    def __post_init__(self) -> None:
        self._metrics: MetricsLog | None = None
        self._validation_seconds: float | None = None
        self._closing_cost = closing_cost(self.validator, self.plan, self.state.best)
        self._save_seconds = 0.0
        self._saved_at = self.clock.elapsed
        self._compiler = BackgroundCompiler(self.step)
        self._status = ""  # shown beside the progress bar

    @property
    def state(self) -> TrainingState:
        return self.run.state

    def train(self) -> None:
        """Run to the end of the budget, or until validation stops improving."""
        self.state.adopt_best(self.ranks.from_first(self._validate_saved_model() if self.ranks.is_first else None))
        if self.ranks.is_first:
            self._metrics = MetricsLog(self.run.folder, self.state.step, tensorboard=self.plan.tensorboard)
        try:
            if self.state.best is None and (self.plan.init_from or self._is_over()):
                self._validate()  # the parent is the model to beat, and no run ends without a model
            with StopSignals() as signals, self._compiler:
                while not self._is_over():
                    self._train_round(signals)
        finally:
            if self._metrics:
                self._metrics.close()
        if not self.state.is_at_end:
            say(f"Stopping early: no better model in {self.state.validations_since_best} validations.")

    def _train_round(self, signals: StopSignals) -> None:
        """Until the end, or until the next round of back-translation begins."""
        state = self.state
        loader = self.feed.loader(state, between_chunks=lambda: self._stop_for(*self.ranks.largest(signals.caught)))
        with (
            closing(loader.batches(state.position)) as batches,
            Progress("Training", total=1.0, unit="%", done=state.progress) as bar,
        ):
            self.clock.begin_step()
            round_is_due = False
            while not (round_is_due or self._is_over()):
                batch, position = next(batches)
                progress, save_is_due, signal = self.ranks.largest(
                    self._progress_after(position), self._save_is_due(), signals.caught
                )
                self._stop_for(signal)
                self._compiler.hand_over_if_done(self._seconds_left(progress))
                rate = self._take_step(batch, position, progress)
                bar.advance(progress - bar.done, self._status)

                round_is_due = self.feed.round_is_due(state) and not state.is_at_end
                if round_is_due:
                    state.rounds = rounds_passed(state.progress)
                    state.round_step = state.step
                validation_is_due = round_is_due or self._validation_is_due()  # a round's maker is the model to beat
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

    def _is_over(self) -> bool:
        is_out_of_patience = self.plan.patience is not None and self.state.validations_since_best >= self.plan.patience
        return self.state.is_at_end or is_out_of_patience

    def _stop_for(self, signal: float) -> None:
        if signal:
            self._save()
            say(f"Stopped and saved at step {self.state.step:,}. Run the same command to resume.")
            raise exit_for(int(signal))

    def _validation_is_due(self) -> bool:
        state = self.state
        is_regular = state.step % self.plan.validate_every == 0
        if self.plan.validations is None or state.is_at_end:
            return is_regular or state.is_at_end
        since_last = state.progress - state.validated_at
        is_nearly_over = 1 - state.progress < NEARLY_OVER * since_last
        return (is_regular or since_last >= 1 / self.plan.validations) and not is_nearly_over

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

    def _seconds_left(self, next_progress: float) -> float:
        """Of training, if every step is like the next one."""
        steps_left = (1 - next_progress) / max(next_progress - self.state.progress, 1e-12)
        return steps_left * self.clock.step_seconds

    def _closing_seconds(self) -> float:
        """What the last validation, tuning, the test and saving will take. At first it is a guess."""
        validation = self._validation_seconds
        if validation is None:
            validation = VALIDATION_COST * self.clock.step_seconds * self.validator.tokens / self.plan.batch_tokens
        return SAFETY_MARGIN * validation * (1 + self._closing_cost) + self._save_seconds + EXIT_SECONDS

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
        is_best = state.add_validation(result)
        if self._metrics:  # first, so that saved weights always have their row
            self._metrics.add_validation(state, result)
        if is_best and self.ranks.is_first:
            save_weights(self.run.folder, self.validator.model.transformer)
        show_validation(result, state, self.validator, self.clock.elapsed)
        self._closing_cost = closing_cost(self.validator, self.plan, state.best)
        self._validation_seconds = time.monotonic() - began

    def _validate_saved_model(self) -> ValidationResult | None:
        """The model to beat is the one in the folder. A checkpoint may be older than that, or gone."""
        saved = self.run.load_saved_model()
        if saved is None:
            return None
        recorded = self.state.best or self.state
        result = self.validator.with_weights(saved.transformer).validate(recorded.step)
        if result is None:
            return None
        step = step_with_loss(self.run.folder, result.loss)
        return result if step is None else result._replace(step=step)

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
