"""Packing several pairs into each row of a batch, so that batches have a few fixed shapes and almost no padding.

A row with 8 slots a side that contains the pairs "a b" -> "x y z" and "c" -> "w", where $ is EOS and ^ starts the
decoder:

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
from mt.fast.sizes import ceil_divide, round_up
from mt.model.tokens import Tokens
from mt.text.direction import SOURCE, TARGET

SENTENCES_IN_A_ROW = 4  # of average length. More sentences fill a row better, but attention costs more.
NEARLY_LONGEST = 0.75  # a row that reaches this share of the maximum length gets the maximum, which saves a shape
SURPLUS = 1.25  # a batch is offered this much more than fits in it, so that it finds pairs to fill its gaps
SOURCE_PARTS = 3
TARGET_PARTS = 4

SHORT_QUANTILE = 0.2  # a gap below this quantile of the sentence lengths is unlikely to be filled
USUAL_WASTE = 2  # slots that a row which can still take pairs is expected to leave empty
NO_ROOM = np.iinfo(np.int16).max  # more than any length or waste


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


class Placement(NamedTuple):
    """The position of each pair that `best_fit` found room for."""

    indices: np.ndarray  # which of the offered pairs it is
    rows: np.ndarray  # counted over all the batches
    numbers: np.ndarray  # which pair of its row it is, from 1
    starts: np.ndarray  # [pairs, 2]: the slots where its source and its target start


def unpack(rows: Tensor, shape: BatchShape) -> tuple[Tokens, Tokens, Tensor]:
    """Return the source, the decoder's input, and the labels."""
    parts = rows.long().split([shape.source] * SOURCE_PARTS + [shape.target] * TARGET_PARTS, dim=1)
    source = Tokens(*parts[:SOURCE_PARTS])
    target = Tokens(*parts[SOURCE_PARTS:-1])
    return source, target, parts[-1]


def choose_shapes(lengths: np.ndarray, batch_tokens: int, max_length: int, device: torch.device) -> list[BatchShape]:
    """Return the batch shapes: first short rows that suit most pairs, then rows that double until any pair fits."""
    multiple = 8 if device.type == "cuda" else 4  # the device's kernels are fastest on multiples of this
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


def pack(pairs: TokenPairs, shapes: list[BatchShape], start_ids: np.ndarray | int) -> list[Batch]:
    """Put each pair into exactly one batch. Long rows are filled first, and only as many as the long pairs need.

    `start_ids` is the token that the decoder starts from, for each pair or for all.
    """
    start_ids = np.broadcast_to(start_ids, len(pairs))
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
            batches += _build(pairs.select(placed), placement, count, shape, start_ids[placed])
            waiting = waiting[~np.isin(waiting, placed, kind="table")]
    return batches


def _offer(lengths: np.ndarray, long: np.ndarray, short: np.ndarray, shape: BatchShape) -> tuple[int, np.ndarray]:
    """Return how many batches to fill, and the pairs to offer them: all long pairs, and short pairs for the gaps."""
    room = np.array(shape.sides) * shape.rows
    batches_needed = (lengths[long].sum(axis=0) / room).max()
    count = max(1, int(batches_needed / SURPLUS))
    candidates = np.concatenate([long, short])
    is_wanted = (lengths[candidates].cumsum(axis=0) <= 2 * SURPLUS * count * room).all(axis=1)
    is_wanted[: len(long)] = True
    return count, candidates[is_wanted]


