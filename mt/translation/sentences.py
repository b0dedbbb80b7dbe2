"""Cutting a text into the sentences that a model sees and the text between them, which it does not see."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex
import sentencex

from mt.text.characters import INVISIBLE, has_letters, is_blank, is_wide
from mt.text.languages import base_language
from mt.translation.spans import Kind, Span, cover, partners


class Sentence(NamedTuple):
    text: str
    spans: list[Span]  # in order, glossary terms among them
    unfinished: bool = False  # the next part goes on with it


class Gap(NamedTuple):
    """The space between two sentences, which follows the target script."""

    source: str


Piece = Sentence | Gap | str  # a string is copied as it is

_MARKUP = (Kind.OPEN, Kind.CLOSE, Kind.SYMBOL)
_COVER = "\ufffc"
_QUOTES = '"“”„«»'
_LINE_END = regex.compile(r"\r?\n")
_FIELD_END = regex.compile(r"\r?\n|\t|\|")
_LIST_MARK = regex.compile(r"(?:(?:[-*+•‣◦–—]|#{1,6}|>+|\d{1,3}[.)]|\(\d{1,3}\)|[a-z]\)|\[[ xX]\]) +)+")
_ENCLOSING = regex.compile(r"[\"'\p{Pi}\p{Pf}\p{Ps}\p{Pe}](?<!\w['’](?=\w))")
_CLOSERS = regex.compile(r"(?:[\"'\p{Pi}\p{Pf}\p{Pe}](?<![。！？][“‘])|[ \u00a0\u202f]»(?!\w))*")
_GERMAN_ORDINAL = regex.compile(r"(?ir)\b(?:[aiu]m|vom|zu[mr]|beim|de[mnrs]|die|das|[ms]?ein\w*|ihr\w*) \d{1,3}\.$")
# Full stops that sentencex takes for an end: titles, initials in scripts without case, "5 a.m. ET" and "well... no".
_NO_END = regex.compile(
    r"(?<=\b(?:(?i:ms|mx)|[\p{Arabic}\p{Hebrew}])\.)|(?<=\b[ap]\.m\.) \p{Lu}{2}|(?<=\.\.|…) *\p{Ll}"
)
_SPACE = regex.compile(f"[{INVISIBLE}]")
# Where to cut what is too long, best first.
_PAUSES = [
    regex.compile(pattern)
    for pattern in (r"[.!?;:…](?=\s)|[。！？；：]", r"[,،–—](?=\s)|[，、]", r"\S(?=\s)", rf"{_COVER}++|\X")
]


def split_raw(text: str) -> list[Piece]:
    """Whole lines."""
    parts = regex.split(f"({_LINE_END.pattern})", text)
    return [part if number % 2 else "" if is_blank(part) else Sentence(part, []) for number, part in enumerate(parts)]


def split(text: str, spans: list[Span], language: str) -> list[Piece]:
    breaks = [(span.start, span.end) for span in spans if span.kind is Kind.BREAK]
    breaks += [match.span() for match in _FIELD_END.finditer(cover(text, spans, _COVER))]
    whole = Sentence(text, spans)
    pieces: list[Piece] = []
    at = 0
    for start, end in [*sorted(breaks), (len(text), len(text))]:
        field = _slice(whole, at, start)
        indent = len(field.text) - len(field.text.lstrip())
        marker = _LIST_MARK.match(cover(field.text, field.spans, _COVER), indent)
        lead = marker.end() if marker else indent
        pieces.append(field.text[:lead])
        field = _slice(field, lead, len(field.text))
        for sentence in _cut(field, list(_sentence_ends(field, language))):
            pieces += _peel(sentence) if isinstance(sentence, Sentence) else [sentence]
        pieces.append(text[start:end])
        at = end
    return [piece for piece in pieces if piece]


def _slice(sentence: Sentence, start: int, end: int) -> Sentence:
    first, last = (bisect_left(sentence.spans, at, key=lambda span: span.start) for at in (start, end))
    spans = [span.moved(-start) for span in sentence.spans[first:last]]
    return Sentence(sentence.text[start:end], spans, sentence.unfinished)


def _cut(sentence: Sentence, ends: list[int]) -> Iterator[Sentence | Gap]:
    for start, end in pairwise([0, *ends, len(sentence.text)]):
        if start:
            part = sentence.text[start:end]
            gap = part[: len(part) - len(part.lstrip())]
            yield Gap(gap)
            start += len(gap)
        yield _slice(sentence, start, end)


def _sentence_ends(field: Sentence, language: str) -> Iterator[int]:
    """Where each sentence but the last ends, with its closing quotes and tags."""
    text, language = field.text, base_language(language)
    words = [span for span in field.spans if span.kind not in _MARKUP]
    plain = cover(cover(text, field.spans, " "), words, "Z")
    # sentencex never splits inside quotes or brackets, but a model drops a second sentence there too.
    boundaries = sentencex.get_sentence_boundaries(language, _ENCLOSING.sub(" ", plain))
    closing_tags = {span.start: span.end for span in field.spans if span.kind is Kind.CLOSE}
    previous = 0
    for boundary in boundaries[:-1]:
        stop = end = boundary["start_index"] + len(boundary["text"].rstrip())
        while (further := closing_tags.get(end) or _CLOSERS.match(text, end).end()) > end:
            end = further
        following = plain[end : end + 200].lstrip()
        if stop <= previous or not following:
            continue
        apart = plain[end].isspace() or is_wide(text[stop - 1]) or is_wide(following[0])
        quoted = end > stop and (following[0].islower() or following[0] in ",，、とっ")  # "Is it?" he asked.
        ordinal = language == "de" and _GERMAN_ORDINAL.search(plain, max(stop - 20, 0), stop)
        if apart and not quoted and not ordinal and not _NO_END.match(plain, stop):
            previous = end
            yield end


def _peel(sentence: Sentence) -> list[Piece]:
    """Take off the edges whatever the model need not see: spaces, emoji, and tags that wrap no phrase inside."""
    text, spans = sentence.text, sentence.spans
    if not has_letters(cover(text, spans, " ")) and all(span.kind is not Kind.TERM for span in spans):
        return [text]
    edge = cover(cover(text, spans, _COVER), [span for span in spans if span.kind in _MARKUP], " ")
    edge = _SPACE.sub(" ", edge)
    start, end = len(edge) - len(edge.lstrip()), len(edge.rstrip())
    if _is_unmatched(edge[start], edge):  # left by a cut inside a quotation
        start = len(edge) - len(edge[start + 1 :].lstrip())
    if _is_unmatched(edge[end - 1], edge):
        end = len(edge[: end - 1].rstrip())
    inside = [other for tag, other in partners(spans).items() if start <= tag.start < end]
    start, end = min([start, *(tag.start for tag in inside)]), max([end, *(tag.end for tag in inside)])
    return [text[:start], _slice(sentence, start, end), text[end:]]


def _is_unmatched(character: str, text: str) -> bool:
    family = next((marks for marks in (_QUOTES, "()", "（）", "「」") if character in marks), "")
    return sum(map(text.count, family)) == 1


def shorten(sentence: Sentence, fits: Callable[[Sentence], bool], raw: bool) -> list[Piece]:
    """Halve a sentence, at the clearest pause near its middle, until the parts fit."""
    text = cover(sentence.text, sentence.spans, _COVER)
    size = len(text.rstrip())
    ends = (
        [match.end() for match in pause.finditer(text) if size / 5 <= match.end() <= size * 0.8] for pause in _PAUSES
    )
    anywhere = [at for at in range(1, size) if text[at] != _COVER or text[at - 1] != _COVER]
    anywhere += [span.start for span in sentence.spans if span.start]
    if not (candidates := next(filter(None, ends), anywhere)):
        return [sentence]
    head, gap, tail = _cut(sentence, [min(candidates, key=lambda at: abs(at - size / 2))])
    assert isinstance(head, Sentence)
    pieces: list[Piece] = []
    for half in (head._replace(unfinished=True), gap, tail):
        for piece in _peel(half) if isinstance(half, Sentence) and not raw else [half]:
            pieces += shorten(piece, fits, raw) if isinstance(piece, Sentence) and not fits(piece) else [piece]
    return pieces
