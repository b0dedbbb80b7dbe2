"""Checking whether the lines of one side of a corpus are shifted against the other side.

A sentence is about as long as its translation. After a missing or extra line, the lengths stop agreeing. This module
only finds such places, and does not repair them.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

LogLengths = NDArray[np.float32]

MIN_PAIRS = 20  # Fewer pairs are not enough evidence.
SHORTEST_SENTENCES = 18  # Mean characters. Shorter lines are dictionary entries, whose lengths need not agree.
LENGTH_OFFSET = 2  # This is added so that the length of an empty side has a logarithm.

# For runs of sources that fit a nearby target.
MAX_SHIFT = 10
SHIFTS = [shift for shift in range(-MAX_SHIFT, MAX_SHIFT + 1) if shift]
MISMATCH_CAP = 0.6  # The cap on a log length ratio, so that a few bad pairs have little weight.
MIN_SPREAD = 0.05  # This is needed where all lines have a similar length.
GAIN_RANGE = (-3, 2)  # In standard deviations. One line can count more against a shift than for it.
SHIFT_MARGIN = 0.2  # In standard deviations. A line must gain this much to count for a shift.
SHIFT_EVIDENCE = 3.0  # A correct corpus gets a false warning with a probability of about exp(-3).
RUN_END_FALL = 10  # A run ends when its score has fallen by this many times the threshold.

# For runs that fit no nearby target. They are found by the correlation of lengths in windows of lines.
WANTED_WINDOWS = 16
MIN_WINDOWS = 3
MIN_WINDOW = 100
MAX_WINDOW = 250
GOOD_CORRELATION = 0.6
MIN_SPREAD_RATIO = 0.6  # A window is judged only if both sides vary this similarly.


class Drift(NamedTuple):
    """A run of pairs, from `start` to `stop`, whose sides do not match."""

    start: int
    stop: int
    shift: int | None
    """How many lines further down the right target is, if that is known."""


def find_drift(source_lengths: NDArray[np.uint32], target_lengths: NDArray[np.uint32]) -> Drift | None:
    """Return the first run of pairs whose sides do not match, or None."""
    if len(source_lengths) < MIN_PAIRS:
        return None
    is_judged = np.minimum(_running_mean(source_lengths), _running_mean(target_lengths)) >= SHORTEST_SENTENCES
    judged = np.flatnonzero(is_judged)
    if len(judged) < MIN_PAIRS:
        return None
    source = np.log(source_lengths[judged].astype(np.float32) + LENGTH_OFFSET)
    target = np.log(target_lengths[judged].astype(np.float32) + LENGTH_OFFSET)
    target -= np.median(target - source)  # One language is longer throughout.
    drift = _first_shifted_run(source, target) or _first_unrelated_run(source, target)
    if drift is None:
        return None
    return Drift(int(judged[drift.start]), int(judged[drift.stop - 1]) + 1, drift.shift)


def _running_mean(lengths: NDArray[np.uint32]) -> NDArray[np.float64]:
    padded = np.pad(lengths, MIN_PAIRS // 2, mode="reflect")
    return sliding_window_view(padded, MIN_PAIRS + 1).mean(axis=1)


def _first_shifted_run(source: LogLengths, target: LogLengths) -> Drift | None:
    """Find the first run of sources that clearly fit a nearby target better than their own."""
    own_mismatch = _mismatch(source, target, 0)
    # Noise alone reaches a score x with a probability of about exp(-2 * margin * x), for each line and shift.
    threshold = (np.log(len(source) * len(SHIFTS)) + SHIFT_EVIDENCE) / (2 * SHIFT_MARGIN)
    runs = []
    for shift in SHIFTS:
        gain = own_mismatch - _mismatch(source, target, shift)
        if run := _first_run_of_gains(gain, threshold):
            runs.append(Drift(*run, shift))
    return min(runs, default=None)


def _mismatch(source: LogLengths, target: LogLengths, shift: int) -> LogLengths:
    """Measure how badly each source fits the target that is `shift` lines further down."""
    return np.minimum(np.abs(source - np.roll(target, -shift)), MISMATCH_CAP)


def _first_run_of_gains(gain: LogLengths, threshold: float) -> tuple[int, int] | None:
    """Find the start and stop of the first run whose gains add up to more than `threshold` (a CUSUM test)."""
    spread = max(float(_root_mean_square(gain)), MIN_SPREAD)
    steps = np.clip(gain / spread, *GAIN_RANGE) - SHIFT_MARGIN
    total = np.concatenate([[0], np.cumsum(steps, dtype=np.float64)])
    score = total - np.minimum.accumulate(total)  # The score of the best run that ends at each line.
    crossing = _first_true(score > threshold)
    if crossing is None:
        return None
    start = int(np.argmin(total[:crossing]))
    onwards = total[crossing:]
    fall = np.maximum.accumulate(onwards) - onwards
    over = _first_true(fall > RUN_END_FALL * threshold)
    stop = crossing + int(np.argmax(onwards[:over]))
    return start, stop


def _first_unrelated_run(source: LogLengths, target: LogLengths) -> Drift | None:
    """Find the first run whose lengths are unrelated, in a corpus where they agree elsewhere."""
    window = min(max(len(source) // WANTED_WINDOWS, MIN_WINDOW), MAX_WINDOW)
    count = (len(source) - 1) // window
    if count < MIN_WINDOWS:
        return None
    # Use the differences from line to line, because in a passage of long sentences even wrong pairs agree.
    source_steps = np.diff(source)[: count * window].reshape(count, window)
    target_steps = np.diff(target)[: count * window].reshape(count, window)
    source_spread = _root_mean_square(source_steps)  # [count]
    target_spread = _root_mean_square(target_steps)
    correlation = (source_steps * target_steps).mean(axis=1) / np.maximum(source_spread * target_spread, 1e-6)
    good = correlation > GOOD_CORRELATION
    if not good.any():
        return None
    # In a corpus that is sorted by length, one side hardly varies, and there is nothing to agree with.
    smaller_spread = np.minimum(source_spread, target_spread)
    larger_spread = np.maximum(source_spread, target_spread)
    usual_spread = np.median(source_spread[good])
    varied = smaller_spread > MIN_SPREAD_RATIO * np.maximum(larger_spread, usual_spread / 2)
    bad = varied & (correlation < np.median(correlation[good]) / 2)
    first_bad = _first_true(bad[:-1] & bad[1:])  # A single bad window may be chance.
    if first_bad is None:
        return None
    windows_to_good = _first_true(good[first_bad:])
    stop = len(source) if windows_to_good is None else (first_bad + windows_to_good) * window
    return Drift(first_bad * window, stop, None)


def _root_mean_square(values: LogLengths) -> LogLengths:
    return np.sqrt((values * values).mean(axis=-1))


def _first_true(flags: NDArray[np.bool_]) -> int | None:
    return int(np.argmax(flags)) if flags.any() else None
