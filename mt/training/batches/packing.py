"""Packing several pairs into each row of a batch, so that batches have a few fixed shapes and almost no padding.

A row with 8 slots a side that holds the pairs "a b" -> "x y z" and "c" -> "w", where $ ends a sentence and ^ starts
the decoder:

                source              target
    ids         a b $ c $ . . .     ^ x y z ^ w . .
    pairs       1 1 1 2 2 0 0 0     1 1 1 1 2 2 0 0
    positions   0 1 2 0 1 0 0 0     0 1 2 3 0 1 0 0
    labels                          x y z $ w $ . .

The masks keep the pairs apart. These seven parts stand side by side in one array, which is one copy to the device.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mt.corpus.store import TokenPairs, ranges
from mt.fast.sizes import round_up
from mt.model.tokens import Tokens
from mt.text.direction import SOURCE, TARGET
from mt.training.batches.best_fit import Placement, best_fit

SENTENCES_IN_A_ROW = 4  # of average length. More fill a row better, but attention's cost grows with the row.
NEARLY_LONGEST = 0.75  # a row of this share of the longest becomes the longest, which saves a shape
SURPLUS = 1.25  # a batch is offered this much more than it holds, so that it finds pairs to fill its gaps
SOURCE_PARTS = 3
TARGET_PARTS = 4


class BatchShape(NamedTuple):
    rows: int
    source: int  # slots in a row
    target: int

    @property
    def sides(self) -> tuple[int, int]:
        return self.source, self.target

    @property
    def columns(self) -> int:
        return SOURCE_PARTS * self.source + TARGET_PARTS * self.target


class Batch(NamedTuple):
    """The pairs of one update. Devices and micro-batches each take some of its rows."""

    shape: BatchShape
    rows: np.ndarray  # [rows, columns]
    target_tokens: int


def unpack(rows: Tensor, shape: BatchShape) -> tuple[Tokens, Tokens, Tensor]:
    """The source, the decoder's input, and the labels."""
    parts = rows.long().split([shape.source] * SOURCE_PARTS + [shape.target] * TARGET_PARTS, dim=1)
    source = Tokens(*parts[:SOURCE_PARTS])
    target = Tokens(*parts[SOURCE_PARTS:-1])
    return source, target, parts[-1]


def choose_shapes(lengths: np.ndarray, batch_tokens: int, max_length: int, device: torch.device) -> list[BatchShape]:
    """Short rows that suit most pairs, and then rows that double in length until any pair fits."""
    multiple = 8 if device.type == "cuda" else 4  # what the device's kernels are fastest on
    longest = round_up(max_length, multiple)
    multiples = np.round(lengths.mean(axis=0) * SENTENCES_IN_A_ROW / multiple)
    sides = np.maximum(multiples, 1).astype(int) * multiple
    shapes = []
    while True:
        source, target = np.where(sides < NEARLY_LONGEST * longest, sides, longest).tolist()
        shapes.append(BatchShape(max(1, round(batch_tokens / target)), source, target))
        if source == target == longest:
            return shapes
        sides *= 2


def pack(pairs: TokenPairs, shapes: list[BatchShape], start_id: int) -> list[Batch]:
    """Each pair goes into one batch. Long rows come first, and are used only as far as long pairs need them."""
    batches = []
    waiting = np.arange(len(pairs))
    for number in reversed(range(len(shapes))):
        shape = shapes[number]
        shorter_sides = shapes[number - 1].sides if number else (0, 0)
        while True:
            too_long_for_shorter = (pairs.lengths[waiting] > shorter_sides).any(axis=1)
            if not too_long_for_shorter.any():
                break
            count, offered = _offer(pairs.lengths, waiting[too_long_for_shorter], waiting[~too_long_for_shorter], shape)
            placement = best_fit(pairs.lengths[offered], count, shape.rows, shape.sides)
            placed = offered[placement.indices]
            batches += _build(pairs.select(placed), placement, count, shape, start_id)
            waiting = waiting[~np.isin(waiting, placed, kind="table")]
    return batches


def _offer(lengths: np.ndarray, long: np.ndarray, short: np.ndarray, shape: BatchShape) -> tuple[int, np.ndarray]:
    """How many batches to fill, and the pairs to offer them: every long one, and enough short ones for the gaps."""
    room = np.array(shape.sides) * shape.rows
    batches_needed = (lengths[long].sum(axis=0) / room).max()
    count = max(1, int(batches_needed / SURPLUS))
    candidates = np.concatenate([long, short])
    is_wanted = (lengths[candidates].cumsum(axis=0) <= 2 * SURPLUS * count * room).all(axis=1)
    is_wanted[: len(long)] = True
    return count, candidates[is_wanted]


def _build(pairs: TokenPairs, placement: Placement, count: int, shape: BatchShape, start_id: int) -> list[Batch]:
    cells = np.zeros(count * shape.rows * shape.columns, np.int32)
    first_columns = (0, SOURCE_PARTS * shape.source)
    for side in (SOURCE, TARGET):
        lengths = pairs.lengths[:, side]
        ids = pairs.tokens[ranges(pairs.starts[:, side], lengths)]
        pair_numbers = np.repeat(placement.numbers, lengths)
        positions = ranges(np.zeros_like(lengths), lengths)
        parts = [ids, pair_numbers, positions]
        if side == TARGET:
            one_token_late = np.where(positions == 0, start_id, np.roll(ids, 1))
            parts = [one_token_late, pair_numbers, positions, ids]

        first_cells = placement.rows * shape.columns + first_columns[side] + placement.starts[:, side]
        token_cells = np.repeat(first_cells, lengths) + positions
        for number, part in enumerate(parts):
            cells[token_cells + number * shape.sides[side]] = part

    arrays = cells.reshape(count, shape.rows, shape.columns)
    target_tokens = np.bincount(placement.rows // shape.rows, weights=pairs.lengths[:, TARGET], minlength=count)
    return [Batch(shape, rows, int(tokens)) for rows, tokens in zip(arrays, target_tokens, strict=True)]
