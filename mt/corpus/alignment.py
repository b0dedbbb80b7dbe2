"""Finding where the lines of a corpus have slipped. A sentence is about as long as its translation, until they do."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

LogLengths = NDArray[np.float32]

MIN_PAIRS = 20  # fewer prove nothing
SHORTEST_SENTENCES = 18  # characters on average. Shorter entries are a dictionary's, whose lengths tell nothing.
LENGTH_OFFSET = 2  # so that an empty side has a logarithm

# Runs that fit a near neighbour.
MAX_SHIFT = 10
SHIFTS = [shift for shift in range(-MAX_SHIFT, MAX_SHIFT + 1) if shift]
MISMATCH_CAP = 0.6  # of a log length ratio, so that a few bad pairs weigh little
MIN_SPREAD = 0.05  # for a corpus whose lines are all about as long
GAIN_RANGE = (-3, 2)  # in standard deviations: one line can say more against a shift than for it
SHIFT_MARGIN = 0.2  # in standard deviations: what a shifted line must gain to count in favour
SHIFT_EVIDENCE = 3.0  # an intact corpus is suspected with a chance of about exp(-3)
RUN_END_FALL = 10  # a run is over when its score has fallen by this many times the threshold

# Runs that fit nothing, found by the correlation of lengths in windows of lines.
WANTED_WINDOWS = 16
MIN_WINDOWS = 3
MIN_WINDOW = 100
MAX_WINDOW = 250
GOOD_CORRELATION = 0.6
MIN_SPREAD_RATIO = 0.6  # between the two sides of a window that is judged


class Drift(NamedTuple):
    """Pairs from `start` to `stop` do not match. The target is `shift` places further down, if that is known."""

    start: int
    stop: int
    shift: int | None


def find_drift(source_lengths: NDArray[np.uint32], target_lengths: NDArray[np.uint32]) -> Drift | None:
    if len(source_lengths) < MIN_PAIRS:
        return None
    is_judged = np.minimum(_running_mean(source_lengths), _running_mean(target_lengths)) >= SHORTEST_SENTENCES
    judged = np.flatnonzero(is_judged)
    if len(judged) < MIN_PAIRS:
        return None
    drift = _find_drift(source_lengths[judged], target_lengths[judged])
    if drift is None:
        return None
    return Drift(int(judged[drift.start]), int(judged[drift.stop - 1]) + 1, drift.shift)


def _running_mean(lengths: NDArray[np.uint32]) -> NDArray[np.float64]:
    """Over each line and its neighbours."""
    padded = np.pad(lengths, MIN_PAIRS // 2, mode="reflect")
    return sliding_window_view(padded, MIN_PAIRS + 1).mean(axis=1)


def _find_drift(source_lengths: NDArray[np.uint32], target_lengths: NDArray[np.uint32]) -> Drift | None:
    source = np.log(source_lengths.astype(np.float32) + LENGTH_OFFSET)
    target = np.log(target_lengths.astype(np.float32) + LENGTH_OFFSET)
    target -= np.median(target - source)  # one language is wordier throughout
    return _first_shifted_run(source, target) or _first_unrelated_run(source, target)


def _first_shifted_run(source: LogLengths, target: LogLengths) -> Drift | None:
    """The first run of lines that clearly fit a near neighbour better than their own partner."""
    own_mismatch = _mismatch(source, target, 0)
    # Noise alone reaches a score x with a chance of about exp(-2 * margin * x), from each line and for each shift.
    threshold = (np.log(len(source) * len(SHIFTS)) + SHIFT_EVIDENCE) / (2 * SHIFT_MARGIN)
    runs = []
    for shift in SHIFTS:
        gain = own_mismatch - _mismatch(source, target, shift)
        run = _first_run_of_gains(gain, threshold)
        if run:
            runs.append(Drift(*run, shift))
    return min(runs, default=None)


def _mismatch(source: LogLengths, target: LogLengths, shift: int) -> LogLengths:
    """How badly each source fits the target `shift` lines further down."""
    return np.minimum(np.abs(source - np.roll(target, -shift)), MISMATCH_CAP)


def _first_run_of_gains(gain: LogLengths, threshold: float) -> tuple[int, int] | None:
    """The start and stop of the first run whose gains add up to more than `threshold`: a CUSUM test."""
    spread = max(float(_root_mean_square(gain)), MIN_SPREAD)
    steps = np.clip(gain / spread, *GAIN_RANGE) - SHIFT_MARGIN
    total = np.concatenate([[0], np.cumsum(steps, dtype=np.float64)])
    score = total - np.minimum.accumulate(total)  # of the best run that ends at each line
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
    """Lines whose lengths have nothing to do with each other, in a corpus where elsewhere they agree."""
    window = min(max(len(source) // WANTED_WINDOWS, MIN_WINDOW), MAX_WINDOW)
    count = (len(source) - 1) // window
    if count < MIN_WINDOWS:
        return None
    # Differences from line to line, since a topic of long sentences makes even wrong pairs agree.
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
    first_bad = _first_true(bad[:-1] & bad[1:])  # one bad window may be chance
    if first_bad is None:
        return None
    windows_to_good = _first_true(good[first_bad:])
    stop = len(source) if windows_to_good is None else (first_bad + windows_to_good) * window
    return Drift(first_bad * window, stop, None)


def _root_mean_square(values: LogLengths) -> LogLengths:
    return np.sqrt((values * values).mean(axis=-1))


def _first_true(flags: NDArray[np.bool_]) -> int | None:
    return int(np.argmax(flags)) if flags.any() else None
