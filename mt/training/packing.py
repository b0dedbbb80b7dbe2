"""Packing several pairs into each row of a batch, so that batches have a few fixed shapes and almost no padding."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from mt.corpus.store import TokenPairs, spans
from mt.model.tokens import Tokens

SURPLUS = 1.25  # a batch is offered this much more than it holds, so that it finds pairs to fill its gaps
SENTENCES_IN_A_ROW = 4  # of average length. More fill a row better, but attention's cost grows with the row.
USUAL_WASTE = 2  # slots that a row which can still take pairs is expected to leave empty
NO_ROOM = np.iinfo(np.int16).max


class Shape(NamedTuple):
    rows: int
    source: int
    target: int


class Batch(NamedTuple):
    """The pairs of one update. Devices and micro-batches each take some of its rows."""

    shape: Shape
    rows: np.ndarray  # everything in one array, which makes one copy to the device: see `unpack`
    target_tokens: int


def unpack(rows: Tensor, shape: Shape) -> tuple[Tokens, Tokens, Tensor]:
    """The source, the decoder's input, and the labels."""
    parts = rows.long().split([shape.source] * 3 + [shape.target] * 4, dim=1)
    return Tokens(*parts[:3]), Tokens(*parts[3:6]), parts[6]


def choose_shapes(lengths: np.ndarray, batch_tokens: int, max_length: int, multiple: int) -> list[Shape]:
    """Short rows that suit most pairs, and then rows that double in length until any pair fits."""
    means = lengths.mean(axis=0)
    sides = np.maximum(np.round(means * SENTENCES_IN_A_ROW / multiple), 1).astype(int) * multiple
    longest = -(-max_length // multiple) * multiple
    shapes: list[Shape] = []
    while not shapes or min(shapes[-1][1:]) < longest:
        source, target = (side if side < 0.75 * longest else longest for side in (sides << len(shapes)).tolist())
        shapes.append(Shape(max(1, round(batch_tokens / target)), source, target))
    return shapes


def pack(pairs: TokenPairs, shapes: list[Shape], start_id: int) -> list[Batch]:
    """Each pair goes into one batch. Long rows are used only as far as long pairs need them."""
    batches = []
    waiting = np.arange(len(pairs))
    for shape, shorter in reversed(list(zip(shapes, [Shape(0, 0, 0), *shapes], strict=False))):
        room = np.array(shape[1:]) * shape.rows
        while (needy := (pairs.lengths[waiting] > shorter[1:]).any(axis=1)).any():
            load = pairs.lengths[waiting[needy]].sum(axis=0) / room
            count = max(1, int(load.max() / SURPLUS))
            offered = np.concatenate([waiting[needy], waiting[~needy]])
            enough = (pairs.lengths[offered].cumsum(axis=0) > 2 * SURPLUS * count * room).any(axis=1)
            offered = offered[~enough | (np.arange(len(offered)) < needy.sum())]
            places = _best_fit(pairs.lengths[offered], count, shape)
            placed = places[:, 0] >= 0
            batches += _build(pairs.select(offered[placed]), places[placed], count, shape, start_id)
            waiting = waiting[~np.isin(waiting, offered[placed], kind="table")]
    return batches


def _best_fit(lengths: np.ndarray, count: int, shape: Shape) -> np.ndarray:
    """Deal the pairs out to `count` batches, each of which puts a pair in the row where it wastes least.

    The batches are filled side by side, which keeps Python's loop short. Returns each pair's row, counted over all
    the batches (-1 if it found no room), its number in the row, and where its source and its target start.
    """
    usable = int(np.quantile(lengths, 0.2))  # few pairs fit a smaller gap
    turns = -(-len(lengths) // count)
    dealt = np.full((turns * count, 2), NO_ROOM, np.int16)
    dealt[: len(lengths)] = lengths
    source_room, target_room = (np.full((count, shape.rows), side, np.int16) for side in shape[1:])
    first_rows = np.arange(count) * shape.rows
    held = np.zeros(count * shape.rows, np.int32)
    places = np.empty((turns, 4, count), np.int64)
    source_left, target_left = source_room.ravel(), target_room.ravel()
    for place, (source, target) in zip(places, dealt.reshape(turns, count, 2).transpose(0, 2, 1), strict=True):
        source_after, target_after = source_room - source[:, None], target_room - target[:, None]
        least, most = np.minimum(source_after, target_after), np.maximum(source_after, target_after)
        waste = np.where(least < usable, least + most, USUAL_WASTE + (most - least) // 2)
        rows = first_rows + np.where(least < 0, NO_ROOM, waste).argmin(axis=1)
        found = least.ravel()[rows] >= 0
        held[rows] += found
        place[:] = np.where(found, rows, -1), held[rows], source_left[rows], target_left[rows]
        source_left[rows] -= source * found
        target_left[rows] -= target * found
    places = places.transpose(0, 2, 1).reshape(-1, 4)[: len(lengths)]
    places[:, 2:] = shape[1:] - places[:, 2:]
    return places


def _build(pairs: TokenPairs, places: np.ndarray, count: int, shape: Shape, start_id: int) -> list[Batch]:
    width = 3 * shape.source + 4 * shape.target
    cells = np.zeros(count * shape.rows * width, np.int32)
    for side, column, length in ((0, 0, shape.source), (1, 3 * shape.source, shape.target)):
        lengths = pairs.lengths[:, side]
        ids = pairs.tokens[spans(pairs.starts[:, side], lengths)]
        positions = spans(np.zeros_like(lengths), lengths)
        slots = np.repeat(places[:, 0] * width + column + places[:, 2 + side], lengths) + positions
        cells[slots + length] = np.repeat(places[:, 1], lengths)
        cells[slots + 2 * length] = positions
        if side == 0:
            cells[slots] = ids
        else:  # the decoder reads the target one token late
            cells[slots] = np.where(positions == 0, start_id, np.roll(ids, 1))
            cells[slots + 3 * length] = ids
    tokens = np.bincount(places[:, 0] // shape.rows, pairs.lengths[:, 1], count)
    return [Batch(shape, rows, int(size)) for rows, size in zip(cells.reshape(count, -1, width), tokens, strict=True)]
