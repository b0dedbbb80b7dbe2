"""Faults that show in a sample of a corpus, and in no single pair: swapped sides, garbled text and escapes."""

import re
from collections.abc import Iterable, Sequence

import regex

from mt.corpus.escapes import has_many_escapes
from mt.formats.notices import Notice
from mt.formats.reading import Pair
from mt.text.direction import Direction
from mt.text.languages import script_letter

JUDGED_CHARACTERS = 100  # of each text, so that no long one decides
SWAP_MARGIN = 0.3  # how much better the two sides together must fit the other way round
MIN_SWAPPED_SHARE = 0.3  # and how well each must fit then
# UTF-8 that was once read as Windows-1252 (Ã¤, â€™, Ð¿Ñ€), and the mark of a byte that was lost.
GARBLED = re.compile(r"Ã[\x80-\x9f¡-¿Ÿœ–„‰]|â€|[ÐÑ][\x80-¿€‚ƒ][ÐÑ]|[ä-é][\x80-¿][\x80-¿][ä-é]|\ufffd")
MAX_GARBLED_SHARE = 0.02  # any large corpus has a few such pairs


def check_swapped_sides(sample: Sequence[Pair], data: str, direction: Direction) -> Notice | None:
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
    """Those of a side that is escaped throughout are gone by now."""
    if has_many_escapes([f"{pair.source} {pair.target}" for pair in sample]):
        return Notice("partly_escaped", {"file": data})
    return None


def check_garbling(sample: Sequence[Pair]) -> Notice | None:
    garbled = []
    for pair in sample:
        found = GARBLED.search(f"{pair.source} {pair.target}")
        if found:
            garbled.append((pair, found[0]))
    if len(garbled) <= MAX_GARBLED_SHARE * len(sample):
        return None
    pair, marks = garbled[0]
    share = len(garbled) / len(sample)
    return Notice("garbled", {"share": share, "marks": marks, "file": pair.file, "line": pair.line})
