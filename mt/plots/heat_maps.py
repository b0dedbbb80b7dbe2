"""Drawing attention weights."""

from collections.abc import Sequence
from itertools import compress, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox, Transform

from mt.errors import MtError
from mt.plots.picture import picture
from mt.text.characters import is_wide

CELL, SMALL_CELL, WORD_CELL = 0.24, 0.15, 0.34  # inches
BAR_WIDTH, BAR_HEIGHT, GAP = 0.5, 1.8, 0.3  # inches
SHORTEST_SIDE, LONGEST_SIDE = 1.2, 60  # inches
MOST_ROOMY_TOKENS = 40
COLOURS = "Blues"


class Maps(NamedTuple):
    title: str
    weights: np.ndarray  # [layers, heads, queries, keys]
    layers: list[str]
    heads: list[str]
    queries: list[str]
    keys: list[str]

    @property
    def is_single(self) -> bool:
        return len(self.layers) == len(self.heads) == 1

    @property
    def subtitle(self) -> str:
        """The layer and the head, where all maps share them."""
        return ", ".join(names[0] for names in (self.layers, self.heads) if len(names) == 1)


def tile(weights: np.ndarray) -> np.ndarray:
    """One image with a row of maps for each layer and a column for each head, a blank cell apart."""
    layers, heads, queries, keys = weights.shape
    spaced = np.pad(weights, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    return spaced.transpose(0, 2, 1, 3).reshape(layers * (queries + 1), heads * (keys + 1))[:-1, :-1]


def draw_maps(kinds: Sequence[Maps], output: Path) -> None:
    """Whole maps. The kinds stand side by side, or one above the other when each is already a row of heads."""
    images = [tile(maps.weights) for maps in kinds]
    tokens = max(max(maps.weights.shape[2:]) for maps in kinds)
    roomy = tokens <= MOST_ROOMY_TOKENS and all(maps.is_single for maps in kinds)
    cell, text_size = max(CELL if roomy else SMALL_CELL, SHORTEST_SIDE / tokens), 9 if roomy else 7
    stacked = len(kinds[0].heads) > 1
    rows, columns = zip(*(image.shape for image in images), strict=True)
    if cell * max(sum(rows if stacked else columns), *rows, *columns) > LONGEST_SIDE:
        raise MtError("That is too much for one picture. Choose one --kind, --layer or --head, or a shorter sentence.")
    with picture(output, texts=[label for maps in kinds for label in maps.queries + maps.keys]) as figure:
        panels = []
        for maps, image in zip(kinds, images, strict=True):
            panels.append(axes := _add_panel(figure, image.shape[1] * cell, image.shape[0] * cell))
            _heat_map(axes, image, GAP / cell if len(maps.layers) > 1 else 0)
            _label_blocks(axes, "x", maps.keys, maps.heads, text_size)
            _label_blocks(axes, "y", maps.queries, maps.layers, text_size)
            axes.set(title=f"{maps.title}\n{maps.subtitle}".strip(), xlabel="… attends to", ylabel="Each token …")
        _arrange(panels, stacked)


def _add_panel(figure: Figure, width: float, height: float) -> Axes:
    """Axes of a size in inches. matplotlib's own layouts would shrink the cells until their labels overlap."""
    return figure.add_axes(Bbox.from_bounds(0, -height, width, height).transformed(_inches(figure)).bounds)


def _inches(figure: Figure) -> Transform:
    return figure.dpi_scale_trans + figure.transFigure.inverted()


def _arrange(panels: Sequence[Axes], stacked: bool) -> None:
    """Move each panel clear of the one before, labels and all. Saving crops the picture around them."""
    for before, axes in pairwise(panels):
        taken, needed = (panel.get_tightbbox() or panel.bbox for panel in (before, axes))
        gap = GAP * axes.figure.dpi
        shift = (0, taken.y0 - gap - needed.y1) if stacked else (taken.x1 + gap - needed.x0, 0)
        axes.set_position(axes.bbox.translated(*shift).transformed(axes.figure.transSubfigure.inverted()))


def _heat_map(axes: Axes, image: np.ndarray, offset: float = 0) -> None:
    """`offset` moves the colour bar that many cells to the right."""
    rows, columns = image.shape
    # `imshow` would hold several floats for every pixel, which is gigabytes for a large grid.
    shown = axes.pcolormesh(np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5, image, cmap=COLOURS, vmin=0)
    shown.set_rasterized(True)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    beside = axes.inset_axes((columns + offset, -0.5, 0.4, min(rows, 8)), transform=axes.transData)
    bar = axes.figure.colorbar(shown, cax=beside, format=PercentFormatter(1, decimals=0))
    bar.ax.tick_params(labelsize=7)
    bar.ax.spines[:].set_visible(False)


def _label_blocks(axes: Axes, name: str, tokens: list[str], blocks: list[str], size: int) -> None:
    """Name the tokens along each block of a tiled image, and name the blocks on the far side."""
    starts = np.arange(len(blocks)) * (len(tokens) + 1)
    axis = axes.xaxis if name == "x" else axes.yaxis
    places = (starts[:, None] + np.arange(len(tokens))).ravel()
    axis.set_ticks(places, tokens * len(blocks), fontsize=size, rotation=90 if name == "x" else 0)
    if name == "x":
        _stand_wide_labels_up(axes)
    if len(blocks) > 1:
        far = axes.secondary_xaxis("top") if name == "x" else axes.secondary_yaxis("right")
        far.set_ticks(starts + (len(tokens) - 1) / 2, blocks, rotation=0 if name == "x" else -90)
        far.tick_params(length=0, pad=2)
        far.spines[:].set_visible(False)
        for label in far.get_yticklabels():
            label.set_verticalalignment("center")


def draw_word(kinds: Sequence[tuple[Maps, list[int]]], word: str, output: Path) -> None:
    """What one word attends to, given the rows of its tokens: bars for one map, and a row for each of several."""
    with picture(output, texts=[word, *(label for maps, _ in kinds for label in maps.keys)]) as figure:
        panels = []
        for maps, rows in kinds:
            weights = maps.weights[:, :, rows].mean(2).reshape(-1, len(maps.keys))
            if maps.is_single:
                _bars(axes := _add_panel(figure, len(maps.keys) * BAR_WIDTH, BAR_HEIGHT), weights[0])
            else:
                _rows(axes := _add_panel(figure, len(maps.keys) * WORD_CELL, len(weights) * WORD_CELL), weights, maps)
            axes.set_xticks(range(len(maps.keys)), maps.keys, rotation=45, ha="right", rotation_mode="anchor")
            _stand_wide_labels_up(axes)
            axes.set_title(f"What “{word}” attends to\n" + ", ".join(filter(None, (maps.title, maps.subtitle))))
            panels.append(axes)
        _arrange(panels, stacked=True)


def _stand_wide_labels_up(axes: Axes) -> None:
    """Chinese and Japanese are written downwards, not turned on their side."""
    labels = axes.get_xticklabels()
    texts = [label.get_text() for label in labels]
    upright = [all(map(is_wide, text)) for text in texts]
    axes.set_xticklabels(["\n".join(text) if wide else text for text, wide in zip(texts, upright, strict=True)])
    for label in compress(labels, upright):
        label.set(rotation=0, horizontalalignment="center", linespacing=1)


def _bars(axes: Axes, weights: np.ndarray) -> None:
    colours = ["#08519c" if weight == weights.max() else "#9ecae1" for weight in weights]
    bars = axes.bar(range(len(weights)), weights, color=colours)
    axes.bar_label(bars, [f"{weight:.0%}" if weight >= 0.005 else "" for weight in weights], fontsize=8, padding=2)
    axes.set(yticks=[], ylim=(0, 1.15 * weights.max()), xlim=(-0.6, len(weights) - 0.4))
    axes.spines["left"].set_visible(False)
    axes.tick_params(length=0, labelsize=10)


def _rows(axes: Axes, weights: np.ndarray, maps: Maps) -> None:
    _heat_map(axes, weights)
    layers, heads = (names if len(names) > 1 else [""] for names in (maps.layers, maps.heads))
    axes.set_yticks(range(len(weights)), [f"{layer}, {head}".strip(", ") for layer in layers for head in heads])
    for row, column in np.argwhere(weights >= 0.1):
        colour = "white" if weights[row, column] > 0.55 * weights.max() else "black"
        axes.text(column, row, f"{100 * weights[row, column]:.0f}", ha="center", va="center", color=colour, fontsize=7)
