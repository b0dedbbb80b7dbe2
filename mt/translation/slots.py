"""Hiding a sentence's spans behind marks that the model carries over to its translation."""

import html
from dataclasses import dataclass
from itertools import count

import regex

from mt.corpus.cleaning import normalise
from mt.text.characters import LETTER, UNSPACED, capitalise, has_letters
from mt.text.placeholders import CLOSING, OPENING, WORD_PLACEHOLDERS
from mt.tokenizers.base import Tokenizer
from mt.translation.casing import usual_case
from mt.translation.sentences import Sentence
from mt.translation.spans import Kind, Span, cover, keeps_order, partners

WORD = regex.compile(rf"{LETTER}+(?:['’-]{LETTER}+)*|[[{UNSPACED}]&&\p{{L}}]\p{{M}}*", regex.V1)
_STARTS_WORD = regex.compile(LETTER, regex.V1)
_TOUCHING = regex.compile(r" |[^ ]*")
_JOINER = regex.compile(r" *|[-/:._x×+]")  # placeholders with only this between them travel as one
_NOUNS = (Kind.WORD, Kind.ADDRESS, Kind.SYMBOL)


@dataclass(frozen=True, eq=False)
class Slot:
    text: str  # what the translation must hold
    kind: Kind
    mark: str  # what the model sees instead; empty when it sees nothing
    ordered: bool
    position: float  # the share of the other words that come before it in the source
    before: str  # the source text that touches it: a space, or all up to the next one
    after: str


@dataclass(frozen=True)
class Masked:
    text: str
    slots: list[Slot]


def mask(sentence: Sentence, tokenizer: Tokenizer, language: str, *, capitals: bool, terms: bool) -> Masked:
    """What the model is given. With `capitals` it gets the normal form; with `terms` the glossary's are hidden too."""
    text = sentence.text
    spans = _merge(text, [span for span in sentence.spans if terms or span.kind is not Kind.TERM])
    edges = [0, *(at for span in spans for at in (span.start, span.end)), len(text)]
    # The bars keep the spaces at the ends of each part.
    between = [normalise(f"|{text[start:end]}|")[1:-1] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    shown = _normal_form(between, spans, language, tokenizer) if capitals else between
    if not spans:
        return Masked(shown[0].strip(), [])
    words = [len(WORD.findall(part)) for part in between]
    slots, pieces, seen = [], [shown[0]], 0
    for number, (span, mark) in enumerate(zip(spans, _marks(text, spans, tokenizer), strict=True)):
        seen += words[number]
        before, after = regex.search(r"(?r)(?: |[^ ]*)$", between[number])[0], _TOUCHING.match(between[number + 1])[0]
        slots.append(Slot(span.text, span.kind, mark, keeps_order(span), seen / max(sum(words), 1), before, after))
        following = shown[number + 1]
        if span.kind is Kind.CHARACTER or mark in ("", "[", "]"):
            pieces += [mark, following]
        else:  # a stand-in is one token only after a space
            pieces += [" ", mark, " " if _STARTS_WORD.match(following) else "", following]
    return Masked(regex.sub(" +", " ", "".join(pieces)).strip(), slots)


def _normal_form(between: list[str], spans: list[Span], language: str, tokenizer: Tokenizer) -> list[str]:
    shown = [usual_case(part, language, tokenizer) for part in between]
    for number, part in enumerate(shown):
        if has_letters(part):
            shown[number] = capitalise(part, language)
        if has_letters(part) or number == len(spans) or spans[number].kind is not Kind.OPEN:
            break
    return shown


def _merge(text: str, spans: list[Span]) -> list[Span]:
    """Join neighbours that act as one, such as `<b>{name}</b>` or `<b><i>`. Fewer marks are carried better."""
    opener = {close.start: tag.start for close, tag in partners(spans).items()}
    merged: list[Span] = []
    for span in spans:
        while merged:
            last = merged[-1]
            gap = text[last.end : span.start]
            if span.kind is Kind.CLOSE and not gap.strip() and opener.get(span.start) == last.start:
                kind, taken = Kind.SYMBOL, 1
            elif span.kind is Kind.CLOSE and _wraps_noun(text, merged[-2:], span, opener.get(span.start)):
                kind, taken = Kind.WORD, 2
            elif span.kind in _NOUNS and last.kind in _NOUNS and _JOINER.fullmatch(gap):
                kind, taken = Kind.ADDRESS if Kind.ADDRESS in (span.kind, last.kind) else Kind.WORD, 1
            elif span.kind is last.kind and span.kind in (Kind.OPEN, Kind.CLOSE) and not gap.strip():
                kind, taken = span.kind, 1
            else:
                break
            start = merged[-taken].start
            del merged[-taken:]
            span = Span(start, span.end, text[start : span.end], kind)
        merged.append(span)
    return merged


def _wraps_noun(text: str, previous: list[Span], close: Span, opened_at: int | None) -> bool:
    if len(previous) < 2 or previous[0].start != opened_at or previous[1].kind not in _NOUNS:
        return False
    tag, noun = previous
    return not (text[tag.end : noun.start] + text[noun.end : close.start]).strip()


def _marks(text: str, spans: list[Span], tokenizer: Tokenizer) -> list[str]:
    """Our models know the stand-ins. Others get a code such as X1 for a word, and brackets around a phrase."""
    plain = cover(text, spans, " ")
    letter = next((letter for letter in "XQZYW" if not regex.search(rf"(?i){letter}\d", plain)), "XQZ")
    names = iter(WORD_PLACEHOLDERS) if tokenizer.placeholder_ids else (f"{letter}{number}" for number in count(1))
    brackets = {} if "[" in plain or "]" in plain else {Kind.OPEN: "[", Kind.CLOSE: "]"}
    if tokenizer.placeholder_ids:
        brackets = {Kind.OPEN: OPENING, Kind.CLOSE: CLOSING}

    def mark(span: Span) -> str:
        if span.kind is Kind.CHARACTER:
            return html.unescape(span.text)
        if span.kind in (Kind.OPEN, Kind.CLOSE):
            return brackets.get(span.kind, "")
        return next(names, "")

    return [mark(span) for span in spans]
