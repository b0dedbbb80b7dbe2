"""Best-fit bin packing with two sizes: a pair needs room in a row for both its source and its target.

The pairs are dealt out to the batches like cards, and each batch puts its pair in the row where it wastes least. Rows
with room for (5, 9), (7, 6) and (3, 12) tokens are offered a pair of (5, 6). It does not fit the third. It would leave
(0, 3) in the first and (2, 0) in the second, where nothing more would fit, so it goes to the second and wastes 2.

All batches take their turn at once, in one NumPy operation, which keeps Python's loop short.
"""

from typing import NamedTuple

import numpy as np

from mt.fast.sizes import ceil_divide

SHORT_QUANTILE = 0.2  # of the sentences' lengths. A smaller gap is unlikely to be filled.
USUAL_WASTE = 2  # slots that a row which can still take pairs is expected to leave empty
NO_ROOM = np.iinfo(np.int16).max  # more than any length or waste


class Placement(NamedTuple):
    """Where each pair that found room is."""

    indices: np.ndarray  # which of the offered pairs it is
    rows: np.ndarray  # counted over all the batches
    numbers: np.ndarray  # which pair of its row it is, from 1
    starts: np.ndarray  # [pairs, 2]: the slots where its source and its target start


def best_fit(lengths: np.ndarray, batches: int, rows_in_batch: int, sides: tuple[int, int]) -> Placement:
    """`lengths` is [pairs, 2], and `sides` holds the source and target slots of an empty row."""
    shortest_useful = int(np.quantile(lengths, SHORT_QUANTILE))
    turns = ceil_divide(len(lengths), batches)
    dealt = np.full((turns, batches, 2), NO_ROOM, np.int16)  # the last turn may be short of pairs
    dealt.reshape(-1, 2)[: len(lengths)] = lengths

    source_room = np.full(batches * rows_in_batch, sides[0], np.int16)
    target_room = np.full(batches * rows_in_batch, sides[1], np.int16)
    pairs_held = np.zeros(batches * rows_in_batch, np.int32)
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
        pairs_held[rows] += fits

        is_placed[turn] = fits
        chosen_rows[turn] = rows
        numbers[turn] = pairs_held[rows]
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
    """The slots that a row is expected to leave empty in the end, if this much room is left in it."""
    less = np.minimum(source_left, target_left)
    more = np.maximum(source_left, target_left)
    if_closed = less + more
    if_open = USUAL_WASTE + (more - less) // 2  # later pairs may even out about half of the difference
    waste = np.where(less < shortest_useful, if_closed, if_open)
    return np.where(less < 0, NO_ROOM, waste)
