"""Splitting a text into sentences, which the model translates, and the text between them, which it does not see.

A text is first split into *fields* at line ends, tabs, block tags and similar breaks, and then each field into
sentences. `split_long_sentence` splits a sentence that is too long for the model.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex
import sentencex

from mt.text.characters import INVISIBLE, has_letters, is_blank, is_wide
from mt.text.languages import base_language
from mt.text.segment import OBJECT, Conventions, Segment, Span, SpanKind, cover, spans_between
from mt.text.spans import Range, partners
from mt.text.wrapping import breaks_in_sentences, breaks_in_subtitle, breaks_in_verse


class Sentence(NamedTuple):
    """A part of a text that the model translates at once."""

    segment: Segment
    spans: list[Span]
    """Its protected spans and glossary terms, in order."""
    unfinished: bool = False
    """Whether it is an earlier part of a sentence that was too long."""

    @property
    def text(self) -> str:
        return self.segment.text

    def slice(self, start: int, end: int) -> "Sentence":
        return Sentence(self.segment.slice(start, end), spans_between(self.spans, start, end), self.unfinished)


class Gap(NamedTuple):
    """The space between two sentences. The target script decides whether the translation has it too."""

    source: str


class Reused(NamedTuple):
    """A sentence whose translation comes from a translation memory."""

    translation: Segment


Piece = Sentence | Gap | Reused | Segment  # a Segment is copied unchanged

LINE_END = regex.compile(r"\r?\n")
SUBTITLE_BREAK = "<br />"  # Subtitle Edit sends a subtitle as plain text, with this between its lines.
_FIELD_END = regex.compile(r"\r?\n|\t|\|")
# User-interface strings also have columns, and colons before or after a value: "%s: cannot open", "Size: %d".
_UI_FIELD_END = regex.compile(
    rf"{_FIELD_END.pattern}|(?<=\S) {{3,}}+(?=\S)|(?<={OBJECT}['’\"”)]?):(?=\s)"
    rf"|:(?= ?['‘\"“(]?{OBJECT}*+['’\"”).]{{0,2}} *+(?:\r?\n|\Z))"
)
_LIST_MARKER = regex.compile(
    r"(?:(?:[-*+•‣◦–—]|#{1,6}|>+|\d{1,3}[.)]|\(\d{1,3}\)|[a-z]\)|\[[ xX]\]) +|[-–—•](?=[\p{Lu}¿¡]))+"
)
# Spans that have no role in the sentence's grammar.
_MARKUP = (SpanKind.OPEN, SpanKind.CLOSE, SpanKind.SYMBOL, SpanKind.MARK, SpanKind.LINE_BREAK)
_ALL_IN_BRACKETS = regex.compile(r"\([^()]*+\)|\[[^\[\]]*+\]|（[^（）]*+）")
_INVISIBLE = regex.compile(f"[{INVISIBLE}]")
_PAIRED_PUNCTUATION = ('"“”„«»', "()", "（）", "「」")
_QUOTE_OR_BRACKET = regex.compile(r"[\"'\p{Pi}\p{Pf}\p{Ps}\p{Pe}](?<!\w['’](?=\w))")  # except apostrophes
_CLOSING_PUNCTUATION = regex.compile(r"(?:[\"'\p{Pi}\p{Pf}\p{Pe}](?<![。！？][“‘])|[ \u00a0\u202f]»(?!\w))*")
_ONE_PLAIN_SENTENCE = regex.compile(r"[\p{L}\d ,'-]*+[.!?]?")  # the most common text needs no splitter
_AFTER_QUOTATION = ",，、とっ"  # after a quotation, these continue the sentence around it
_GERMAN_ORDINAL = regex.compile(r"(?ir)\b(?:[aiu]m|vom|zu[mr]|beim|de[mnrs]|die|das|[ms]?ein\w*|ihr\w*) \d{1,3}\.$")
# Full stops that sentencex mistakes for a sentence end: titles, initials in scripts without case, "5 a.m. ET" and
# "well... no".
_FALSE_END = regex.compile(
    r"(?<=\b(?:(?i:ms|mx)|[\p{Arabic}\p{Hebrew}])\.)|(?<=\b[ap]\.m\.) \p{Lu}{2}|(?<=\.\.|…) *\p{Ll}"
)
# How many characters are read around a full stop. The limits keep the time linear in the length of a line.
_LOOK_AHEAD = 200
_LOOK_BEHIND = 20
# Where to split a sentence that is too long, best first: after a clause, a comma, a word, or any character.
_PAUSES = (
    regex.compile(r"[.!?;:…](?=\s)|[。！？；：]"),
    regex.compile(r"[,،–—](?=\s)|[，、]"),
    regex.compile(r"\S(?=\s)"),
    regex.compile(rf"{OBJECT}++|\X"),
)


def split_lines(text: str) -> list[Piece]:
    """Make each line one sentence. A blank line becomes empty."""
    pieces: list[Piece] = []
    for part in regex.split(f"({LINE_END.pattern})", text):
        if LINE_END.fullmatch(part):
            pieces.append(Segment(part))
        elif not is_blank(part):
            pieces.append(Sentence(Segment(part), []))
    return pieces


def split_sentences(segment: Segment, spans: list[Span], language: str, conventions: Conventions) -> list[Piece]:
    """Split a text into sentences and the pieces between them. `spans` are its protected spans and terms."""
    breaks = [(span.start, span.end) for span in spans if span.kind in (SpanKind.BREAK, SpanKind.LINE_BREAK)]
    field_end = _UI_FIELD_END if conventions.is_ui_string else _FIELD_END
    breaks += [match.span() for match in field_end.finditer(cover(segment.text, spans))]
    whole = Sentence(segment, spans)
    pieces: list[Piece] = []
    position = 0
    for start, end in _outside_sentences(sorted(breaks), whole, conventions):
        pieces += _split_field(whole.slice(position, start), language)
        pieces.append(segment.slice(start, end))
        position = end
    return pieces + _split_field(whole.slice(position, len(segment.text)), language)


def split_long_sentence(sentence: Sentence, fits: Callable[[Sentence], bool], raw: bool) -> list[Piece]:
    """Halve a sentence at the clearest pause near its middle, again and again, until every part fits."""
    middle = _pause_near_middle(sentence)
    if middle is None:
        return [sentence]
    head, gap, tail = _cut(sentence, [middle])
    assert isinstance(head, Sentence)
    head = head._replace(unfinished=True)
    halves: list[Piece] = [head, gap, tail] if raw else [*split_off_edges(head), gap, *split_off_edges(tail)]
    pieces: list[Piece] = []
    for piece in halves:
        if isinstance(piece, Sentence) and not fits(piece):
            pieces += split_long_sentence(piece, fits, raw)
        else:
            pieces.append(piece)
    return pieces


def _outside_sentences(breaks: list[Range], whole: Sentence, conventions: Conventions) -> list[Range]:
    """Return the breaks, except the line breaks that are inside a sentence."""
    line_breaks = {(span.start, span.end) for span in whole.spans if span.kind is SpanKind.LINE_BREAK}
    if not line_breaks:
        return breaks
    prose = _without_markup(whole)
    starts = [0, *(end for _, end in breaks)]
    ends = [*(start for start, _ in breaks), len(prose)]
    lines = [prose[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    if conventions.lines_run_on:
        continuing = breaks_in_verse(lines)
    elif conventions == Conventions() and SUBTITLE_BREAK in whole.text:
        continuing = breaks_in_subtitle(lines)
    else:
        continuing = breaks_in_sentences(lines)
    crossed = line_breaks & {breaks[index] for index in continuing}
    return [each for each in breaks if each not in crossed]


def _without_markup(sentence: Sentence) -> str:
    """Return the sentence's text, with spaces instead of markup and with `OBJECT` instead of the other spans."""
    markup = [span for span in sentence.spans if span.kind in _MARKUP]
    return cover(cover(sentence.text, sentence.spans), markup, " ")


