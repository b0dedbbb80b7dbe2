"""Problems that only a sample of a corpus can show: swapped sides, garbled text and escapes."""

from collections.abc import Iterable, Sequence

import regex

from mt.corpus.escapes import has_many_escapes
from mt.files.decoding import UTF8_TRACE
from mt.formats.notices import Notice
from mt.formats.reading import Pair
from mt.text.direction import Direction
from mt.text.languages import script_letter

JUDGED_CHARACTERS = 100  # Only the start of each text counts, so that one long text cannot decide.
SWAP_MARGIN = 0.3  # The two sides together must fit their scripts this much better when swapped.
MIN_SWAPPED_SHARE = 0.3  # Each swapped side must have this share of its letters in its script.
MAX_GARBLED_SHARE = 0.02  # Any large corpus has a few garbled pairs.


def check_swapped_sides(sample: Sequence[Pair], data: str, direction: Direction) -> Notice | None:
    """Warn if each side is written in the script of the other side's language."""
    sources = _letters(pair.source for pair in sample)
    targets = _letters(pair.target for pair in sample)
    source_script = script_letter(direction.source)
    target_script = script_letter(direction.target)
    if not sources or not targets or source_script is None or target_script is None:
        return None
    as_given = (_share_of(source_script, sources), _share_of(target_script, targets))
    swapped = (_share_of(target_script, sources), _share_of(source_script, targets))
    if sum(swapped) - sum(as_given) < SWAP_MARGIN or min(swapped) < MIN_SWAPPED_SHARE:
        return None
    return Notice("swapped_sides", {"data": data, "source": direction.source, "target": direction.target})


def _letters(texts: Iterable[str]) -> str:
    starts = "".join(text[:JUDGED_CHARACTERS] for text in texts)
    return "".join(filter(str.isalpha, starts))


def _share_of(letter: regex.Pattern[str], letters: str) -> float:
    return len(letter.findall(letters)) / len(letters)


def check_escapes(sample: Sequence[Pair], data: str) -> Notice | None:
    """Warn if only some lines have Moses' escapes. A side that is escaped throughout has already been unescaped."""
    if has_many_escapes([f"{pair.source} {pair.target}" for pair in sample]):
        return Notice("partly_escaped", {"file": data})
    return None


def check_garbling(sample: Sequence[Pair]) -> Notice | None:
    garbled = []
    for pair in sample:
        if marks := _garbled_characters(f"{pair.source} {pair.target}"):
            garbled.append((pair, marks))
    if len(garbled) <= MAX_GARBLED_SHARE * len(sample):
        return None
    pair, marks = garbled[0]
    share = len(garbled) / len(sample)
    return Notice("garbled", {"share": share, "marks": marks, "file": pair.file, "line": pair.line})


def _garbled_characters(text: str) -> str:
    """Return the first trace of UTF-8 that was once read as Windows-1252, or of a byte that was lost."""
    trace = UTF8_TRACE.search(text.encode("cp1252", "replace"))
    if trace:
        return trace[0].decode("cp1252")
    return "\ufffd" if "\ufffd" in text else ""
