"""`mt plot training`."""

import json
import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from mt.console import warn
from mt.errors import MtError
from mt.files.text import read_lines
from mt.plots.picture import check_picture, picture

Row = dict[str, float]
HORIZONTAL = {
    "step": ("step", 1, "Step"),
    "epoch": ("epoch", 1, "Epoch"),
    "minute": ("seconds", 60, "Minutes of training"),
}
MOST_POINTS = 300  # in a curve; beyond that, neighbours are averaged
THIN: dict[str, Any] = {"linewidth": 1.1, "alpha": 0.6}
DOTTED: dict[str, Any] = {"marker": "o", "markersize": 4, "linewidth": 1.6}
DASHED: dict[str, Any] = {"marker": "s", "markersize": 3, "linewidth": 1.1, "linestyle": "--"}
# Each panel's title, and its curves as a field of the log, a label and a style.
PANELS: dict[str, list[tuple[str, str, dict[str, Any]]]] = {
    "Loss": [("loss", "training", THIN), ("valid_loss", "validation", DOTTED)],
    "Validation score": [("valid_bleu", "BLEU", DOTTED), ("valid_chrf", "chrF", DASHED)],
    "Target tokens a second": [("speed", "", {"linewidth": 1.3})],
}


def plot_training(runs: Sequence[Path], output: Path, *, by: str = "step") -> None:
    if by not in HORIZONTAL:
        raise MtError(f"--by takes step, epoch or minute, not '{by}'.")
    check_picture(output)
    logs, names = [read_log(run) for run in runs], [str(run) for run in runs]
    with picture(output, (12, 3.8), names) as figure:
        for axes, (title, curves) in zip(figure.subplots(1, len(PANELS), sharex=True), PANELS.items(), strict=True):
            for number, rows in enumerate(logs):
                for field, _, style in curves:
                    _draw_curve(axes, rows, field, by, {"color": f"C{number}", **style})
            axes.set(title=title, xlabel=HORIZONTAL[by][2])
            axes.grid()
            if not axes.lines:
                axes.text(0.5, 0.5, "Nothing logged yet", ha="center", color="grey", transform=axes.transAxes)
            elif len(curves) > 1:
                colour = "C0" if len(logs) == 1 else "dimgrey"
                keys = [Line2D([], [], color=colour, label=label, **style) for _, label, style in curves]
                axes.legend(handles=keys, frameon=True, framealpha=1)  # unframed, its markers pass for data
        scores, speed = figure.axes[1:]
        speed.set_xlim(left=0)
        speed.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=by == "step"))
        speed.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        for axes in (scores, speed):
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1] if axes.lines else 100)
        keys = [Line2D([], [], color=f"C{number}", linewidth=3) for number in range(len(logs))]
        figure.legend(keys, names, loc="outside upper center", ncols=min(len(logs), 4), fontsize=10)


def _draw_curve(axes: Axes, rows: list[Row], field: str, by: str, style: dict[str, Any]) -> None:
    key, scale, _ = HORIZONTAL[by]
    points = np.array([(row[key] / scale, row[field]) for row in rows if key in row and field in row])
    if len(points) > MOST_POINTS:
        points = np.array([part.mean(0) for part in np.array_split(points, MOST_POINTS)])
    if len(points):
        axes.plot(*points.T, **{"marker": "o" if len(points) == 1 else "", **style})


def read_log(run: Path) -> list[Row]:
    """The finite numbers in each row of metrics.jsonl, with the `speed` since the training row before."""
    path = run / "metrics.jsonl" if run.is_dir() else run
    if not path.is_file():
        raise MtError(f"{path} was not found. Give a folder that `mt train` wrote.")
    parsed = [(number, _parse(line)) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    rows: list[Row] = []
    for row in (row for _, row in parsed if row):
        # A run that resumed from an earlier checkpoint has done these steps again.
        while rows and (rows[-1]["step"], _is_validation(rows[-1])) >= (row["step"], _is_validation(row)):
            rows.pop()
        rows.append(row)
    if not rows:
        raise MtError(f"{path} has no training steps in it. If the run has only just started, try again shortly.")
    if damaged := [number for number, row in parsed[:-1] if not row]:  # a run that is killed may cut its last line
        warn(f"{path}, line {damaged[0]}: not a row of the log. Such lines were skipped: {len(damaged)}.")
    totals = [row for row in rows if {"target_tokens", "seconds"} <= row.keys() and not _is_validation(row)]
    for before, row in pairwise([{"target_tokens": 0.0, "seconds": 0.0}, *totals]):
        if row["seconds"] > before["seconds"]:
            row["speed"] = (row["target_tokens"] - before["target_tokens"]) / (row["seconds"] - before["seconds"])
    return rows


def _is_validation(row: Row) -> bool:
    return any(key.startswith("valid_") for key in row)


def _parse(line: str) -> Row | None:
    try:
        numbers = {key: value for key, value in json.loads(line, parse_int=float).items() if isinstance(value, float)}
    except (ValueError, AttributeError, RecursionError):
        return None
    row = {key: value for key, value in numbers.items() if math.isfinite(value)}
    return row if "step" in row else None
