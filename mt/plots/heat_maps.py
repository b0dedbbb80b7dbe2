"""Drawing attention weights."""

from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox

from mt.errors import MtError
from mt.plots.picture import picture
from mt.text.characters import is_wide

# Sizes in inches.
CELL = 0.24
SMALL_CELL = 0.15  # in a grid of maps, or for a long sentence
WORD_CELL = 0.34  # has room for a number
BAR_WIDTH = 0.5
BAR_HEIGHT = 1.8
GAP = 0.3
SHORTEST_SIDE = 1.2  # or the map of a short sentence would be smaller than its title
LONGEST_SIDE = 60  # bounds the memory that drawing takes

FONT_SIZE = 9
SMALL_FONT_SIZE = 7
MOST_TOKENS_IN_FULL_CELLS = 40
COLOUR_BAR_CELLS = 8  # the colour bar's greatest height
SMALLEST_BAR_LABEL = 0.005  # a smaller weight would be shown as "0%"
SMALLEST_CELL_LABEL = 0.1
DARK_CELL = 0.55  # of the largest weight; black text is hard to read on anything darker


class AttentionMaps(NamedTuple):
    """One kind of attention, with a name for every index of its weights."""

    title: str
    weights: np.ndarray  # [layers, heads, queries, keys]
    layers: list[str]
    heads: list[str]
    queries: list[str]
    keys: list[str]

    @property
    def is_single(self) -> bool:
        return len(self.layers) == 1 and len(self.heads) == 1

    @property
    def subtitle(self) -> str:
        """The layer and the head, where all maps share them."""
        return ", ".join(names[0] for names in (self.layers, self.heads) if len(names) == 1)

    @property
    def map_names(self) -> list[str]:
        """The layer or head, or both, that distinguishes each map. The order is layer by layer."""
        varying = [names for names in (self.layers, self.heads) if len(names) > 1]
        return [", ".join(parts) for parts in product(*varying)]


def draw_maps(kinds: Sequence[AttentionMaps], output: Path) -> None:
    """Draw whole maps. The kinds are side by side, or one above the other if each is a row of several heads."""
    images = [_tile(maps.weights) for maps in kinds]
    cell, font_size = _cell_and_font_size(kinds)
    stacked = len(kinds[0].heads) > 1
    if cell * _longest_side(images, stacked) > LONGEST_SIDE:
        raise MtError("That is too much for one picture. Choose one --kind, --layer or --head, or a shorter sentence.")
    with picture(output) as figure:
        panels = []
        for maps, image in zip(kinds, images, strict=True):
            rows, columns = image.shape
            axes = _add_panel(figure, columns * cell, rows * cell)
            room_for_layer_names = GAP / cell if len(maps.layers) > 1 else 0
            _draw_heat_map(axes, image, colour_bar_offset=room_for_layer_names)
            _label_columns(axes, maps, font_size)
            _label_rows(axes, maps, font_size)
            axes.set_title(f"{maps.title}\n{maps.subtitle}".strip())
            panels.append(axes)
        _arrange(panels, stacked)


def draw_word(kinds: Sequence[tuple[AttentionMaps, list[int]]], word: str, output: Path) -> None:
    """Draw what one word attends to, given the rows of its tokens: bars for one map, or a row for each of several."""
    with picture(output) as figure:
        panels = []
        for maps, rows in kinds:
            key_count = len(maps.keys)
            weights = maps.weights[:, :, rows].mean(axis=2).reshape(-1, key_count)  # [layers * heads, keys]
            if maps.is_single:
                axes = _add_panel(figure, key_count * BAR_WIDTH, BAR_HEIGHT)
                _draw_bars(axes, weights[0])
            else:
                axes = _add_panel(figure, key_count * WORD_CELL, len(weights) * WORD_CELL)
                _draw_numbered_rows(axes, weights, maps.map_names)
            axes.set_xticks(range(key_count), maps.keys, rotation=45, ha="right", rotation_mode="anchor")
            _write_cjk_labels_downwards(axes)
            described = f"{maps.title}, {maps.subtitle}" if maps.subtitle else maps.title
            axes.set_title(f"What “{word}” attends to\n{described}")
            panels.append(axes)
        _arrange(panels, stacked=True)


