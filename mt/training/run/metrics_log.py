"""`metrics.jsonl`, and the same numbers for TensorBoard."""

import json
import math
from contextlib import suppress
from pathlib import Path

from mt.files.writing import write_atomic
from mt.training.run.state import TrainingState, ValidationResult

METRICS = "metrics.jsonl"
SAME_LOSS = 1e-5  # the relative difference that rounding makes on another device


class MetricsLog:
    def __init__(self, folder: Path, step: int, *, tensorboard: bool) -> None:
        """Rows after `step` are dropped: a resumed run will do those steps again."""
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
        """With several directions, each has its own figures too, under names such as `es-en/valid_chrf`."""
        values = {
            "valid_loss": result.loss,
            "valid_bleu": result.bleu,
            "valid_chrf": result.chrf,
            "valid_calibrated_loss": result.calibrated_loss,
        }
        if result.directions and len(result.directions) > 1:
            for direction, own in result.directions.items():
                values |= {f"{direction}/valid_{name}": value for name, value in own._asdict().items()}
        self.add(state, **values)

    def close(self) -> None:
        if self._board:
            self._board.close()


def step_with_loss(folder: Path, valid_loss: float) -> int | None:
    """The step at which the run validated with this loss, which is how saved weights are recognised."""
    path = folder / METRICS
    gaps = {}
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        with suppress(ValueError, KeyError, TypeError):  # a row of training, or one cut short by a crash
            row = json.loads(line)
            if math.isclose(row["valid_loss"], valid_loss, rel_tol=SAME_LOSS):
                gaps[row["step"]] = abs(row["valid_loss"] - valid_loss)
    return min(gaps, key=gaps.__getitem__, default=None)


def _is_done(line: bytes, step: int) -> bool:
    try:
        return json.loads(line)["step"] <= step
    except (ValueError, KeyError, TypeError):  # cut short by a crash
        return False
