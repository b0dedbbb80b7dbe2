"""Turning a model's output into text that contains every protected span exactly once, whatever the model wrote.

An example, with ① and ② for the placeholder tokens of words, and ⟦ and ⟧ for those of a pair of tags:

    the source                    The <b>dog</b> gives %s to %d cats.
    the model is given            The ⟦ dog ⟧ gives ① to ② cats.
    and writes                    Der Hund ⟦ ⟧ gibt ② ② Katzen ① 😀.

1. Each span takes the first copy of its token. Extra copies are removed, and so are spans that the model invented.
                                  Der Hund <b> </b> gibt %d Katzen %s .
2. Spans whose order matters fill those places in the order of the source.
                                  Der Hund <b> </b> gibt %s Katzen %d .
3. Tags that enclose no word count as lost.
                                  Der Hund gibt %s Katzen %d .
4. Each lost span goes as far into the translation as it was into the source. <b> came after one word of five, and
   </b> after two. Of the four words here, those shares round to one and two.
                                  Der <b> Hund </b> gibt %s Katzen %d .
5. `spacing` decides where spaces go.
                                  Der <b>Hund</b> gibt %s Katzen %d.

The result can be a poor sentence, as this one is. It is never a broken format string or broken markup.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import regex

from mt.text.characters import WORD, capitalise, upper
from mt.text.numbers import NUMBER
from mt.text.segment import Segment, Span, SpanKind
from mt.text.spans import without_spans
from mt.translation.glossary import term_pattern
from mt.translation.masking import WITHOUT_PLACEHOLDER, MaskedSpan
from mt.translation.spacing import space_after, space_before

Item = str | MaskedSpan  # a string is a word or a punctuation mark, with the space before it

_WORD_OR_PUNCTUATION = regex.compile(rf"\s*(?:{WORD.pattern}|\X)|\s+", regex.V1)
_INSIDE_PROSE = (SpanKind.CHARACTER, SpanKind.MARK)
_CLOSING_PUNCTUATION = regex.compile(r"[^\w\s\p{Ps}]|\s+[:;!?]")
_COMMAS = tuple(",，、،")
_COMMA_BONUS = 3  # words: how far a line break may move to follow a comma
_APOSTROPHES = regex.compile("'+")
_SPACES = regex.compile("  +")
_EXTRA_SPACE = regex.compile(r" +(?= |[.,](?:\s|$))")


@dataclass(frozen=True)
class RepairOptions:
    language: str
    all_caps: bool
    starts_with_capital: bool
    banned_characters: str
    """The characters that the model may not add, because they would be read as markup."""
    curls_apostrophes: bool = False
    """Whether apostrophes are made curly, because a straight apostrophe would start quoted text."""
    numbers_are_masked: bool = False
    """Whether the source's numbers are among the spans. Any number that the model writes is then invented."""
    strict: bool = False
    """Whether all spans keep the order of the source, and get a space on both sides."""


class Repaired(NamedTuple):
    segment: Segment
    put_back: list[str]
    """The spans that the model lost."""


def repair(output: str, spans: list[MaskedSpan], terms: list[str], options: RepairOptions) -> Repaired:
    """Replace the placeholders with their spans. `terms` that the model wrote get the glossary's spelling."""
    items: list[Item] = []
    for part in _find_placeholders(output, spans, terms):
        if isinstance(part, MaskedSpan):
            items.append(part)
        elif spans:  # a lost span may have to go between any two words
            items += _WORD_OR_PUNCTUATION.findall(_cleaned(part, options))
        else:
            items.append(_cleaned(part, options))
    ordered = [span for span in spans if span.keeps_order or options.strict]
    _restore_order(items, ordered)
    _remove_empty_pairs(items, spans)
    lost = [span for span in spans if span not in items]
    for span in lost:
        _insert_lost(items, span, spans, ordered)
    return Repaired(_join(items, options), [span.content.text for span in lost if span.kind not in WITHOUT_PLACEHOLDER])


def prose_of_output(output: str, spans: list[MaskedSpan], terms: list[str]) -> str:
    """Return the output without its placeholders and glossary terms."""
    texts = [part for part in _find_placeholders(output, spans, terms) if isinstance(part, str)]
    return " ".join(" ".join(texts).split())


