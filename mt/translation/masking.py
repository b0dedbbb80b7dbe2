"""Masking: replacing a sentence's protected spans with placeholders, which the model copies to its translation."""

from dataclasses import dataclass

import regex

from mt.corpus.cleaning import normalise
from mt.text.characters import WORD, capitalise, has_letters, starts_with_letter
from mt.text.direction import Direction
from mt.text.numbers import unambiguous_forms, words_with_numbers
from mt.text.segment import Segment, Span, SpanKind, cover, in_order, spans_between, texts_between
from mt.text.sentences import Sentence
from mt.text.spans import keeps_order, literal_spans, partners
from mt.text.syntax.symbols import character_of
from mt.text.wrapping import space_for_line_break
from mt.tokenizers.placeholders import Placeholders
from mt.translation.alphabet import Alphabet
from mt.translation.truecasing import Truecaser

WITHOUT_PLACEHOLDER = (SpanKind.MARK, SpanKind.LINE_BREAK)  # these get no placeholder, and are put back by position
_NOUNS = (SpanKind.WORD, SpanKind.ADDRESS, SpanKind.SYMBOL, SpanKind.LITERAL)
_TAGS = (SpanKind.OPEN, SpanKind.CLOSE)
_JOINER = regex.compile(r" *|[-/:._x×+]")  # nouns with only this between them share one placeholder
# Pairs of quotes and brackets that are masked together with the span inside them. Java doubles its apostrophes.
_ENCLOSURES = [
    ("''", "''"),
    ("« ", " »"),
    ("«\u00a0", "\u00a0»"),
    *zip("([<\"'“‘„«»`（「", ")]>\"'”’“»«'）」", strict=True),
]
_TOUCHING_START = regex.compile(r" |[^ ]*")
_TOUCHING_END = regex.compile(r"(?r)(?: |[^ ]*)$")


@dataclass(frozen=True, eq=False)  # two equal spans in one sentence stay distinct
class MaskedSpan:
    """A protected span, with what is needed to put it back."""

    content: Segment
    """The text that the translation must contain."""
    kind: SpanKind
    placeholder: str = ""
    """The text that the model sees instead. It is empty if the model sees nothing."""
    keeps_order: bool = False
    position: float = 0
    """The share of the sentence's words that come before it in the source."""
    before: str = ""
    """The source text right before the span: a space, or everything back to the previous space."""
    after: str = ""
    """The source text right after the span: a space, or everything up to the next space."""


@dataclass(frozen=True)
class MaskedSentence:
    text: str
    """The model's input."""
    spans: list[MaskedSpan]
    lost_capital: bool = False
    """Whether the capital was taken off the first word, so that the translation must be given one."""


class Masker:
    """Turns sentences into the text that the model sees. Without an alphabet, typography and case stay."""

    def __init__(self, truecaser: Truecaser, alphabet: Alphabet | None, placeholders: Placeholders) -> None:
        self._alphabet = alphabet
        self._truecaser = truecaser
        self._placeholders = placeholders

    def mask(self, sentence: Sentence, *, all_caps: bool, mask_terms: bool) -> MaskedSentence:
        """Mask the sentence's spans. With `all_caps`, truecase its words. With `mask_terms`, mask its terms too."""
        to_mask = [span for span in sentence.spans if mask_terms or span.kind is not SpanKind.TERM]
        spans = _merge_neighbours(sentence.text, to_mask) if to_mask else []
        between = [_normalise_keeping_edges(text) for text in texts_between(sentence.text, spans)]
        shown = between
        lost_capital = False
        if self._alphabet:
            # The texts are adapted together, because a quotation may continue after a span. None contains a line end.
            text = self._alphabet.familiar_form("\n".join(between))
            text, lost_capital = self._truecased(text, all_caps, _starts_with_word(between, spans))
            shown = text.split("\n")
        if not spans:
            return MaskedSentence(shown[0].strip(), [], lost_capital)
        masked = _masked_spans(sentence, spans, self._choose_placeholders(sentence.text, spans), between)
        return MaskedSentence(_model_input(shown, masked), masked, lost_capital)

    def _truecased(self, text: str, all_caps: bool, starts_with_word: bool) -> tuple[str, bool]:
        """Return the text in the case that the model knows, and whether its first word has lost its capital."""
        truecaser = self._truecaser
        if not all_caps:
            text = truecaser.from_title_case(text, starts_sentence=starts_with_word)
        elif starts_with_word:
            text = capitalise(truecaser.from_capitals(text), truecaser.language)
        else:
            text = truecaser.from_capitals(text)
        familiar = truecaser.with_familiar_start(text) if starts_with_word else text
        return familiar, familiar != text

    def _choose_placeholders(self, text: str, spans: list[Span]) -> list[str]:
        prose = cover(text, spans, " ")
        for_words = self._placeholders.for_words(prose)
        for_tags = dict(zip(_TAGS, self._placeholders.for_tags(prose), strict=True))
        placeholders = []
        for span in spans:
            if span.kind is SpanKind.CHARACTER:
                placeholders.append(character_of(span.text))
            elif span.kind in WITHOUT_PLACEHOLDER:
                placeholders.append("")
            elif span.kind in _TAGS:
                placeholders.append(for_tags[span.kind])
            else:
                placeholders.append(next(for_words, ""))
        return placeholders


