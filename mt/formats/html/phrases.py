"""What the inline markup in a passage of HTML means for its sentences."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from mt.formats.passages import Mark
from mt.text.characters import has_letters
from mt.text.segment import SpanKind

_BLANKS = re.compile(r"[ \t\r\n\f]+")
_ITEMS = ("a", "span")  # a menu or a row of labels is made of these, but so is a sentence from a word processor
_SEPARATOR = re.compile(r"[|·•/›>→]")
_ENDS_AS_SENTENCE = regex.compile(r"(?r)\p{Sentence_Terminal}[\s\p{Pe}\p{Pf}\p{Pi}\"']*\Z")
_NAME = regex.compile(r"[#＃@]\w[\w.@-]*+|https?://\S++")  # a hashtag, a mention or an address
_SIGN_OF_NAME = regex.compile(r"(?<![\w&])[#＃@]")
_REST_OF_WORD = regex.compile(r"[\p{Ll}\p{M}.,;:!?)’']")
_MOST_TAGS_IN_NAME = 10  # Mastodon cuts an address into three spans inside a link


class _Run(NamedTuple):
    """The text between two marks."""

    written: str
    items: tuple[str, ...]
    """The names of the links and spans that it lies in."""


def read_text(written: str) -> str:
    return html.unescape(_BLANKS.sub(" ", written))


def join_name(text: str, marks: list[Mark]) -> None:
    """Make one word of the element that the last mark closes, if it is a name such as `#<span>dog</span>`."""
    depth = 0
    for count, mark in enumerate(reversed(marks[-_MOST_TAGS_IN_NAME:]), 1):
        if mark.kind not in (SpanKind.OPEN, SpanKind.CLOSE):
            return
        depth += 1 if mark.kind is SpanKind.CLOSE else -1
        if depth == 0:
            start = mark.start
            earliest = marks[-count - 1].end if count < len(marks) else 0
            if start > earliest and _SIGN_OF_NAME.match(text, start - 1):
                start -= 1
            inside = [text[first.end : second.start] for first, second in pairwise(marks[-count:])]
            if _NAME.fullmatch(read_text("".join([text[start : mark.start], *inside]))):
                marks[-count:] = [Mark(start, marks[-1].end, SpanKind.WORD)]
            return


def with_items_apart(text: str, start: int, end: int, marks: list[Mark]) -> list[Mark]:
    """Where all the words are inside links and spans, add breaks between those that do not read on."""
    runs = list(_runs(text, start, end, marks))
    worded = [index for index, run in enumerate(runs) if has_letters(read_text(run.written))]
    if len(worded) < 2 or not all(runs[index].items for index in worded):
        return marks
    is_menu = all("a" in runs[index].items for index in worded)
    whole = read_text("".join(run.written for run in runs)).strip()
    breaks = []
    for left, right in pairwise(worded):
        between = [mark for mark in marks[left:right] if mark.pair_name in _ITEMS]
        closed = next((mark.end for mark in between if mark.kind is SpanKind.CLOSE), end)
        opened = next((mark.start for mark in reversed(between) if mark.kind is SpanKind.OPEN), start)
        if closed <= opened and (is_menu or not _reads_on(runs[left : right + 1], whole)):
            breaks += [Mark(position, position, SpanKind.BREAK) for position in {closed, opened}]
    return sorted([*marks, *breaks], key=lambda mark: (mark.start, mark.end))


def with_words_whole(text: str, marks: list[Mark]) -> list[Mark]:
    """Hide from the model a change of span inside a word, or before the sign that ends one."""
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


def _reads_on(runs: Sequence[_Run], whole: str) -> bool:
    """Tell whether the words of the last run go on with the sentence of the first. `whole` is the passage's text."""
    left, *between, right = runs
    gap = "".join(run.written for run in between)
    if _SEPARATOR.search(read_text(gap)):
        return False
    joint = read_text(left.written)[-1] + read_text(gap) + read_text(right.written)[0]
    is_laid_out = any(run.written for run in between if not run.items) or "\n" in left.written[-1:] + right.written[:1]
    if not is_laid_out and any(map(str.isspace, joint)):  # running text that was cut up, with its spaces
        return True
    initial = read_text(right.written).lstrip()[:1]
    if _ENDS_AS_SENTENCE.match(whole):
        return gap == " " or not initial.isupper()
    return initial.islower() and not whole[0].islower()