def _split_field(field: Sentence, language: str) -> list[Piece]:
    start = _indent(field.text)
    if list_marker := _LIST_MARKER.match(cover(field.text, field.spans), start):
        start = list_marker.end()
    pieces: list[Piece] = [field.segment.slice(0, start)]
    body = field.slice(start, len(field.text))
    for part in _cut(body, _sentence_ends(body, base_language(language))):
        pieces += split_off_edges(part)
    return pieces


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _cut(sentence: Sentence, ends: Iterable[int]) -> Iterator[Sentence | Gap]:
    """Split at the given positions. The spaces after each position become a `Gap`."""
    for start, end in pairwise([0, *ends, len(sentence.text)]):
        if start:
            gap_end = start + _indent(sentence.text[start:end])
            yield Gap(sentence.text[start:gap_end])
            start = gap_end
        yield sentence.slice(start, end)


def _sentence_ends(field: Sentence, language: str) -> Iterator[int]:
    """Yield the end of each sentence except the last, after its closing quotes and tags."""
    if _ONE_PLAIN_SENTENCE.fullmatch(field.text):
        return
    # The splitter sees markup as spaces, and any other span as a word in capitals.
    words = [span for span in field.spans if span.kind not in _MARKUP]
    prose = cover(cover(field.text, field.spans, " "), words, "Z")
    # sentencex never splits inside quotes or brackets, so they are hidden: a model drops a second sentence there too.
    boundaries = sentencex.get_sentence_boundaries(language, _QUOTE_OR_BRACKET.sub(" ", prose))
    closing_tags = {span.start: span.end for span in field.spans if _may_close_sentence(span)}
    previous_end = 0
    for boundary in boundaries[:-1]:
        stop = boundary["start_index"] + len(boundary["text"].rstrip())
        end = _after_closers(field.text, stop, closing_tags)
        if stop > previous_end and _is_sentence_end(field.text, prose, stop, end, language):
            previous_end = end
            yield end


