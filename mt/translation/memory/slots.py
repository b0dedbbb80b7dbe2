"""Reusing a translation when only the *slots* of its source differ: placeholders, tags and numbers.

    in the memory   <b>%s</b> has 1,200 files.        <b>%s</b> hat 1.200 Dateien.
    asked for       <i>{name}</i> has 3,500 files.    <i>{name}</i> hat 3.500 Dateien.

Both sources have the same *template*, which is the text with a marker instead of each slot.
"""

from collections import deque
from typing import NamedTuple

import regex

from mt.formats.plurals import category_of
from mt.formats.unit import LABEL
from mt.text.characters import LETTER, in_normal_form
from mt.text.numbers import NUMBER, has_half_of_day
from mt.text.segment import Segment, Span, SpanKind
from mt.text.spans import partners

# This runs on millions of units, so it is one pattern instead of the full grammars of markup. Markup that it misses
# counts as ordinary words.
_SLOT = regex.compile(
    rf"(?P<number>{NUMBER.pattern})|{LABEL}|</?[\p{{L}}\d][^<>]*+>|[$%]?\{{\{{?\s?[\w.:!-]*+\s?\}}\}}?"
    r"|%(?:\d++\$|\(\w++\))?[-+#0]?\d*+(?:\.\d++)?(?:ll?|z)?[@A-Za-z]|%L?\d\d?(?!\d)"
)
_LABEL = regex.compile(LABEL)
_NO_DIGIT = regex.compile(r"\D")
_HOUR = regex.compile(r"(?i)\s?(?:(?:o['’]clock|uhr|uur|h|heures?|बजे)\b|時(?!間)|[时点點]|시(?!간))")
_ENDING = regex.compile(rf"['’]?[{LETTER}--\p{{Hangul}}]++", regex.V1)
_LONGEST_COUNT = 18  # digits


class _Slot(NamedTuple):
    start: int
    end: int
    text: str
    is_number: bool

    @property
    def key(self) -> str:
        """The text that identifies the slot in both the source and the translation."""
        return _NO_DIGIT.sub("", self.text) if self.is_number else self.text


def tidy(text: str) -> str:
    """Normalise spaces, line breaks and the Unicode form, so that texts that differ only in these are equal."""
    text = " ".join(text.split())
    return text if text.isascii() else in_normal_form("NFC", text)


def template_of(tidied: str) -> str:
    """Replace each slot with a marker for its kind: number, closing tag, opening tag or placeholder."""
    return _SLOT.sub(_marker_of, tidied)


def without_labels(text: str) -> str:
    return _LABEL.sub("", text)


def adapted(old_source: str, old_target: str, source: Segment, language: str) -> Segment | None:
    """Fill the old target with the slots of `source`, or return None if that would need a guess.

    `source` must have the same template as `old_source`.
    """
    olds = _slots(old_source)
    news = _slots(source.text)
    if len(olds) != len(news):
        return None
    changed = {old.key for old, new in zip(olds, news, strict=True) if old.text != new.text or _is_code(new, source)}
    waiting: dict[str, deque[tuple[_Slot, _Slot]]] = {key: deque() for key in changed}
    for old, new in zip(olds, news, strict=True):
        if old.key in changed:
            waiting[old.key].append((old, new))
    if any(_are_numbers_unsure(pairs, language) for pairs in waiting.values()):
        return None

    edits = []
    for slot in _slots(old_target):
        if slot.key not in changed and not _LABEL.fullmatch(slot.text):
            continue
        if not waiting.get(slot.key):
            return None
        old, new = waiting[slot.key].popleft()
        if slot.is_number and old.text != new.text and _words_depend_on(old, old_source, slot, old_target):
            return None
        filled = _filled(slot, old, new, source)
        if filled is None:
            return None
        edits.append((slot.start, slot.end, filled))
    target = Segment(old_target).edited(edits)
    return None if any(waiting.values()) or not _has_codes_of(source, target) else target


def _marker_of(slot: regex.Match) -> str:
    if slot["number"]:
        return "\x01"
    if slot[0].startswith("</"):
        return "\x02"
    return "\x03" if slot[0].startswith("<") and not slot[0].endswith("/>") else "\x04"


def _slots(text: str) -> list[_Slot]:
    return [_Slot(found.start(), found.end(), found[0], bool(found["number"])) for found in _SLOT.finditer(text)]


def _is_code(slot: _Slot, source: Segment) -> bool:
    return bool(source.slice(slot.start, slot.end).spans)


def _are_numbers_unsure(pairs: deque[tuple[_Slot, _Slot]], language: str) -> bool:
    """Return whether replacing these numbers would need a guess.

    Two equal numbers cannot be told apart in the translation. And 5 may need another plural form than 2.
    """
    old, new = pairs[0]
    if not old.is_number:
        return False
    if len({each.text for _, each in pairs}) > 1:
        return True
    are_counts = all(each.text.isdecimal() and len(each.text) <= _LONGEST_COUNT for each in (old, new))
    return are_counts and category_of(int(old.text), language) != category_of(int(new.text), language)


def _words_depend_on(old: _Slot, old_source: str, slot: _Slot, old_target: str) -> bool:
    """Return whether the translation is right only for the old number.

    A time may use another clock (5 pm is 17 Uhr), and an ending may fit only its own number (2nd).
    """
    for number, text in ((old, old_source), (slot, old_target)):
        if ":" in number.text or has_half_of_day(text, number.end) or _HOUR.match(text, number.end):
            return True
    ending = _ENDING.match(old_target, slot.end)
    return bool(ending) and not old_source.startswith(ending[0], old.end)


def _filled(slot: _Slot, old: _Slot, new: _Slot, source: Segment) -> Segment | None:
    """Return the new text of a slot. A number's separators are translated as they were in the old unit."""
    if not slot.is_number:
        return source.slice(new.start, new.end)
    separators = _NO_DIGIT.findall(old.text)
    translated = _NO_DIGIT.findall(slot.text)
    separator_of = dict(zip(separators, translated, strict=True)) if len(separators) == len(translated) else {}
    if not separator_of.keys() >= set(_NO_DIGIT.findall(new.text)):
        return None
    return Segment(new.text.translate(str.maketrans(separator_of)))


def _has_codes_of(source: Segment, target: Segment) -> bool:
    """Return whether the target has each inline code of the source once.

    The codes may change order only if all are words, or pairs that stay properly nested.
    """
    codes = [span.code for span in target.spans]
    if codes == [span.code for span in source.spans]:
        return True
    tags = [span for span in target.spans if span.kind is not SpanKind.WORD]
    return len(codes) == len(source.spans) and len(partners(tags)) == len(tags) and _are_nested(tags)


def _are_nested(tags: list[Span]) -> bool:
    unclosed = []
    for tag in tags:
        if tag.kind is SpanKind.OPEN:
            unclosed.append(tag.pair_name)
        elif unclosed.pop() != tag.pair_name:
            return False
    return True
