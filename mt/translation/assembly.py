"""The last stage of a translation: from the model's outputs for each sentence to ranked translations of the text."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from mt.formats.unit import Match
from mt.settings.decoding import DecodingOptions
from mt.text.characters import CLOSING, WORD_PLACEHOLDERS, capitalise, has_letters, is_blank, sentence_gap
from mt.text.closing import Sign, closed_like, closing_sign
from mt.text.repetition import adds_loop, without_loops
from mt.text.segment import Segment, Span, SpanKind, cover, in_order, join_segments
from mt.text.sentences import Gap, Piece, Reused, Sentence
from mt.text.spans import keeps_order, literal_spans, protected_spans
from mt.text.syntax import icu
from mt.text.wrapping import wrap
from mt.translation.flags import COPIED_PLURAL, Flag, check_numbers, check_sentence, first_reason_per_flag, lost_spans
from mt.translation.glossary import is_written_as
from mt.translation.preparation import MARKUP_CHARACTERS, PreparedSentence, PreparedText
from mt.translation.repair import Repaired, prose_of_output, repair
from mt.translation.ui_strings import lacks_a_category, restore_menu_key, write_choice

_ADDRESS_CHARACTERS = "@[]/"  # with these, the model's words could still form an address or a link


class Output(NamedTuple):
    """One of the model's translations of a sentence, before repair."""

    text: str
    tokens: int
    """Its length in tokens, without EOS."""
    score: float


class NBest(NamedTuple):
    sentence: PreparedSentence
    outputs: list[Output]
    """At least one output, best first."""

    @property
    def weight(self) -> int:
        """The weight of the sentence in the score of its text: the tokens of its best output, with EOS."""
        return self.outputs[0].tokens + 1


_NBestLists = Mapping[PreparedText, list[NBest]]  # one n-best list for each sentence of each text
_ChosenOutputs = list[tuple[PreparedSentence, Output]]  # one output for each sentence of a text


class Candidate(NamedTuple):
    """A translation of a whole text."""

    segment: Segment
    score: float
    flags: list[str]
    terms: tuple[str, ...] = ()
    """The source terms of the glossary that the text contains."""
    is_from_memory: bool = False
    match: Match | None = None
    estimate: float | None = None


def assemble(main_text: PreparedText, nbest_lists: _NBestLists, options: DecodingOptions) -> list[Candidate]:
    """Return up to `nbest` translations of a text, best first."""
    texts = list(main_text.with_branches())
    all_lists = [nbest for text in texts for nbest in nbest_lists[text]]
    total_weight = max(sum(nbest.weight for nbest in all_lists), 1)
    choose = _nth_samples if options.sample else _best_combinations
    terms = tuple(term.pair_name for nbest in all_lists for term in _terms_of(nbest.sentence))
    is_from_memory = not all_lists and any(map(_has_reused, texts))
    candidates = []
    for outputs in choose(all_lists, options.nbest):
        score = sum(output.score * nbest.weight for nbest, output in zip(all_lists, outputs, strict=True))
        remaining = iter(outputs)
        translations: dict[PreparedText, Segment] = {}
        reasons: list[str] = []
        for text in texts:
            chosen = [(nbest.sentence, next(remaining)) for nbest in nbest_lists[text]]
            translation = _write_raw(text, chosen) if options.raw else _write(text, chosen, reasons)
            translations[text] = _restore_ui_syntax(translation, text, translations)
            reasons += _reasons_to_check(text, chosen)
        flags = first_reason_per_flag(reasons)
        candidates.append(Candidate(translations[main_text], score / total_weight, flags, terms, is_from_memory))
    return candidates


class _Combination(NamedTuple):
    """A choice of one output for each sentence so far."""

    loss: float
    """How much lower its log-probability is than with the best output of each sentence."""
    ranks: dict[int, int]
    """The rank of the chosen output, by the index of the sentence. A missing index means the best output."""


