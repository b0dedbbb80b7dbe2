"""`mt plot positions`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import SubFigure

from mt.plots.picture import check_picture, picture
from mt.storage.loading import load_model

POSITIONS_SHOWN = 100  # few sentences are longer, and more would blur the fast waves
WAVE_DEPTHS = (0.1, 0.2, 0.3, 0.45)  # shares of the way from the fastest wave to the slowest


def plot_positions(model: str, output: Path) -> None:
    check_picture(output)
    saved = load_model(model)
    sinusoidal = saved.description.architecture.positions == "sinusoidal"
    source, target = saved.transformer.source_positions.table, saved.transformer.target_positions.table
    if sinusoidal:
        tables = {"Sinusoidal position encodings": source}
    else:
        tables = {"Learned positions of the source": source, "Learned positions of the target": target}
    with picture(output, (12, 4.6 * len(tables))) as figure:
        parts = figure.subfigures(len(tables), squeeze=False)[:, 0]
        for part, (title, table) in zip(parts, tables.items(), strict=True):
            part.suptitle(title, fontsize=12)
            _draw(part, table.detach().float().numpy()[:POSITIONS_SHOWN], sinusoidal)


def _draw(figure: SubFigure, table: np.ndarray, sinusoidal: bool) -> None:
    """`table` is [positions, width]. Sinusoids fill the first half of the width with sines, the rest with cosines."""
    half, reach = table.shape[1] // 2, float(np.abs(table).max()) or 1
    dimensions = sorted({int(depth * half) for depth in WAVE_DEPTHS})
    grid = figure.add_gridspec(len(dimensions), 2)
    for row, dimension in enumerate(dimensions):
        axes = figure.add_subplot(grid[row, 0], ylim=(-1.15 * reach, 1.15 * reach), xlim=(0, len(table) - 1))
        for number, wave in ((dimension, "sine"), (half + dimension, "cosine")):
            axes.plot(table[:, number], label=f"dimension {number}" + (f", {wave}" if sinusoidal else ""))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 0.95), ncols=2, borderpad=0, fontsize=8)
        axes.set_xlabel("Position")
        axes.label_outer()
    axes = figure.add_subplot(grid[:, 1], xlabel="Position", ylabel="Dimension")
    image = axes.imshow(table.T, aspect="auto", cmap="RdBu_r", vmin=-reach, vmax=reach, interpolation="nearest")
    figure.colorbar(image, ax=axes, aspect=30, pad=0.02)
