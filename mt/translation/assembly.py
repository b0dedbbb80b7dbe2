"""The last stage of a translation: from what the model wrote for each sentence to ranked translations of the text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from mt.formats.unit import Match
from mt.settings.decoding import DecodingOptions
from mt.text.characters import has_letters, is_blank, sentence_gap
from mt.text.literals import literal_spans
from mt.text.repetition import has_own_loop, without_loops
from mt.text.segment import Segment, Span, SpanKind, cover, in_order, join_segments
from mt.text.sentences import Gap, Piece, Reused, Sentence
from mt.text.spans import keeps_order, protected_spans
from mt.text.syntax import icu
from mt.text.wrapping import wrap
from mt.translation.choices import lacks_a_category, write_choice
from mt.translation.combinations import Answer, Output, best_combinations, nth_samples
from mt.translation.flags import COPIED_PLURAL, Flag, check_numbers, check_sentence, one_of_each, spans_put_back
from mt.translation.glossary import is_written_as
from mt.translation.menu_keys import restore_menu_key
from mt.translation.preparation import MARKUP_SIGNS, PreparedText, Request
from mt.translation.repair import Repaired, own_words, repair

_ADDRESS_SIGNS = "@[]/"  # with these, the model's words could still form an address or a link
_COMMA_FOR_STOP = {".": ",", "。": "，"}
_COMMAS = ",，、"
_STOPS = ".。!?！？…"

Answers = Mapping[PreparedText, list[Answer]]  # one for each sentence of each text
_Written = list[tuple[Request, Output]]  # one output for each sentence of a text


class Candidate(NamedTuple):
    """A translation of a whole text."""

    segment: Segment
    score: float
    flags: list[str]
    terms: tuple[str, ...] = ()
    """The glossary's source terms that the text has."""
    is_from_memory: bool = False
    match: Match | None = None


def assemble(whole: PreparedText, answers: Answers, options: DecodingOptions) -> list[Candidate]:
    """Up to `nbest` translations of a text."""
    texts = list(whole.with_branches())
    all_answers = [answer for text in texts for answer in answers[text]]
    total_weight = max(sum(answer.weight for answer in all_answers), 1)
    choose = nth_samples if options.sample else best_combinations
    terms = tuple(term.pair_name for answer in all_answers for term in _terms_of(answer.request))
    is_from_memory = not all_answers and any(map(_has_reused, texts))
    candidates = []
    for outputs in choose(all_answers, options.nbest):
        score = sum(output.score * answer.weight for answer, output in zip(all_answers, outputs, strict=True))
        remaining = iter(outputs)
        translations: dict[PreparedText, Segment] = {}
        reasons: list[str] = []
        for text in texts:
            written = [(answer.request, next(remaining)) for answer in answers[text]]
            translation = _write_raw(text, written) if options.raw else _write(text, written, reasons)
            translations[text] = _in_form_of_source(translation, text, translations)
            reasons += _reasons(text, written)
        candidates.append(
            Candidate(translations[whole], score / total_weight, one_of_each(reasons), terms, is_from_memory)
        )
    return candidates


def _terms_of(request: Request) -> list[Span]:
    return [span for span in request.sentence.spans if span.kind is SpanKind.TERM]


def _has_reused(text: PreparedText) -> bool:
    return any(isinstance(piece, Reused) for piece in text.pieces)


def _write_raw(text: PreparedText, written: _Written) -> Segment:
    sentences = [_or_source(Segment(_or_input(output.text, request)), request) for request, output in written]
    return _join(text.pieces, sentences, text.direction.target)


def _write(text: PreparedText, written: _Written, reasons: list[str]) -> Segment:
    """The model's words can still join with a span to form another. Each further try leaves it less freedom.

    What had to be done about the model's faults is added to `reasons`.
    """
    for cautious in (False, True):
        repairs = [_repaired(request, output.text, text.keeps_open_end, cautious) for request, output in written]
        translation = _join(text.pieces, [each.segment for each in repairs], text.direction.target)
        if _is_intact(translation, text):
            put_back = [span for each in repairs for span in each.put_back]
            reasons += [spans_put_back(put_back)] if put_back else []
            return translation
    reasons.append(Flag.COPY.because("the text was left untranslated, as its markup would have been broken"))
    return text.source


def _repaired(request: Request, output: str, keeps_open_end: bool, cautious: bool) -> Repaired:
    output = _or_input(output, request)
    if has_own_loop(output, request.sentence.text):
        output = without_loops(output)
    source_end = request.sentence.text[-1]
    if request.sentence.unfinished or (keeps_open_end and source_end not in _STOPS):
        output = _left_open(output, source_end)
    style = request.style
    if cautious:
        style = replace(style, cautious=True, banned=style.banned + MARKUP_SIGNS + _ADDRESS_SIGNS)
    repaired = repair(output, request.masked.spans, request.terms, style)
    return repaired._replace(segment=_or_source(repaired.segment, request))


