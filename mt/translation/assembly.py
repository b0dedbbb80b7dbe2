"""The last stage of a translation: from what the model wrote for each sentence to ranked translations of the text."""

import heapq
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from mt.settings.decoding import DecodingOptions
from mt.text.characters import is_blank, sentence_gap
from mt.text.segment import Segment, Span, join_segments
from mt.text.sentences import Gap, Piece, Sentence
from mt.text.spans import keeps_order, protected_spans
from mt.translation.preparation import MARKUP_SIGNS, PreparedText, Request
from mt.translation.repair import repair

_ADDRESS_SIGNS = "@[]/"  # with these, the model's words could still form an address or a link
_COMMA_FOR_STOP = {".": ",", "。": "，"}
_COMMAS = ",，、"


class Output(NamedTuple):
    """One of the model's translations of a sentence."""

    text: str
    tokens: int
    """Without the end mark."""
    score: float


class Answer(NamedTuple):
    request: Request
    outputs: list[Output]
    """Best first, and at least one."""

    @property
    def weight(self) -> int:
        """How much the sentence counts in its text: the length of its best translation, with the end mark."""
        return self.outputs[0].tokens + 1


class Candidate(NamedTuple):
    """A translation of a whole text."""

    segment: Segment
    score: float


class _Choice(NamedTuple):
    """One output for each sentence so far."""

    loss: float
    """The log-probability that it gives up, against the best output of each."""
    ranks: dict[int, int]
    """By sentence, for those that do not take their best."""


def assemble(text: PreparedText, answers: list[Answer], options: DecodingOptions, language: str) -> list[Candidate]:
    """Up to `nbest` translations of the text, from an answer for each of its sentences."""
    choose = _samples if options.sample else _best_combinations
    total_weight = max(sum(answer.weight for answer in answers), 1)
    candidates = []
    for outputs in choose(answers, options.nbest):
        chosen = list(zip(answers, outputs, strict=True))
        score = sum(output.score * answer.weight for answer, output in chosen) / total_weight
        written = [(answer.request, output.text) for answer, output in chosen]
        segment = _write_raw(text, written, language) if options.raw else _write(text, written, language)
        candidates.append(Candidate(segment, score))
    return candidates


def _samples(answers: list[Answer], count: int) -> list[list[Output]]:
    """The nth sample of a text is made of the nth sample of each sentence."""
    samples = []
    for draw in range(count):
        samples.append([answer.outputs[min(draw, len(answer.outputs) - 1)] for answer in answers])
    return samples


def _best_combinations(answers: list[Answer], count: int) -> list[list[Output]]:
    """The best ways to pick one output for each sentence, found by a beam search over the sentences."""
    best = [_Choice(0.0, {})]
    for index, answer in enumerate(answers):
        choices = list(best)
        loss = 0.0
        for rank, output in enumerate(answer.outputs[1:], 1):
            # The engine ranks with a length penalty, so a later output can score higher. Its order is kept.
            loss = max(loss, (answer.outputs[0].score - output.score) * answer.weight)
            for choice in best:
                choices.append(_Choice(choice.loss + loss, {**choice.ranks, index: rank}))
        best = heapq.nsmallest(count, choices, key=lambda choice: choice.loss)
    combinations = []
    for choice in best:
        combinations.append([answer.outputs[choice.ranks.get(index, 0)] for index, answer in enumerate(answers)])
    return combinations


def _write_raw(text: PreparedText, written: list[tuple[Request, str]], language: str) -> Segment:
    sentences = [_or_source(Segment(_or_input(output, request)), request) for request, output in written]
    return _join(text.pieces, sentences, language)


def _write(text: PreparedText, written: list[tuple[Request, str]], language: str) -> Segment:
    """The model's words can still join with a span to form another. Each further try leaves it less freedom."""
    for cautious in (False, True):
        sentences = [_repaired(request, output, cautious) for request, output in written]
        translation = _join(text.pieces, sentences, language)
        if _is_intact(translation, text):
            return translation
    return text.source


def _repaired(request: Request, output: str, cautious: bool) -> Segment:
    output = _or_input(output, request)
    if request.sentence.unfinished:
        output = _left_open(output, request.sentence.text[-1])
    style = request.style
    if cautious:
        style = replace(style, cautious=True, banned=MARKUP_SIGNS + _ADDRESS_SIGNS)
    return _or_source(repair(output, request.masked.spans, request.terms, style), request)


def _or_input(output: str, request: Request) -> str:
    return request.masked.text if is_blank(output) else output


def _or_source(translation: Segment, request: Request) -> Segment:
    """No sentence comes back empty."""
    return request.sentence.segment if is_blank(translation.text) else translation


def _left_open(output: str, source_end: str) -> str:
    """A model ends the first part of a long sentence with a full stop, though the sentence goes on."""
    stop = output[-1:]
    if stop not in _COMMA_FOR_STOP or source_end in _COMMA_FOR_STOP:
        return output
    if source_end in _COMMAS:
        return output[:-1] + _COMMA_FOR_STOP[stop]
    return output[:-1]


def _join(pieces: list[Piece], sentences: list[Segment], language: str) -> Segment:
    """The pieces of the source, with the translated sentences in place of its own."""
    parts = []
    done = 0
    for piece in pieces:
        if isinstance(piece, Sentence):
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
    spans = protected_spans(translation)
    if not spans and not text.spans:
        return True
    if [span.code for span in translation.spans] != [span.code for span in text.source.spans]:
        return False
    wanted = Counter(span.text for span in text.spans)
    held = Counter(span.text for span in spans)
    if wanted - held:
        return False
    added = set(held - wanted)
    terms = " ".join(term for request in text.requests for term in request.terms).lower()
    if not all(extra.lower() in terms for extra in added):  # a target term may itself look like a span
        return False
    return _in_order(spans, added) == _in_order(text.spans, added)


def _in_order(spans: list[Span], ignored: set[str]) -> list[str]:
    return [span.text for span in spans if keeps_order(span) and span.text not in ignored]
