"""Deciding how the links and spans in a passage of HTML divide it into sentences and words."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from mt.formats.passages import Mark
from mt.text.characters import ends_as_sentence, has_letters
from mt.text.segment import SpanKind

_WHITE_SPACE = re.compile(r"[ \t\r\n\f]+")
_ITEMS = ("a", "span")  # they make up a menu or a row of labels, but also a sentence from a word processor
_SEPARATOR = re.compile(r"[|·•/›>→]")
_NAME = regex.compile(r"[#＃@]\w[\w.@-]*+|https?://\S++")  # a hashtag, a mention or an address
_NAME_PREFIX = regex.compile(r"(?<![\w&])[#＃@]")
_REST_OF_WORD = regex.compile(r"[\p{Ll}\p{M}.,;:!?)’']")
_MOST_TAGS_IN_NAME = 10  # Mastodon cuts an address into three spans inside a link


class _Run(NamedTuple):
    """The text between two marks."""

    written: str
    items: tuple[str, ...]  # the names of the links and spans that contain it


def read_text(written: str) -> str:
    """Turn HTML text into plain text: collapse its white space, and decode its entities."""
    return html.unescape(_WHITE_SPACE.sub(" ", written))


def join_name(text: str, marks: list[Mark]) -> None:
    """Turn the element that the last mark closes into one mark, if it is a name such as `#<span>dog</span>`."""
    depth = 0
    for count, mark in enumerate(reversed(marks[-_MOST_TAGS_IN_NAME:]), 1):
        if mark.kind not in (SpanKind.OPEN, SpanKind.CLOSE):
            return
        depth += 1 if mark.kind is SpanKind.CLOSE else -1
        if depth == 0:
            start = mark.start
            earliest = marks[-count - 1].end if count < len(marks) else 0
            if start > earliest and _NAME_PREFIX.match(text, start - 1):
                start -= 1
            inside = [text[first.end : second.start] for first, second in pairwise(marks[-count:])]
            if _NAME.fullmatch(read_text("".join([text[start : mark.start], *inside]))):
                marks[-count:] = [Mark(start, marks[-1].end, SpanKind.WORD)]
            return


def separate_items(text: str, start: int, end: int, marks: list[Mark]) -> list[Mark]:
    """Add breaks between links and spans that are separate items, if all the words are inside links and spans."""
    runs = list(_runs(text, start, end, marks))
    with_words = [index for index, run in enumerate(runs) if has_letters(read_text(run.written))]
    if len(with_words) < 2 or not all(runs[index].items for index in with_words):
        return marks
    is_menu = all("a" in runs[index].items for index in with_words)
    whole = read_text("".join(run.written for run in runs)).strip()
    breaks = []
    for left, right in pairwise(with_words):
        between = [mark for mark in marks[left:right] if mark.pair_name in _ITEMS]
        closed = next((mark.end for mark in between if mark.kind is SpanKind.CLOSE), end)
        opened = next((mark.start for mark in reversed(between) if mark.kind is SpanKind.OPEN), start)
        if closed <= opened and (is_menu or not _continues_sentence(runs[left : right + 1], whole)):
            breaks += [Mark(position, position, SpanKind.BREAK) for position in {closed, opened}]
    return sorted([*marks, *breaks], key=lambda mark: (mark.start, mark.end))


def join_split_words(text: str, marks: list[Mark]) -> list[Mark]:
    """Hide `</span><span>` from the model where it is inside a word, or between a word and its punctuation."""
    kept: list[Mark] = []
    for mark in marks:
        if kept and _is_change_of_span(kept[-1], mark) and _cuts_word(text, kept[-1].start, mark.end):
            kept[-1] = Mark(kept[-1].start, mark.end, SpanKind.MARK)
        else:
            kept.append(mark)
    return kept


def _is_change_of_span(first: Mark, second: Mark) -> bool:
    are_spans = first.pair_name == second.pair_name == "span"
    return are_spans and first.kind is SpanKind.CLOSE and second.kind is SpanKind.OPEN and first.end == second.start


def _cuts_word(text: str, start: int, end: int) -> bool:
    return not text[start - 1].isspace() and bool(_REST_OF_WORD.match(text, end))


def _runs(text: str, start: int, end: int, marks: Sequence[Mark]) -> Iterator[_Run]:
    items: tuple[str, ...] = ()
    for mark in marks:
        yield _Run(text[start : mark.start], items)
        if mark.pair_name in _ITEMS and mark.kind is SpanKind.OPEN:
            items = (*items, mark.pair_name)
        elif mark.pair_name in _ITEMS and mark.kind is SpanKind.CLOSE:
            items = items[:-1]
        start = mark.end
    yield _Run(text[start:end], items)


def _continues_sentence(runs: Sequence[_Run], whole: str) -> bool:
    """Tell whether the last run continues the sentence of the first. `whole` is the text of the passage."""
    left, *between, right = runs
    gap = "".join(run.written for run in between)
    if _SEPARATOR.search(read_text(gap)):
        return False
    boundary = read_text(left.written)[-1] + read_text(gap) + read_text(right.written)[0]
    is_laid_out = any(run.written for run in between if not run.items) or "\n" in left.written[-1:] + right.written[:1]
    if not is_laid_out and any(map(str.isspace, boundary)):  # a sentence that was cut into spans, spaces included
        return True
    initial = read_text(right.written).lstrip()[:1]
    if ends_as_sentence(whole):
        return gap == " " or not initial.isupper()
    return initial.islower() and not whole[0].islower()