def _build(
    pairs: TokenPairs, placement: Placement, count: int, shape: BatchShape, start_ids: np.ndarray
) -> list[Batch]:
    cells = np.zeros(count * shape.rows * shape.columns, np.int32)
    first_columns = (0, SOURCE_PARTS * shape.source)
    for side in (SOURCE, TARGET):
        lengths = pairs.lengths[:, side]
        ids = pairs.tokens[ranges(pairs.starts[:, side], lengths)]
        pair_numbers = np.repeat(placement.numbers, lengths)
        positions = ranges(np.zeros_like(lengths), lengths)
        parts = [ids, pair_numbers, positions]
        if side == TARGET:
            shifted_right = np.where(positions == 0, np.repeat(start_ids, lengths), np.roll(ids, 1))
            parts = [shifted_right, pair_numbers, positions, ids]

        first_cells = placement.rows * shape.columns + first_columns[side] + placement.starts[:, side]
        token_cells = np.repeat(first_cells, lengths) + positions
        for number, part in enumerate(parts):
            cells[token_cells + number * shape.sides[side]] = part

    arrays = cells.reshape(count, shape.rows, shape.columns)
    target_tokens = np.bincount(placement.rows // shape.rows, weights=pairs.lengths[:, TARGET], minlength=count)
    return [Batch(shape, rows, int(tokens)) for rows, tokens in zip(arrays, target_tokens, strict=True)]


def best_fit(lengths: np.ndarray, batches: int, rows_in_batch: int, sides: tuple[int, int]) -> Placement:
    """Place pairs in rows by best-fit bin packing. A pair needs room in a row for both its source and its target.

    The pairs are dealt out to the batches like cards, and each batch puts its pair in the row where it wastes least.
    Rows with room for (5, 9), (7, 6) and (3, 12) tokens are offered a pair of (5, 6). It does not fit the third. It
    would leave (0, 3) in the first and (2, 0) in the second, where nothing more would fit, so it goes to the second and
    wastes 2.

    All batches take their turn at once, in one NumPy operation, which keeps Python's loop short.
    `lengths` is [pairs, 2], and `sides` is the number of source slots and target slots in an empty row.
    """
    shortest_useful = int(np.quantile(lengths, SHORT_QUANTILE))
    turns = ceil_divide(len(lengths), batches)
    dealt = np.full((turns, batches, 2), NO_ROOM, np.int16)  # the last turn may have too few pairs
    dealt.reshape(-1, 2)[: len(lengths)] = lengths

    source_room = np.full(batches * rows_in_batch, sides[0], np.int16)
    target_room = np.full(batches * rows_in_batch, sides[1], np.int16)
    pairs_in_row = np.zeros(batches * rows_in_batch, np.int32)
    first_rows = np.arange(batches) * rows_in_batch

    is_placed = np.empty((turns, batches), bool)
    chosen_rows = np.empty((turns, batches), np.int64)
    numbers = np.empty((turns, batches), np.int64)
    room_before = np.empty((turns, batches, 2), np.int64)
    for turn in range(turns):
        source, target = dealt[turn].T  # each [batches]
        source_left = source_room.reshape(batches, -1) - source[:, None]  # [batches, rows in a batch]
        target_left = target_room.reshape(batches, -1) - target[:, None]
        waste = _waste(source_left, target_left, shortest_useful)
        rows = first_rows + waste.argmin(axis=1)
        fits = waste.ravel()[rows] != NO_ROOM
        pairs_in_row[rows] += fits

        is_placed[turn] = fits
        chosen_rows[turn] = rows
        numbers[turn] = pairs_in_row[rows]
        room_before[turn, :, 0] = source_room[rows]
        room_before[turn, :, 1] = target_room[rows]
        source_room[rows] -= source * fits
        target_room[rows] -= target * fits

    return Placement(
        indices=np.flatnonzero(is_placed),
        rows=chosen_rows[is_placed],
        numbers=numbers[is_placed],
        starts=sides - room_before[is_placed],
    )


def _waste(source_left: np.ndarray, target_left: np.ndarray, shortest_useful: int) -> np.ndarray:
    """Estimate how many slots of a row will stay empty in the end, if this much room is left in it now."""
    less = np.minimum(source_left, target_left)
    more = np.maximum(source_left, target_left)
    if_closed = less + more
    if_open = USUAL_WASTE + (more - less) // 2  # later pairs may even out about half of the difference
    waste = np.where(less < shortest_useful, if_closed, if_open)
    return np.where(less < 0, NO_ROOM, waste)
