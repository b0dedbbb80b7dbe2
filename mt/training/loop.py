"""The training loop."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from mt.console import Progress, duration, say
from mt.errors import MtError
from mt.settings.schema import TrainingSettings
from mt.storage.folder import save_weights
from mt.training.checkpoint import Standing, save_checkpoint
from mt.training.distributed import Ranks
from mt.training.loader import Loader, Place
from mt.training.metrics import Metrics
from mt.training.schedule import Clock, learning_rate, share_spent
from mt.training.step import Stepper
from mt.training.validation import Validator

LOG_STEPS = 10
SAVE_SECONDS, SAVE_SHARE = 60, 0.02  # save this often, unless that would take more than this share of the time
DIVERGED_STEPS = 20  # in a row, with a loss that is wild or not finite
BEAM_COST, EXIT_SECONDS = 4, 2  # beam search against a validation; the samples, the model card and Python's exit


@contextlib.contextmanager
def caught_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM, to stop between two steps. A second Ctrl-C stops at once."""
    caught: list[int] = []

    def note(number: int, _: FrameType | None) -> None:
        if number == signal.SIGINT and number in caught and time.monotonic() > first[0] + 1:
            raise KeyboardInterrupt
        caught.append(number)
        first.append(time.monotonic())  # one Ctrl-C can arrive twice: from the terminal, and from a launcher

    first: list[float] = []
    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM) if main}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@dataclass
class Loop:
    run: Path
    settings: TrainingSettings
    ranks: Ranks
    stepper: Stepper
    loader: Loader
    validator: Validator
    standing: Standing
    clock: Clock
    test_load: float  # the test set's size, in validation sets
    metrics: Metrics | None  # on the first rank

    def __post_init__(self) -> None:
        self._validation_seconds: float | None = None
        self._save_seconds, self._saved_at = 0.0, self.clock.elapsed
        self._note = ""

    def train(self) -> None:
        """Run to the end of the budget, or until validation stops improving."""
        settings, standing, clock = self.settings, self.standing, self.clock
        assert settings.validate_every
        if settings.init_from and standing.best is None:
            self._validate()  # the parent is the model to beat
        with (
            caught_signals() as caught,
            contextlib.closing(self.loader.batches(standing.place)) as batches,
            Progress("Training", 1.0, "%", standing.progress) as bar,
        ):
            began = time.monotonic()
            while not self._over():
                batch, place = next(batches)
                due = clock.elapsed - self._saved_at > max(SAVE_SECONDS, self._save_seconds / SAVE_SHARE)
                progress, save, stop = self.ranks.largest(self._progress_after(place), due, max(caught, default=0))
                if stop:
                    self._stop(int(stop))
                step = standing.step + 1
                rate = learning_rate(settings, step, (standing.progress + progress) / 2, standing.restarted)
                self.stepper(batch, rate, step)

                seconds = time.monotonic() - began
                clock.note_step(seconds)
                bar.advance(progress - standing.progress, self._note)
                standing.step, standing.place, standing.progress = step, place, progress
                standing.target_tokens += batch.target_tokens
                standing.seconds += seconds
                began += seconds

                validate = step % settings.validate_every == 0 or progress >= 1
                if step % LOG_STEPS == 0 or validate:
                    self._log(rate)
                if validate:
                    self._validate()
                if validate or (step % settings.save_every == 0 if settings.save_every else save):
                    self._save()
                    began = time.monotonic()
        if standing.progress < 1:
            say(f"Stopping early: no better model in {standing.stale} validations.")

    def _over(self) -> bool:
        patience = self.settings.patience
        return self.standing.progress >= 1 or (patience is not None and self.standing.stale >= patience)

    def _progress_after(self, place: Place) -> float:
        standing = self.standing
        if not self.settings.minutes:
            return min(share_spent(self.settings, standing.step + 1, place.epochs, 0), 1)
        validation = self._validation_seconds
        if validation is None:  # until one has been timed, guess from the speed of training
            validation = 2 * self.validator.tokens * self.clock.step_seconds / (self.settings.batch_tokens or 1)
        closing = 1.2 * validation * (1 + BEAM_COST * self.test_load) + self._save_seconds + EXIT_SECONDS
        budget = 60 * self.settings.minutes
        return self.clock.progress_after_step(standing.progress, budget - min(closing, budget / 2))

    def _log(self, rate: float) -> None:
        optimizer, standing = self.stepper.optimizer, self.standing
        total, count = optimizer.recent.tolist()
        optimizer.recent.zero_()
        loss = total / count if count else None
        if self.metrics:
            self.metrics.add(standing, loss=loss, learning_rate=rate)
        speed = standing.target_tokens / max(standing.seconds, 1e-9)
        shown = "not finite" if loss is None else f"{loss:.2f}"
        self._note = f"step {standing.step:,}, epoch {standing.place.epochs:.1f}, loss {shown}, {speed:,.0f} tokens/s"
        if optimizer.bad_steps >= (DIVERGED_STEPS if standing.progress < 1 else min(standing.step, DIVERGED_STEPS)):
            raise self._diverged()

    def _diverged(self) -> MtError:
        best = self.standing.best
        kept = f"The best model, from step {best.step:,}, is intact in {self.run}." if best else "No model was saved."
        return MtError(
            f"Training diverged at step {self.standing.step:,}. {kept} Train in a new folder with a "
            f"training.learning_rate below {self.settings.learning_rate}."
        )

    def _validate(self) -> None:
        standing, began, lead = self.standing, time.monotonic(), self.validator.scorer.lead
        verdict = self.ranks.from_first(self.validator(standing.step) if self.ranks.first else None)
        if verdict is None:
            raise self._diverged()
        better = standing.best is None or verdict.merit(lead) > standing.best.merit(lead)
        standing.best, standing.stale = (verdict, 0) if better else (standing.best, standing.stale + 1)
        if self.metrics:
            if better:
                save_weights(self.run, self.validator.saved.transformer)
            self.metrics.add(standing, valid_loss=verdict.loss, valid_bleu=verdict.bleu, valid_chrf=verdict.chrf)
        when = f"Step {standing.step:,}, epoch {standing.place.epochs:.1f}" if standing.step else "The parent model"
        say(
            f"{when}, {duration(self.clock.elapsed)}: validation loss {verdict.loss:.3f}, BLEU {verdict.bleu:.1f}, "
            f"chrF {verdict.chrf:.1f}{' (best)' if better else ''}"
        )
        self._validation_seconds = time.monotonic() - began

    def _save(self) -> None:
        self.standing.elapsed = began = self.clock.elapsed
        if self.ranks.first:
            save_checkpoint(self.run, self.stepper.optimizer.state(), self.standing)
        self._saved_at = self.clock.elapsed
        self._save_seconds = self._saved_at - began

    def _stop(self, number: int) -> None:
        self._save()
        say(f"Stopped and saved at step {self.standing.step:,}. Run the same command to resume.")
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