def with_numbers_protected(sentence: Sentence, direction: Direction) -> Sentence:
    """Return the sentence with a protected span for each number, so that the numbers are masked too.

    "5 million" and "7 pm" are first written in digits alone. A model cannot convert a number that it does not see.
    """
    forms = unambiguous_forms(cover(sentence.text, sentence.spans), direction)
    edits = [(start, end, Segment(form)) for start, end, form in forms]
    text, spans = Segment(sentence.text, tuple(sentence.spans)).edited(edits)
    numbers = literal_spans(text, words_with_numbers(cover(text, spans)), spans)
    return sentence._replace(segment=sentence.segment.edited(edits), spans=in_order(spans, numbers))


def _starts_with_word(between: list[str], spans: list[Span]) -> bool:
    """Return whether no span other than an opening tag comes before the first word."""
    first = next((index for index, text in enumerate(between) if has_letters(text)), len(spans))
    return all(span.kind is SpanKind.OPEN for span in spans[:first])


def _normalise_keeping_edges(text: str) -> str:
    """Normalise the text, but keep the spaces at its ends, which touch a span."""
    return normalise(f"|{text}|")[1:-1]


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
    """Join the texts between the spans with the spans' placeholders."""
    parts = [between[0]]
    for span, following in zip(spans, between[1:], strict=True):
        if span.kind is SpanKind.LINE_BREAK:
            parts.append(space_for_line_break(parts[-1], following))
        elif span.kind is SpanKind.CHARACTER or span.placeholder in ("", "[", "]"):
            parts.append(span.placeholder)
        else:
            parts.append(" " + span.placeholder)  # a placeholder is one token only after a space
            if starts_with_letter(following):
                parts.append(" ")
        parts.append(following)
    return regex.sub(" +", " ", "".join(parts)).strip()


def _merge_neighbours(text: str, spans: list[Span]) -> list[Span]:
    """Merge spans that act as one, such as `<b>{name}</b>`, `<b><i>` or `(%s)`. A model copies few tokens best."""
    opened_at = {tag.start: other.start for tag, other in partners(spans).items()}
    merged: list[Span] = []
    next_starts = [*(span.start for span in spans[1:]), len(text)]
    for span, next_start in zip(spans, next_starts, strict=True):
        while True:
            span = _with_enclosures(text, span, merged[-1].end if merged else 0, next_start)
            merge = _merge_with_previous(text, merged[-2:], span, opened_at.get(span.start)) if merged else None
            if merge is None:
                break
            taken, kind = merge
            ordered = any(map(keeps_order, [*merged[-taken:], span]))
            span = Span(merged[-taken].start, span.end, "", kind, ordered=ordered)
            del merged[-taken:]
        merged.append(span)
    return [span if span.kind is SpanKind.TERM else span._replace(text=text[span.start : span.end]) for span in merged]


def _with_enclosures(text: str, span: Span, earliest: int, latest: int) -> Span:
    """Extend a noun over the brackets and quotes around it, but not past `earliest` or `latest`."""
    while span.kind in _NOUNS:
        for opening, closing in _ENCLOSURES:
            if text.endswith(opening, earliest, span.start) and text.startswith(closing, span.end, latest):
                span = span._replace(start=span.start - len(opening), end=span.end + len(closing), kind=SpanKind.WORD)
                break
        else:
            break
    return span


def _merge_with_previous(
    text: str, previous: list[Span], span: Span, opened_at: int | None
) -> tuple[int, SpanKind] | None:
    """Return how many of the previous spans merge with `span`, and the kind of the result. None means no merge."""
    last = previous[-1]
    gap = text[last.end : span.start]
    if span.kind in _NOUNS and last.kind in _NOUNS and _JOINER.fullmatch(gap):  # {width}x{height}
        has_address = SpanKind.ADDRESS in (span.kind, last.kind)
        return 1, SpanKind.ADDRESS if has_address else SpanKind.WORD
    if gap.strip():
        return None
    # A value between two direction marks.
    if span.kind is SpanKind.MARK and last.kind in _NOUNS and previous[0].kind is SpanKind.MARK:
        return (2, SpanKind.WORD) if previous[0].end == last.start else None
    if span.kind is SpanKind.CLOSE and last.start == opened_at:  # <b></b>
        return 1, SpanKind.SYMBOL
    if span.kind is SpanKind.CLOSE and last.kind in _NOUNS and previous[0].start == opened_at:  # <b>{name}</b>
        has_words = text[previous[0].end : last.start].strip()
        return None if has_words else (2, SpanKind.WORD)
    if span.kind in _TAGS and last.kind is span.kind:  # <b><i>
        return 1, span.kind
    return None