def _nth_samples(nbest_lists: list[NBest], count: int) -> list[list[Output]]:
    """Return `count` samples of a text. The nth sample consists of the nth sample of each sentence."""
    samples = []
    for draw in range(count):
        samples.append([nbest.outputs[min(draw, len(nbest.outputs) - 1)] for nbest in nbest_lists])
    return samples


def _best_combinations(nbest_lists: list[NBest], count: int) -> list[list[Output]]:
    """Return the `count` best ways to choose one output for each sentence, by a beam search over the sentences."""
    best = [_Combination(0.0, {})]
    for index, nbest in enumerate(nbest_lists):
        partials = list(best)
        loss = 0.0
        for rank, output in enumerate(nbest.outputs[1:], 1):
            # The engine ranks with a length penalty, so a later output can score higher. Its order is kept.
            loss = max(loss, (nbest.outputs[0].score - output.score) * nbest.weight)
            for partial in best:
                partials.append(_Combination(partial.loss + loss, {**partial.ranks, index: rank}))
        best = heapq.nsmallest(count, partials, key=lambda partial: partial.loss)
    combinations = []
    for partial in best:
        combinations.append([nbest.outputs[partial.ranks.get(index, 0)] for index, nbest in enumerate(nbest_lists)])
    return combinations


def _terms_of(sentence: PreparedSentence) -> list[Span]:
    return [span for span in sentence.source.spans if span.kind is SpanKind.TERM]


def _has_reused(text: PreparedText) -> bool:
    return any(isinstance(piece, Reused) for piece in text.pieces)


def _write_raw(text: PreparedText, chosen: _ChosenOutputs) -> Segment:
    outputs = [_source_if_blank(Segment(_input_if_blank(output.text, each)), each) for each, output in chosen]
    return _join(text.pieces, outputs, text.direction.target)


def _write(text: PreparedText, chosen: _ChosenOutputs, reasons: list[str]) -> Segment:
    """Repair each sentence's output and join them. Reasons to check the repairs are added to `reasons`.

    The model's words can still combine with a span to form different markup. Then the repair is tried again in strict
    mode, and if that fails too, the source is returned.
    """
    for strict in (False, True):
        repairs = [_repaired(sentence, output.text, strict) for sentence, output in chosen]
        translation = _join(text.pieces, [each.segment for each in repairs], text.direction.target)
        if _is_intact(translation, text):
            put_back = [span for each in repairs for span in each.put_back]
            reasons += [lost_spans(put_back)] if put_back else []
            return translation
    reasons.append(Flag.COPY.because("the text was left untranslated, as its markup would have been broken"))
    return text.source


def _repaired(sentence: PreparedSentence, output: str, strict: bool) -> Repaired:
    """Remove loops from the output, mend its closing sign and its first letter, and put the sentence's spans back."""
    output = _input_if_blank(output, sentence)
    if adds_loop(output, sentence.source.text):
        output = without_loops(output)
    output = _closed_like_source(output, sentence)
    if sentence.masked.lost_capital and output[:1] not in WORD_PLACEHOLDERS:
        output = capitalise(output, sentence.direction.target)
    options = sentence.repair_options
    if strict:
        banned = options.banned_characters + MARKUP_CHARACTERS + _ADDRESS_CHARACTERS
        options = replace(options, strict=True, banned_characters=banned)
    repaired = repair(output, sentence.masked.spans, sentence.terms, options)
    return repaired._replace(segment=_source_if_blank(repaired.segment, sentence))


def _input_if_blank(output: str, sentence: PreparedSentence) -> str:
    return sentence.masked.text if is_blank(output) else output


def _source_if_blank(translation: Segment, sentence: PreparedSentence) -> Segment:
    return sentence.source.segment if is_blank(translation.text) else translation


def _closed_like_source(output: str, sentence: PreparedSentence) -> str:
    """Mend the closing sign. A placeholder at the end hides any sign that is part of its span."""
    source = cover(sentence.source.text, [span for span in sentence.source.spans if span.kind is not SpanKind.TERM])
    closing_tags = [span for span in sentence.source.spans if span.kind is SpanKind.CLOSE]
    source = cover(source, closing_tags, CLOSING)
    if sentence.may_gain_full_stop and closing_sign(source) is Sign.NONE:
        return output
    return closed_like(output, source, sentence.direction.target)