def _find_placeholders(output: str, spans: list[MaskedSpan], terms: list[str]) -> list[Item]:
    """Split the output into texts and spans. Spans take their placeholders in order, and extra copies are dropped."""
    waiting = _spans_by_pattern(spans, terms)
    if not waiting:
        return [output]
    queues = list(waiting.values())
    is_prose = [_is_prose(queue[0]) for queue in queues]
    any_pattern = "|".join(f"({pattern})" for pattern in waiting)
    parts: list[Item] = []
    text = ""
    position = 0
    for match in regex.finditer(any_pattern, output, regex.V1):
        text += output[position : match.start()]
        position = match.end()
        index = match.lastindex - 1
        if queues[index]:
            parts += [text, queues[index].pop(0)]
            text = ""
        elif is_prose[index]:
            text += match[0]
        else:
            text = text.removesuffix(" ")
    return [*parts, text + output[position:]]


def _spans_by_pattern(spans: list[MaskedSpan], terms: list[str]) -> dict[str, list[MaskedSpan]]:
    """Map each pattern to look for in the output to the spans that replace its matches, in order."""
    waiting: dict[str, list[MaskedSpan]] = {}
    for term in sorted(terms, key=len, reverse=True):
        waiting.setdefault(term_pattern(term), []).append(MaskedSpan(Segment(term), SpanKind.TERM))
    for span in spans:
        if span.placeholder:
            waiting.setdefault(_placeholder_pattern(span.placeholder), []).append(span)
    return waiting


def _placeholder_pattern(placeholder: str) -> str:
    if placeholder[-1].isdigit():  # a code such as X1 may come back as x1, and is not the start of X12
        return rf"(?i:{placeholder})(?!\d)"
    return regex.escape(placeholder)


def _is_prose(span: MaskedSpan) -> bool:
    """Return whether the span keeps the spacing of the prose: a mark, a letter, or a term that the model wrote."""
    return span.kind in _INSIDE_PROSE or (span.kind is SpanKind.TERM and not span.placeholder)


def _cleaned(text: str, options: RepairOptions) -> str:
    """Remove markup and banned characters from the model's words, and apply the other options.

    Removing a character can create new markup, so markup is removed twice.
    """
    text = without_spans(text)
    if options.numbers_are_masked:
        text = NUMBER.sub("", text)
    if options.banned_characters or options.numbers_are_masked:
        text = without_spans(text.translate(str.maketrans("", "", options.banned_characters)))
    if options.curls_apostrophes:
        text = _APOSTROPHES.sub("’", text)
    if options.all_caps:
        text = upper(text, options.language)
    return _SPACES.sub(" ", text)


def _restore_order(items: list[Item], ordered: list[MaskedSpan]) -> None:
    """Keep the places that the model chose for these spans, but fill them in the order of the source."""
    places = [index for index, item in enumerate(items) if item in ordered]
    present = [span for span in ordered if span in items]
    for place, span in zip(places, present, strict=True):
        items[place] = span


def _remove_empty_pairs(items: list[Item], spans: list[MaskedSpan]) -> None:
    """Remove pairs of tags that enclose nothing, so that they count as lost. An empty link cannot be clicked."""
    for opening, closing in pairwise(spans):
        is_pair = opening.kind is SpanKind.OPEN and closing.kind is SpanKind.CLOSE
        enclosed_words = is_pair and opening.position < closing.position
        if not (enclosed_words and opening in items and closing in items):
            continue
        inside = items[items.index(opening) + 1 : items.index(closing)]
        if not any(isinstance(item, MaskedSpan) or _is_word(item) for item in inside):
            items.remove(opening)
            items.remove(closing)


def _is_word(item: Item) -> bool:
    return isinstance(item, str) and bool(WORD.search(item))


def _insert_lost(items: list[Item], span: MaskedSpan, spans: list[MaskedSpan], ordered: list[MaskedSpan]) -> None:
    """Insert a span that the model lost, at the place that best matches its place in the source."""
    words = [index for index, item in enumerate(items) if _is_word(item)]  # their places among the items
    rank = spans.index(span)
    touching_before = _touching(span, spans[:rank], items)
    touching_after = _touching(span, spans[rank:], items)
    if touching_before:
        place = items.index(touching_before[-1]) + 1
    elif touching_after:
        place = items.index(touching_after[0])
    elif span.kind is SpanKind.LINE_BREAK and len(words) > 1:
        place = _place_of_line_break(span, words, items)
    else:
        place = _place_by_position(span, words)
        if span.kind is SpanKind.MARK and _CLOSING_PUNCTUATION.fullmatch(span.before[-1:]):  # a note after a comma
            place = _past_punctuation(items, place)
    place = _past_earlier_spans(items, place, span)
    if span in ordered:
        earliest, latest = _range_in_order(items, span, ordered)
        if span.kind is SpanKind.CLOSE and not touching_before:  # enclose at least a word
            earliest = next((word + 1 for word in words if word >= earliest), earliest)
        place = min(max(place, earliest), latest)
    following = items[place] if place < len(items) else None
    if span.kind is SpanKind.MARK and span.before == " " and isinstance(following, str) and following.startswith(" "):
        items[place : place + 1] = [" ", following if span.after == " " else following[1:]]  # spaced as in the source
        place += 1
    items.insert(place, span)
    if span.kind not in _INSIDE_PROSE:
        items.insert(place, " ")


