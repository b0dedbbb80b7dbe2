"""Hiding a sentence's protected spans behind placeholder tokens, which the model carries over to its translation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import regex

from mt.corpus.cleaning import normalise
from mt.text.characters import (
    CLOSING,
    OPENING,
    WORD,
    WORD_PLACEHOLDERS,
    capitalise,
    has_letters,
    is_wide,
    starts_with_letter,
)
from mt.text.segment import Segment, Span, SpanKind, cover, spans_between, texts_between
from mt.text.sentences import Sentence
from mt.text.spans import keeps_order, partners
from mt.text.syntax.escapes import character_of
from mt.translation.alphabet import Alphabet
from mt.translation.casing import UsualCase

UNSEEN = (SpanKind.MARK, SpanKind.LINE_BREAK)  # they have no token, and are put back by their position
_NOUNS = (SpanKind.WORD, SpanKind.ADDRESS, SpanKind.SYMBOL, SpanKind.LITERAL)
_TAGS = (SpanKind.OPEN, SpanKind.CLOSE)
_JOINER = regex.compile(r" *|[-/:._x×+]")  # nouns with only this between them travel as one
# What stays around a span, each opening with its closing. Java doubles its apostrophes.
_ENCLOSURES = [
    ("''", "''"),
    ("« ", " »"),
    ("«\u00a0", "\u00a0»"),
    *zip("([<\"'“‘„«»`（「", ")]>\"'”’“»«'）」", strict=True),
]
_TOUCHING_START = regex.compile(r" |[^ ]*")
_TOUCHING_END = regex.compile(r"(?r)(?: |[^ ]*)$")
_CODE_LETTERS = "XQZYW"  # rare in text, so that a model takes X1 for a name and copies it


@dataclass(frozen=True, eq=False)  # two equal spans of one sentence are still two
class MaskedSpan:
    """A protected span, with what is needed to put it back."""

    content: Segment
    """What the translation must hold."""
    kind: SpanKind
    placeholder: str = ""
    """What the model sees instead. Empty when it sees nothing."""
    keeps_order: bool = False
    position: float = 0
    """The share of the sentence's words that come before it in the source."""
    before: str = ""
    """The source text that touches it: a space, or all up to the next space."""
    after: str = ""


@dataclass(frozen=True)
class MaskedSentence:
    text: str
    """What the model is given."""
    spans: list[MaskedSpan]


class Masker:
    def __init__(self, usual_case: UsualCase, alphabet: Alphabet | None, *, knows_placeholders: bool) -> None:
        """Without an alphabet, typography is left alone. A model that mt did not train has no placeholder tokens."""
        self._alphabet = alphabet
        self._usual_case = usual_case
        self._knows_placeholders = knows_placeholders

    def mask(self, sentence: Sentence, *, all_caps: bool, hide_terms: bool) -> MaskedSentence:
        """A sentence in capitals is shown in its usual case. With `hide_terms`, glossary terms are masked too."""
        hidden = [span for span in sentence.spans if hide_terms or span.kind is not SpanKind.TERM]
        spans = _merge_neighbours(sentence.text, hidden) if hidden else []
        between = [_normalise_keeping_edges(text) for text in texts_between(sentence.text, spans)]
        shown = self._in_familiar_form(between)
        if all_caps:
            shown = self._in_usual_case(shown, spans)
        if not spans:
            return MaskedSentence(shown[0].strip(), [])
        masked = _masked_spans(sentence, spans, self._placeholders(sentence.text, spans), between)
        return MaskedSentence(_model_input(shown, masked), masked)

    def _in_familiar_form(self, between: list[str]) -> list[str]:
        """All at once, as a quotation may run across spans. Normalised text has no line end."""
        if self._alphabet is None:
            return between
        return self._alphabet.familiar_form("\n".join(between)).split("\n")

    def _in_usual_case(self, between: list[str], spans: list[Span]) -> list[str]:
        """The first word gets a capital, unless a span other than an opening tag comes before it."""
        shown = [self._usual_case.of_text(text) for text in between]
        for index, text in enumerate(shown):
            if has_letters(text):
                shown[index] = capitalise(text, self._usual_case.language)
                break
            if index == len(spans) or spans[index].kind is not SpanKind.OPEN:
                break
        return shown

    def _placeholders(self, text: str, spans: list[Span]) -> list[str]:
        if self._knows_placeholders:
            for_words: Iterator[str] = iter(WORD_PLACEHOLDERS)
            for_tags = {SpanKind.OPEN: OPENING, SpanKind.CLOSE: CLOSING}
        else:
            prose = cover(text, spans, " ")
            for_words = _codes_unlike(prose)
            has_brackets = "[" in prose or "]" in prose
            for_tags = {} if has_brackets else {SpanKind.OPEN: "[", SpanKind.CLOSE: "]"}
        placeholders = []
        for span in spans:
            if span.kind is SpanKind.CHARACTER:
                placeholders.append(character_of(span.text))
            elif span.kind in UNSEEN:
                placeholders.append("")
            elif span.kind in _TAGS:
                placeholders.append(for_tags.get(span.kind, ""))
            else:
                placeholders.append(next(for_words, ""))
        return placeholders