def _or_input(output: str, request: Request) -> str:
    return request.masked.text if is_blank(output) else output


def _or_source(translation: Segment, request: Request) -> Segment:
    """No sentence comes back empty."""
    return request.sentence.segment if is_blank(translation.text) else translation


def _left_open(output: str, source_end: str) -> str:
    """A model puts a full stop even after a label, or after the first part of a long sentence."""
    stop = output[-1:]
    if stop not in _COMMA_FOR_STOP or source_end in _COMMA_FOR_STOP:
        return output
    if source_end in _COMMAS:
        return output[:-1] + _COMMA_FOR_STOP[stop]
    return output[:-1]


def _join(pieces: list[Piece], sentences: list[Segment], language: str) -> Segment:
    """The pieces of the source, with the translated sentences in place of its own."""
    translated = iter(sentences)
    sentences = [
        piece.translation if isinstance(piece, Reused) else next(translated)
        for piece in pieces
        if isinstance(piece, Sentence | Reused)
    ]
    parts = []
    done = 0
    for piece in pieces:
        if isinstance(piece, Sentence | Reused):
            parts.append(sentences[done])
            done += 1
        elif not isinstance(piece, Gap):
            parts.append(piece)
        elif 0 < done < len(sentences):
            parts.append(Segment(sentence_gap(sentences[done - 1].text, sentences[done].text, piece.source, language)))
        else:
            parts.append(Segment(piece.source))
    return join_segments(parts)


def _is_intact(translation: Segment, text: PreparedText) -> bool:
    """Whether it holds the spans of its source and no others, with those that have an order in that order."""
    spans = protected_spans(translation, text.dialects)
    if not spans and not text.spans:
        return True
    if [span.code for span in translation.spans] != [span.code for span in text.source.spans]:
        return False
    wanted = Counter(span.text for span in text.spans)
    held = Counter(span.text for span in spans)
    if wanted - held:
        return False
    added = set(held - wanted)
    terms = [term.text for request in text.requests for term in _terms_of(request)]
    all_terms = " ".join(terms).lower()
    if not all(extra.lower() in all_terms for extra in added):  # a target term may itself look like a span
        return False
    return _ordered_texts(spans, added) == _ordered_texts(text.spans, added)


def _ordered_texts(spans: list[Span], ignored: set[str]) -> list[str]:
    return [span.text for span in spans if keeps_order(span) and span.text not in ignored]


def _in_form_of_source(translation: Segment, text: PreparedText, branches: Mapping[PreparedText, Segment]) -> Segment:
    """With its line breaks and its menu key again, and with its choices translated."""
    if text.paragraphs:
        translation = wrap(translation, _kept_whole(translation, text), text.paragraphs)
    if text.menu_key:
        translation = restore_menu_key(translation, _kept_whole(translation, text), text.menu_key)
    if not text.choices:
        return translation
    parts = []
    position = 0
    for span in protected_spans(translation, text.dialects):
        if span.text in text.choices:
            source, frame, own = text.choices[span.text]
            choice = write_choice(source, frame, [branches[branch] for branch in own], text.direction.target)
            parts += [translation.slice(position, span.start), choice]
            position = span.end
    return join_segments([*parts, translation.slice(position, len(translation.text))])


def _kept_whole(translation: Segment, text: PreparedText) -> list[Span]:
    """The markup of a translation, and the literals that it has from its source."""
    spans = protected_spans(translation, text.dialects)
    places = []
    for literal in {span.text for span in text.literals}:
        start = translation.text.find(literal)
        while start >= 0:
            places.append((start, start + len(literal)))
            start = translation.text.find(literal, start + len(literal))
    return in_order(spans, literal_spans(translation.text, places, spans))


def _reasons(text: PreparedText, written: _Written) -> Iterator[str]:
    for request, output in written:
        words = own_words(_or_input(output.text, request), request.masked.spans, request.terms)
        if request.style.hides_numbers:  # the words around a number can still change it, as "billion" does
            repaired = _repaired(request, output.text, text.keeps_open_end, cautious=False).segment
            yield from check_numbers(request.sentence.text, repaired.text, text.direction)
        yield from check_sentence(request.prose, words, output.score, text.direction)
        for term in [] if request.terms else _terms_of(request):  # they were hidden, and so are not inflected
            written_as = request.sentence.text[term.start : term.end]
            if not is_written_as(written_as, term.pair_name):
                yield Flag.TERM.because(f"{term.text} stands for {written_as}, so check its form")
    if any(icu.HEADER.search(span.text) and span.text not in text.choices for span in text.spans):
        yield Flag.COPY.because("a malformed ICU message was left untranslated")
    if any(lacks_a_category(frame, text.direction.target) for _, frame, _ in text.choices.values()):
        yield COPIED_PLURAL
    if (
        not written
        and not _has_reused(text)
        and has_letters(cover(text.source.text, in_order(text.spans, text.literals)))
    ):
        yield Flag.COPY.because("the model does not know these letters")