def _may_close_sentence(span: Span) -> bool:
    """Tell whether the span belongs to a closing sign that it touches, as a closing tag or a footnote does."""
    return span.kind is SpanKind.CLOSE or (span.code is not None and span.kind in (SpanKind.MARK, SpanKind.SYMBOL))


def _after_closers(text: str, position: int, closing_tags: dict[int, int]) -> int:
    """Return the position after the closing quotes, brackets and tags that start at `position`."""
    while True:
        further = closing_tags.get(position) or _CLOSING_PUNCTUATION.match(text, position).end()
        if further == position:
            return position
        position = further


def _is_sentence_end(text: str, prose: str, stop: int, end: int, language: str) -> bool:
    """Return whether a sentence really ends where sentencex says.

    `stop` is the position after the full stop, and `end` the position after the closing quotes and tags that follow.
    """
    following = prose[end : end + _LOOK_AHEAD].lstrip()[:1]
    if not following:
        return False
    if not (prose[end].isspace() or is_wide(text[stop - 1]) or is_wide(following)):
        return False
    if end > stop and (following.islower() or following in _AFTER_QUOTATION):  # "Is it?" he asked.
        return False
    if language == "de" and _GERMAN_ORDINAL.search(prose, max(stop - _LOOK_BEHIND, 0), stop):
        return False
    return not _FALSE_END.match(prose, stop)


def split_off_edges(sentence: Sentence | Gap) -> list[Piece]:
    """Split off what the model does not need at both ends: spaces, emoji, and tags that enclose no inner phrase."""
    if isinstance(sentence, Gap):
        return [sentence]
    has_terms = any(span.kind is SpanKind.TERM for span in sentence.spans)
    if not has_terms and not has_letters(cover(sentence.text, sentence.spans, " ")):
        return [sentence.segment]
    start, end = _extent_of_words(sentence)
    wrapping = [other for tag, other in partners(sentence.spans).items() if start <= tag.start < end]
    for tag in wrapping:
        start = min(start, tag.start)
        end = max(end, tag.end)
    head = sentence.segment.slice(0, start)
    tail = sentence.segment.slice(end, len(sentence.text))
    return [head, sentence.slice(start, end), tail]


def _extent_of_words(sentence: Sentence) -> tuple[int, int]:
    """Return where the sentence starts and ends, without the blanks and the markup at its ends."""
    visible = _INVISIBLE.sub(" ", _without_markup(sentence))
    start = _indent(visible)
    end = len(visible.rstrip())
    if _is_unmatched(visible[start], visible):  # left by a split inside a quotation
        start += 1 + _indent(visible[start + 1 :])
    if _is_unmatched(visible[end - 1], visible):
        end = len(visible[: end - 1].rstrip())
    if _ALL_IN_BRACKETS.fullmatch(visible, start, end):
        start += 1 + _indent(visible[start + 1 :])
        end = len(visible[: end - 1].rstrip())
    return start, end


def _is_unmatched(character: str, text: str) -> bool:
    """Return whether the character is a quote or a bracket that has no partner in the text."""
    for family in _PAIRED_PUNCTUATION:
        if character in family:
            return sum(text.count(mark) for mark in family) == 1
    return False


def _pause_near_middle(sentence: Sentence) -> int | None:
    """Return where to halve the sentence, or None if it is a single character or a single span."""
    text = cover(sentence.text, sentence.spans)
    length = len(text.rstrip())
    for pause in _PAUSES:  # each part must keep at least a fifth of the length
        places = [match.end() for match in pause.finditer(text) if length / 5 <= match.end() <= length * 0.8]
        if places:
            break
    else:
        places = [place for place in range(1, length) if text[place - 1 : place + 1] != OBJECT * 2]
        places += [span.start for span in sentence.spans if span.start]
    return min(places, key=lambda place: abs(place - length / 2), default=None)