def _tile(weights: np.ndarray) -> np.ndarray:
    """Join the maps into one image, with a row for each layer, a column for each head, and a blank cell between."""
    layers, heads, queries, keys = weights.shape
    spaced = np.pad(weights, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    image = spaced.transpose(0, 2, 1, 3).reshape(layers * (queries + 1), heads * (keys + 1))
    return image[:-1, :-1]


def _cell_and_font_size(kinds: Sequence[AttentionMaps]) -> tuple[float, int]:
    tokens = max(max(len(maps.queries), len(maps.keys)) for maps in kinds)
    smallest_cell = SHORTEST_SIDE / tokens
    if tokens <= MOST_TOKENS_IN_FULL_CELLS and all(maps.is_single for maps in kinds):
        return max(CELL, smallest_cell), FONT_SIZE
    return max(SMALL_CELL, smallest_cell), SMALL_FONT_SIZE


def _longest_side(images: Sequence[np.ndarray], stacked: bool) -> int:
    """Return the longest side of all the images together, in cells."""
    heights = [image.shape[0] for image in images]
    widths = [image.shape[1] for image in images]
    if stacked:
        return max(sum(heights), *widths)
    return max(sum(widths), *heights)


def _add_panel(figure: Figure, width: float, height: float) -> Axes:
    """Add axes of a size in inches. matplotlib's own layouts would shrink the cells until their labels overlap."""
    inches_to_figure = figure.dpi_scale_trans + figure.transFigure.inverted()
    box = Bbox.from_bounds(0, -height, width, height).transformed(inches_to_figure)
    return figure.add_axes(box.bounds)


def _arrange(panels: Sequence[Axes], stacked: bool) -> None:
    """Move each panel, with its labels, so that it does not overlap the one before. Saving crops the picture."""
    for before, axes in pairwise(panels):
        taken = before.get_tightbbox() or before.bbox
        needed = axes.get_tightbbox() or axes.bbox
        gap = GAP * axes.figure.dpi
        if stacked:
            moved = axes.bbox.translated(0, taken.y0 - gap - needed.y1)
        else:
            moved = axes.bbox.translated(taken.x1 + gap - needed.x0, 0)
        axes.set_position(moved.transformed(axes.figure.transSubfigure.inverted()))


def _draw_heat_map(axes: Axes, image: np.ndarray, colour_bar_offset: float = 0) -> None:
    """Draw an image and its colour bar. `colour_bar_offset` moves the bar that many cells to the right."""
    rows, columns = image.shape
    column_edges = np.arange(columns + 1) - 0.5
    row_edges = np.arange(rows + 1) - 0.5
    # `imshow` would keep several floats for every pixel, which is gigabytes for a large grid.
    mesh = axes.pcolormesh(column_edges, row_edges, image, cmap="Blues", vmin=0, rasterized=True)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)

    bar_bounds = (columns + colour_bar_offset, -0.5, 0.4, min(rows, COLOUR_BAR_CELLS))  # left, top, width, height
    bar_axes = axes.inset_axes(bar_bounds, transform=axes.transData)
    axes.figure.colorbar(mesh, cax=bar_axes, format=PercentFormatter(1, decimals=0))
    bar_axes.tick_params(labelsize=SMALL_FONT_SIZE)
    bar_axes.spines[:].set_visible(False)


def _label_columns(axes: Axes, maps: AttentionMaps, font_size: int) -> None:
    """Name the keys below each column of maps, and its head above."""
    positions = _token_positions(len(maps.heads), len(maps.keys))
    axes.set_xticks(positions.ravel(), maps.keys * len(maps.heads), fontsize=font_size, rotation=90)
    axes.set_xlabel("… attends to")
    _write_cjk_labels_downwards(axes)
    if len(maps.heads) > 1:
        top = axes.secondary_xaxis("top")
        top.set_ticks(positions.mean(axis=1), maps.heads)
        top.tick_params(length=0, pad=2)
        top.spines[:].set_visible(False)


def _label_rows(axes: Axes, maps: AttentionMaps, font_size: int) -> None:
    """Name the queries to the left of each row of maps, and its layer to the right."""
    positions = _token_positions(len(maps.layers), len(maps.queries))
    axes.set_yticks(positions.ravel(), maps.queries * len(maps.layers), fontsize=font_size)
    axes.set_ylabel("Each token …")
    if len(maps.layers) > 1:
        right = axes.secondary_yaxis("right")
        right.set_ticks(positions.mean(axis=1), maps.layers, rotation=-90, verticalalignment="center")
        right.tick_params(length=0, pad=2)
        right.spines[:].set_visible(False)


def _token_positions(maps: int, tokens: int) -> np.ndarray:
    """Return where each token lies along one side of a tiled image: [maps, tokens]."""
    starts = np.arange(maps) * (tokens + 1)
    return starts[:, None] + np.arange(tokens)


def _write_cjk_labels_downwards(axes: Axes) -> None:
    """Write Chinese and Japanese labels from top to bottom, instead of rotating them."""
    texts = []
    for label in axes.get_xticklabels():
        text = label.get_text()
        if all(map(is_wide, text)):
            text = "\n".join(text)
            label.set(rotation=0, horizontalalignment="center", linespacing=1)
        texts.append(text)
    axes.set_xticklabels(texts)


def _draw_bars(axes: Axes, weights: np.ndarray) -> None:
    colours = np.where(weights == weights.max(), "#08519c", "#9ecae1")
    labels = [f"{weight:.0%}" if weight >= SMALLEST_BAR_LABEL else "" for weight in weights]
    bars = axes.bar(range(len(weights)), weights, color=colours)
    axes.bar_label(bars, labels, fontsize=8, padding=2)
    axes.set_xlim(-0.6, len(weights) - 0.4)
    axes.set_ylim(0, 1.15 * weights.max())  # leaves room for the tallest bar's label
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.tick_params(length=0, labelsize=10)


def _draw_numbered_rows(axes: Axes, weights: np.ndarray, names: list[str]) -> None:
    _draw_heat_map(axes, weights)
    axes.set_yticks(range(len(weights)), names)
    for row, column in np.argwhere(weights >= SMALLEST_CELL_LABEL):
        weight = weights[row, column]
        colour = "white" if weight > DARK_CELL * weights.max() else "black"
        axes.text(column, row, f"{100 * weight:.0f}", ha="center", va="center", color=colour, fontsize=SMALL_FONT_SIZE)
