"""Faults of a whole corpus that no single pair shows: swapped sides, shifted lines and garbled text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from mt.formats.reading import Pair
from mt.text.languages import script_of

SCRIPT_PARTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hiragana", "Katakana"], "Kore": ["Hangul", "Han"]}
SWAP_MARGIN = 0.3
# UTF-8 that was once read as Windows-1252 (Ã¤, â€™, Ð¿Ñ€), and the mark of a byte that was lost.
GARBLED = re.compile(r"Ã[\x80-\x9f¡-¿Ÿœ–„‰]|â€|[ÐÑ][\x80-¿€‚ƒ][ÐÑ]|[ä-é][\x80-¿][\x80-¿][ä-é]|\ufffd")
GARBLED_SHARE = 0.02

SHIFTS = [sign * size for size in range(1, 11) for sign in (1, -1)]
MISMATCH_CAP = 0.6  # of a log length ratio, so that a few bad pairs weigh little
SHIFT_MARGIN = 0.2  # in standard deviations: what a shifted line must gain to count in favour
SHIFT_EVIDENCE = 3.0
SMALLEST_WINDOW, WINDOW = 100, 250

Lengths = NDArray[np.float32]


def _share_in_script(text: str, language: str) -> float | None:
    script = script_of(language) or "?"
    try:
        letters = regex.compile("|".join(rf"\p{{scx={part}}}" for part in SCRIPT_PARTS.get(script, [script])))
    except regex.error:  # no script is known, or Unicode has none of that name
        return None
    return len(letters.findall(text)) / len(text) if text else None


def swap_warning(sample: Sequence[Pair], name: str, languages: tuple[str, str]) -> str | None:
    sides = ([pair.source[:100] for pair in sample], [pair.target[:100] for pair in sample])
    texts = ["".join(filter(str.isalpha, "".join(side))) for side in sides]
    shares = [
        _share_in_script(text, code)
        for order in (languages, languages[::-1])
        for text, code in zip(texts, order, strict=True)
    ]
    known = [share for share in shares if share is not None]
    if len(known) < 4 or sum(known[2:]) - sum(known[:2]) < SWAP_MARGIN or min(known[2:]) < 0.3:
        return None
    source, target = languages
    return (
        f"the sides of {name} look swapped: by their scripts, the {source} side is {target} and the {target} side is "
        f"{source}. Exchange the files or -s and -t, or for a table give --columns 2,1."
    )


def garbling_warning(sample: Sequence[Pair]) -> str | None:
    garbled = [(pair, found[0]) for pair in sample if (found := GARBLED.search(f"{pair.source} {pair.target}"))]
    if len(garbled) <= GARBLED_SHARE * len(sample):
        return None
    pair, marks = garbled[0]
    return (
        f"about {len(garbled) / len(sample):.0%} of the pairs look garbled, such as {marks!r} in {pair.file}, line "
        f"{pair.line}. The text was probably read in a wrong encoding and saved again: go back to its original."
    )


class Drift(NamedTuple):
    """Pairs from `start` to `stop` do not match. The target is `shift` places further down, if that is known."""

    start: int
    stop: int
    shift: int | None


def find_drift(source_lengths: NDArray[np.uint32], target_lengths: NDArray[np.uint32]) -> Drift | None:
    """A sentence is about as long as its translation. Where that stops being true, the lines have slipped."""
    if len(source_lengths) < 20:
        return None
    source, target = (np.log(lengths.astype(np.float32) + 2) for lengths in (source_lengths, target_lengths))
    target -= np.median(target - source)
    return _shifted_run(source, target) or _unrelated_run(source, target)


def _shifted_run(source: Lengths, target: Lengths) -> Drift | None:
    """The first run of lines that clearly fit a near neighbour better than their own partner."""

    def mismatch(shift: int) -> Lengths:
        return np.minimum(np.abs(source - np.roll(target, -shift)), MISMATCH_CAP)

    own = mismatch(0)
    # Noise alone reaches a score x with a chance of about exp(-2 * margin * x), from each line and for each shift.
    needed = (np.log(len(source) * len(SHIFTS)) + SHIFT_EVIDENCE) / (2 * SHIFT_MARGIN)
    runs = []
    for shift in SHIFTS:
        gain = own - mismatch(shift)
        spread = max(float(np.sqrt(np.mean(gain * gain))), 0.05)
        total = np.concatenate([[0], np.cumsum(np.clip(gain / spread, -3, 2) - SHIFT_MARGIN, dtype=np.float64)])
        score = total - np.minimum.accumulate(total)  # of the best run that ends at each line
        if (crossing := int(np.argmax(score > needed))) > 0:
            start = int(np.argmin(total[:crossing]))
            fall = np.maximum.accumulate(total[crossing:]) - total[crossing:] > 10 * needed
            stop = crossing + int(np.argmax(total[crossing : crossing + (int(np.argmax(fall)) or len(total))]))
            runs.append(Drift(start, stop, shift))
    return min(runs, default=None)


def _unrelated_run(source: Lengths, target: Lengths) -> Drift | None:
    """Lines whose lengths have nothing to do with each other, in a corpus where elsewhere they agree."""
    window = min(max(len(source) // 16, SMALLEST_WINDOW), WINDOW)
    count = (len(source) - 1) // window
    if count < 3:
        return None
    # Differences from line to line, since a topic of long sentences makes even wrong pairs agree.
    first, second = (np.diff(side)[: count * window].reshape(count, window) for side in (source, target))
    spreads = np.sqrt((first * first).mean(1)), np.sqrt((second * second).mean(1))
    agreement = (first * second).mean(1) / np.maximum(spreads[0] * spreads[1], 1e-6)
    good = agreement > 0.6
    if not good.any():
        return None
    # In a corpus that is sorted by length, one side hardly varies, and there is nothing to agree with.
    varied = np.minimum(*spreads) > 0.6 * np.maximum(np.maximum(*spreads), np.median(spreads[0][good]) / 2)
    bad = varied & (agreement < np.median(agreement[good]) / 2)
    starts = np.flatnonzero(bad[:-1] & bad[1:])
    if not len(starts):
        return None
    start = int(starts[0])
    stop = start + int(np.argmax(good[start:])) if good[start:].any() else None
    return Drift(start * window, stop * window if stop else len(source), None)