def _normalise_keeping_edges(text: str) -> str:
    """The bars keep `normalise` from stripping the spaces that touch a span."""
    return normalise(f"|{text}|")[1:-1]


def _codes_unlike(prose: str) -> Iterator[str]:
    """X1, X2 and so on, with a letter that the sentence does not already use in that way."""
    free_letters = (letter for letter in _CODE_LETTERS if not regex.search(rf"(?i){letter}\d", prose))
    prefix = next(free_letters, _CODE_LETTERS[:3])
    return (f"{prefix}{number}" for number in count(1))


def _masked_spans(
    sentence: Sentence, spans: list[Span], placeholders: list[str], between: list[str]
) -> list[MaskedSpan]:
    word_counts = [len(WORD.findall(text)) for text in between]
    all_words = max(sum(word_counts), 1)
    words_before = 0
    masked = []
    for index, span in enumerate(spans):
        words_before += word_counts[index]
        codes = tuple(spans_between(sentence.segment.spans, span.start, span.end))
        masked.append(
            MaskedSpan(
                content=Segment(span.text, codes),
                kind=span.kind,
                placeholder=placeholders[index],
                keeps_order=bool(codes) or keeps_order(span),
                position=words_before / all_words,
                before=_TOUCHING_END.search(between[index])[0],
                after=_TOUCHING_START.match(between[index + 1])[0],
            )
        )
    return masked


def _model_input(between: list[str], spans: list[MaskedSpan]) -> str:
    parts = [between[0]]
    for span, following in zip(spans, between[1:], strict=True):
        if span.kind is SpanKind.LINE_BREAK:
            parts.append("" if is_wide(parts[-1][-1:]) and is_wide(following[:1]) else " ")
        elif span.kind is SpanKind.CHARACTER or span.placeholder in ("", "[", "]"):
            parts.append(span.placeholder)
        else:
            parts.append(" " + span.placeholder)  # it is one token only after a space
            if starts_with_letter(following):
                parts.append(" ")
        parts.append(following)
    return regex.sub(" +", " ", "".join(parts)).strip()


def _merge_neighbours(text: str, spans: list[Span]) -> list[Span]:
    """Join what acts as one, such as `<b>{name}</b>`, `<b><i>` or `(%s)`. A model carries fewer tokens better."""
    opened_at = {tag.start: other.start for tag, other in partners(spans).items()}
    merged: list[Span] = []
    next_starts = [*(span.start for span in spans[1:]), len(text)]
    for span, next_start in zip(spans, next_starts, strict=True):
        while True:
            span = _with_enclosures(text, span, merged[-1].end if merged else 0, next_start)
            joining = _joining(text, merged[-2:], span, opened_at.get(span.start)) if merged else None
            if joining is None:
                break
            taken, kind = joining
            ordered = any(map(keeps_order, [*merged[-taken:], span]))
            span = Span(merged[-taken].start, span.end, "", kind, ordered=ordered)
            del merged[-taken:]
        merged.append(span)
    return [span if span.kind is SpanKind.TERM else span._replace(text=text[span.start : span.end]) for span in merged]


def _with_enclosures(text: str, span: Span, earliest: int, latest: int) -> Span:
    """A noun with the brackets and quotes around it, as far as they lie between `earliest` and `latest`."""
    while span.kind in _NOUNS:
        for opening, closing in _ENCLOSURES:
            if text.endswith(opening, earliest, span.start) and text.startswith(closing, span.end, latest):
                span = span._replace(start=span.start - len(opening), end=span.end + len(closing), kind=SpanKind.WORD)
                break
        else:
            break
    return span


def _joining(text: str, previous: list[Span], span: Span, opened_at: int | None) -> tuple[int, SpanKind] | None:
    """How many of the previous spans join with `span`, and what they are together. None if it stands alone."""
    last = previous[-1]
    gap = text[last.end : span.start]
    if span.kind in _NOUNS and last.kind in _NOUNS and _JOINER.fullmatch(gap):  # {width}x{height}
        has_address = SpanKind.ADDRESS in (span.kind, last.kind)
        return 1, SpanKind.ADDRESS if has_address else SpanKind.WORD
    if gap.strip():
        return None
    if span.kind is SpanKind.MARK and last.kind in _NOUNS and previous[0].kind is SpanKind.MARK:  # an isolated value
        return (2, SpanKind.WORD) if previous[0].end == last.start else None
    if span.kind is SpanKind.CLOSE and last.start == opened_at:  # <b></b>
        return 1, SpanKind.SYMBOL
    if span.kind is SpanKind.CLOSE and last.kind in _NOUNS and previous[0].start == opened_at:  # <b>{name}</b>
        has_words = text[previous[0].end : last.start].strip()
        return None if has_words else (2, SpanKind.WORD)
    if span.kind in _TAGS and last.kind is span.kind:  # <b><i>
        return 1, span.kind
    return None