def _touching(span: MaskedSpan, others: list[MaskedSpan], items: list[Item]) -> list[MaskedSpan]:
    """Return the `others` that are already placed, and had no word between them and `span` in the source."""
    return [other for other in others if other.position == span.position and other in items]


def _place_by_position(span: MaskedSpan, words: list[int]) -> int:
    """Return the place that is as far into the translation as the span was into the source."""
    if not words:
        return 0
    words_before = round(span.position * len(words))
    if span.kind is SpanKind.OPEN:  # right before a word
        return words[min(words_before, len(words) - 1)]
    if span.kind is SpanKind.CLOSE:  # right after a word
        return words[max(words_before, 1) - 1] + 1
    if words_before == 0:
        return 0
    return words[words_before - 1] + 1


def _place_of_line_break(span: MaskedSpan, words: list[int], items: list[Item]) -> int:
    """Return a place between two words, after any punctuation. A break that followed a comma prefers a comma."""
    wanted = span.position * len(words)

    def cost(words_before: int) -> float:
        is_like_source = span.before.endswith(_COMMAS) and items[words[words_before - 1] + 1] in _COMMAS
        return abs(words_before - wanted) - (_COMMA_BONUS if is_like_source else 0)

    return _past_punctuation(items, words[min(range(1, len(words)), key=cost) - 1] + 1)


def _past_punctuation(items: list[Item], place: int) -> int:
    while place < len(items) and isinstance(item := items[place], str) and _CLOSING_PUNCTUATION.fullmatch(item):
        place += 1
    return place


def _past_earlier_spans(items: list[Item], place: int, span: MaskedSpan) -> int:
    """Move the place past any spans there that came before `span` in the source."""
    for index, item in enumerate(items[place:], place):
        if isinstance(item, MaskedSpan) and item.position < span.position:
            place = index + 1
        elif item != " ":
            break
    return place


def _range_in_order(items: list[Item], span: MaskedSpan, ordered: list[MaskedSpan]) -> tuple[int, int]:
    """Return the first and the last place where the span keeps its order among the `ordered` spans."""
    rank = ordered.index(span)
    earliest = max((items.index(other) + 1 for other in ordered[:rank]), default=0)
    latest = min((items.index(other) for other in ordered[rank:] if other in items), default=len(items))
    return earliest, latest


def _join(items: list[Item], options: RepairOptions) -> Segment:
    """Join the items into a segment. The inline codes in each span get their positions in the result."""
    spans, texts = _spans_and_texts_between(items)
    line = texts[0]
    codes: list[Span] = []
    for index, span in enumerate(spans):
        if span.kind is SpanKind.TERM:
            term = _cased_term(span.content.text, not WORD.search(line), options)
            span = replace(span, content=Segment(term))
        following = texts[index + 1]
        if options.strict:
            line = line.rstrip(" ") + " "
            following = " " + following.lstrip(" ")
        elif not _is_prose(span):
            adjacent = spans[index - 1] if index and not texts[index].strip() else None
            line = line.rstrip(" ")
            line += space_before(span, line, adjacent)
            following = space_after(span, following) + following.lstrip(" ")
        for code in span.content.spans:
            codes.append(code.moved(len(line)))
        line += span.content.text + following
    return Segment(line, tuple(codes)).strip_spaces()


def _spans_and_texts_between(items: list[Item]) -> tuple[list[MaskedSpan], list[str]]:
    spans = []
    texts = [""]
    for item in items:
        if isinstance(item, str):
            texts[-1] += item
        else:
            spans.append(item)
            texts.append("")
    if spans:  # a placeholder that was moved leaves its space behind
        texts = [_EXTRA_SPACE.sub("", text) for text in texts]
    return spans, texts


def _cased_term(term: str, is_first_word: bool, options: RepairOptions) -> str:
    if options.all_caps:
        return upper(term, options.language)
    if is_first_word and options.starts_with_capital and term.islower():
        return capitalise(term, options.language)
    return term
