"""`mt plot training`: the loss, the validation scores and the speed of runs, from their logs."""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from mt.console import warn
from mt.errors import MtError
from mt.files.text import read_lines
from mt.plots.picture import check_picture, picture
from mt.storage.locating import model_files

LogEntry = dict[str, float]  # the finite numbers in one line of metrics.jsonl


class XAxis(NamedTuple):
    field: str  # of the log
    unit: int  # what the field is divided by
    label: str


class Curve(NamedTuple):
    field: str
    label: str
    style: dict[str, Any]


X_AXES = {
    "step": XAxis("step", 1, "Step"),
    "epoch": XAxis("epoch", 1, "Epoch"),
    "minute": XAxis("seconds", 60, "Minutes of training"),
}
THIN = {"linewidth": 1.1, "alpha": 0.6}
DOTTED = {"marker": "o", "markersize": 4, "linewidth": 1.6}
DASHED = {"marker": "s", "markersize": 3, "linewidth": 1.1, "linestyle": "--"}
LOSSES = [Curve("loss", "training", THIN), Curve("valid_loss", "validation", DOTTED)]
SCORES = [Curve("valid_bleu", "BLEU", DOTTED), Curve("valid_chrf", "chrF", DASHED)]
SPEED = [Curve("speed", "", {"linewidth": 1.3})]
MOST_POINTS = 300  # in a curve; beyond that, neighbours are averaged
RUNS_IN_A_LEGEND_ROW = 4


def plot_training(runs: Sequence[Path], output: Path, *, by: str) -> None:
    if by not in X_AXES:
        raise MtError(f"--by takes step, epoch or minute, not '{by}'.")
    check_picture(output, [*runs, *(file for run in runs for file in model_files(str(run)))])
    logs = [_read_log(run) for run in runs]
    with picture(output, size=(12, 3.8)) as figure:
        losses, scores, speed = figure.subplots(1, 3, sharex=True)
        _draw_panel(losses, "Loss", LOSSES, logs, X_AXES[by])
        _draw_panel(scores, "Validation score", SCORES, logs, X_AXES[by])
        _draw_panel(speed, "Target tokens per second", SPEED, logs, X_AXES[by])
        for axes in (scores, speed):
            _, top = axes.get_ylim()
            axes.set_ylim(0, 1.05 * top if axes.lines else 100)
        speed.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        # The panels share their x axis, so these settings apply to all three.
        speed.set_xlim(left=0)
        speed.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=by == "step"))
        _name_runs(figure, runs)


def _read_log(run: Path) -> list[LogEntry]:
    """Read the entries of a run's metrics.jsonl, and add a `speed` to those of training steps."""
    path = run / "metrics.jsonl" if run.is_dir() else run
    if not path.is_file():
        raise MtError(f"{path} was not found. Give a folder that `mt train` wrote.")
    parsed = {number: _parse_entry(line) for number, line in enumerate(read_lines(path), 1) if line.strip()}
    entries = [entry for entry in parsed.values() if entry]
    if not entries:
        raise MtError(f"{path} has no training steps in it. If the run has only just started, try again shortly.")
    parsed.popitem()  # A run that is killed may leave its last line incomplete, which needs no warning.
    damaged = [number for number, entry in parsed.items() if entry is None]
    if damaged:
        warn(f"{path}, line {damaged[0]}: not a valid log entry. Lines skipped for this reason: {len(damaged)}.")
    _add_speeds(entries)
    return entries


def _parse_entry(line: str) -> LogEntry | None:
    try:
        fields = json.loads(line, parse_int=float)
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    entry = {key: value for key, value in fields.items() if isinstance(value, float) and math.isfinite(value)}
    return entry if "step" in entry else None


def _add_speeds(entries: Sequence[LogEntry]) -> None:
    """Add the target tokens per second since the previous training entry. The log has only running totals."""
    before = {"target_tokens": 0.0, "seconds": 0.0}
    for entry in entries:
        is_validation = any(key.startswith("valid_") for key in entry)
        if is_validation or "target_tokens" not in entry or "seconds" not in entry:
            continue
        seconds = entry["seconds"] - before["seconds"]
        if seconds > 0:
            entry["speed"] = (entry["target_tokens"] - before["target_tokens"]) / seconds
        before = entry


def _draw_panel(axes: Axes, title: str, curves: Sequence[Curve], logs: Sequence[list[LogEntry]], x_axis: XAxis) -> None:
    for number, log in enumerate(logs):
        for curve in curves:
            _draw_curve(axes, log, curve, x_axis, colour=f"C{number}")
    axes.set(title=title, xlabel=x_axis.label)
    axes.grid()
    if not axes.lines:
        axes.text(0.5, 0.5, "Nothing logged yet", ha="center", color="grey", transform=axes.transAxes)
    elif len(curves) > 1:
        colour = "C0" if len(logs) == 1 else "dimgrey"
        keys = [Line2D([], [], color=colour, label=curve.label, **curve.style) for curve in curves]
        axes.legend(handles=keys, frameon=True, framealpha=1)  # without a frame, its markers look like data


def _draw_curve(axes: Axes, log: list[LogEntry], curve: Curve, x_axis: XAxis, colour: str) -> None:
    logged = [entry for entry in log if x_axis.field in entry and curve.field in entry]
    if not logged:
        return
    points = np.array([(entry[x_axis.field] / x_axis.unit, entry[curve.field]) for entry in logged])  # [entries, 2]
    if len(points) > MOST_POINTS:
        points = np.array([part.mean(axis=0) for part in np.array_split(points, MOST_POINTS)])
    style = dict(curve.style)
    if len(points) == 1:  # a line of one point is invisible
        style.setdefault("marker", "o")
    axes.plot(points[:, 0], points[:, 1], color=colour, **style)


def _name_runs(figure: Figure, runs: Sequence[Path]) -> None:
    keys = [Line2D([], [], color=f"C{number}", linewidth=3) for number in range(len(runs))]
    names = [os.fsencode(run).decode(errors="replace") for run in runs]
    figure.legend(keys, names, loc="outside upper center", ncols=min(len(runs), RUNS_IN_A_LEGEND_ROW), fontsize=10)
