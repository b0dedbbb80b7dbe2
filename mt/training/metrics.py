"""`metrics.jsonl`, and the same numbers for TensorBoard."""

import json
from pathlib import Path

from mt.files.writing import write_atomic
from mt.training.checkpoint import Standing

METRICS = "metrics.jsonl"


class Metrics:
    def __init__(self, run: Path, step: int, *, tensorboard: bool) -> None:
        """Rows after `step` are dropped: a resumed run will do those steps again."""
        self.path = run / METRICS
        lines = self.path.read_bytes().splitlines() if step and self.path.is_file() else []
        write_atomic(self.path, b"".join(line + b"\n" for line in lines if _is_before(line, step + 1)))
        self._board = None
        if tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(str(run / "tensorboard"), purge_step=step + 1)

    def add(self, standing: Standing, **values: float | None) -> None:
        totals = {"target_tokens": standing.target_tokens, "seconds": round(standing.seconds, 3)}
        row = {"step": standing.step, "epoch": round(standing.place.epochs, 4)} | values | totals
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        if self._board:
            for name, value in values.items():
                if value is not None:
                    self._board.add_scalar(name, value, standing.step)

    def close(self) -> None:
        if self._board:
            self._board.close()


def _is_before(line: bytes, step: int) -> bool:
    try:
        return json.loads(line)["step"] < step
    except (ValueError, KeyError, TypeError):  # cut short by a crash
        return False
