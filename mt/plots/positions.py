"""`mt plot positions`: a model's positional encodings."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from mt.plots.picture import check_picture, picture
from mt.storage.loading import load_model
from mt.storage.locating import model_files
from mt.storage.model import Ability

POSITIONS_SHOWN = 100  # few sentences are longer, and more would blur the fast waves
WAVES_SHOWN = (0.1, 0.2, 0.3, 0.45)  # on a scale from 0 for the fastest wave to 1 for the slowest
WIDTH = 12  # inches
TABLE_HEIGHT = 4.6  # inches


def plot_positions(model: str, output: Path) -> None:
    check_picture(output, model_files(model))
    loaded = load_model(model)
    loaded.require(Ability.PLOT)
    (network,) = loaded.transformers
    is_sinusoidal = network.config.positions == "sinusoidal"
    source = network.source_positions.table
    target = network.target_positions.table
    if is_sinusoidal:
        tables = {"Sinusoidal position encodings": source}
    else:
        tables = {"Learned positions of the source": source, "Learned positions of the target": target}
    with picture(output, size=(WIDTH, TABLE_HEIGHT * len(tables))) as figure:
        parts = figure.subfigures(len(tables), squeeze=False).ravel()
        for part, (title, table) in zip(parts, tables.items(), strict=True):
            part.suptitle(title, fontsize=12)
            _draw_table(part, table[:POSITIONS_SHOWN].detach().float().numpy(), is_sinusoidal)


def _draw_table(figure: SubFigure, table: np.ndarray, is_sinusoidal: bool) -> None:
    """Draw some dimensions as waves, and all as a heat map beside them. `table` is [positions, d_model]."""
    amplitude = float(np.abs(table).max()) or 1
    frequencies = table.shape[1] // 2
    dimensions = sorted({int(share * frequencies) for share in WAVES_SHOWN})
    grid = figure.add_gridspec(len(dimensions), 2)
    for row, dimension in enumerate(dimensions):
        axes = figure.add_subplot(grid[row, 0])
        _draw_waves(axes, table, dimension, is_sinusoidal)
        axes.set_ylim(-1.15 * amplitude, 1.15 * amplitude)
    axes = figure.add_subplot(grid[:, 1], xlabel="Position", ylabel="Dimension")
    image = axes.imshow(table.T, aspect="auto", cmap="RdBu_r", vmin=-amplitude, vmax=amplitude, interpolation="nearest")
    figure.colorbar(image, ax=axes, aspect=30, pad=0.02)


def _draw_waves(axes: Axes, table: np.ndarray, dimension: int, is_sinusoidal: bool) -> None:
    """Draw two dimensions of one frequency. Sines fill the first half of the dimensions, and cosines the second."""
    positions, d_model = table.shape
    pair = {"sine": dimension, "cosine": d_model // 2 + dimension}
    for wave, number in pair.items():
        label = f"dimension {number}, {wave}" if is_sinusoidal else f"dimension {number}"
        axes.plot(table[:, number], label=label)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.95), ncols=2, borderpad=0, fontsize=8)
    axes.set_xlim(0, positions - 1)
    axes.set_xlabel("Position")
    axes.label_outer()
