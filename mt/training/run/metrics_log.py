"""`metrics.jsonl`, and the same numbers for TensorBoard."""

import json
import math
from contextlib import suppress
from pathlib import Path

from mt.files.writing import write_atomic
from mt.training.run.checkpoint import TrainingState, ValidationResult

METRICS = "metrics.jsonl"
SAME_LOSS = 1e-5  # the relative difference that rounding makes on another device


class MetricsLog:
    def __init__(self, folder: Path, step: int, *, tensorboard: bool) -> None:
        """Open the log, and drop the rows after `step`, because a resumed run repeats those steps."""
        self._path = folder / METRICS
        lines = self._path.read_bytes().splitlines() if step and self._path.is_file() else []
        write_atomic(self._path, b"".join(line + b"\n" for line in lines if _is_done(line, step)))
        self._board = None
        if tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=step + 1)

    def add(self, state: TrainingState, **values: float | None) -> None:
        row = {
            "step": state.step,
            "epoch": round(state.position.epochs, 4),
            **values,
            "target_tokens": state.target_tokens,
            "seconds": round(state.seconds, 3),
        }
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        for name, value in values.items():
            if self._board and value is not None:
                self._board.add_scalar(name, value, state.step)

    def add_validation(self, state: TrainingState, result: ValidationResult) -> None:
        """Add the row of a validation. Each of several directions also has its own names, as in `es-en/valid_chrf`."""
        values = {
            "valid_loss": result.loss,
            "valid_bleu": result.bleu,
            "valid_chrf": result.chrf,
            "valid_calibrated_loss": result.calibrated_loss,
        }
        if len(result.directions) > 1:
            for direction, own in result.directions.items():
                values |= {f"{direction}/valid_{name}": value for name, value in own._asdict().items()}
        self.add(state, **values)

    def close(self) -> None:
        if self._board:
            self._board.close()


def step_with_loss(folder: Path, valid_loss: float) -> int | None:
    """Return the step whose validation had this loss. This is how the step of saved weights is found."""
    path = folder / METRICS
    gaps = {}
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        with suppress(ValueError, KeyError, TypeError):  # a training row, or a row that a crash cut short
            row = json.loads(line)
            if math.isclose(row["valid_loss"], valid_loss, rel_tol=SAME_LOSS):
                gaps[row["step"]] = abs(row["valid_loss"] - valid_loss)
    return min(gaps, key=gaps.__getitem__, default=None)


def _is_done(line: bytes, step: int) -> bool:
    try:
        return json.loads(line)["step"] <= step
    except (ValueError, KeyError, TypeError):  # a row that a crash cut short
        return False