def _join(pieces: list[Piece], sentences: list[Segment], language: str) -> Segment:
    """Join the pieces of the source, with the translated sentences instead of the source sentences."""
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
    """Return whether the translation has exactly the markup of its source, with the ordered spans in order."""
    spans = protected_spans(translation, text.dialects)
    if not spans and not text.spans:
        return True
    if [span.code for span in translation.spans] != [span.code for span in text.source.spans]:
        return False
    wanted = Counter(span.text for span in text.spans)
    found = Counter(span.text for span in spans)
    if wanted - found:
        return False
    added = set(found - wanted)
    terms = [term.text for sentence in text.sentences for term in _terms_of(sentence)]
    all_terms = " ".join(terms).lower()
    if not all(extra.lower() in all_terms for extra in added):  # a target term may itself look like a span
        return False
    return _ordered_texts(spans, added) == _ordered_texts(text.spans, added)


def _ordered_texts(spans: list[Span], ignored: set[str]) -> list[str]:
    return [span.text for span in spans if keeps_order(span) and span.text not in ignored]


def _restore_ui_syntax(translation: Segment, text: PreparedText, branches: Mapping[PreparedText, Segment]) -> Segment:
    """Restore the source's line breaks and menu key, and insert the translated branches of its ICU choices."""
    if text.paragraphs:
        translation = wrap(translation, _unbreakable_spans(translation, text), text.paragraphs)
    if text.menu_key:
        translation = restore_menu_key(translation, _unbreakable_spans(translation, text), text.menu_key)
    if not text.choices:
        return translation
    edits = []
    for span in protected_spans(translation, text.dialects):
        if span.text in text.choices:
            source, parsed, branch_texts = text.choices[span.text]
            choice = write_choice(source, parsed, [branches[branch] for branch in branch_texts], text.direction.target)
            edits.append((span.start, span.end, choice))
    return translation.edited(edits)


def _unbreakable_spans(translation: Segment, text: PreparedText) -> list[Span]:
    """Return the spans of a translation that must not be split: its markup, and the source's literals."""
    spans = protected_spans(translation, text.dialects)
    places = []
    for literal in {span.text for span in text.literals}:
        start = translation.text.find(literal)
        while start >= 0:
            places.append((start, start + len(literal)))
            start = translation.text.find(literal, start + len(literal))
    return in_order(spans, literal_spans(translation.text, places, spans))


def _reasons_to_check(text: PreparedText, chosen: _ChosenOutputs) -> Iterator[str]:
    for sentence, output in chosen:
        words = prose_of_output(_input_if_blank(output.text, sentence), sentence.masked.spans, sentence.terms)
        # Even a masked number can be changed by a word next to it, such as "billion".
        if sentence.repair_options.numbers_are_masked:
            repaired = _repaired(sentence, output.text, strict=False).segment
            yield from check_numbers(sentence.source.text, repaired.text, text.direction)
        yield from check_sentence(sentence.prose, words, output.score, text.direction)
        for term in [] if sentence.terms else _terms_of(sentence):  # masked terms are not inflected
            written_as = sentence.source.text[term.start : term.end]
            if not is_written_as(written_as, term.pair_name):
                yield Flag.TERM.because(f"{term.text} stands for {written_as}, so check its form")
    if any(icu.HEADER.search(span.text) and span.text not in text.choices for span in text.spans):
        yield Flag.COPY.because("a malformed ICU message was left untranslated")
    if any(lacks_a_category(parsed, text.direction.target) for _, parsed, _ in text.choices.values()):
        yield COPIED_PLURAL
    is_all_copied = not chosen and not _has_reused(text)
    if is_all_copied and has_letters(cover(text.source.text, in_order(text.spans, text.literals))):
        yield Flag.COPY.because("the model does not know these letters")
