"""Texts in, scored translations out: split, mask, search, repair and join."""

import heapq
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import regex

from mt import console
from mt.decoding.hypothesis import Hypothesis
from mt.engines.engine import Engine
from mt.errors import MtError
from mt.settings.decoding import DecodingOptions
from mt.text.characters import UNPRINTABLE, is_all_caps, is_blank, sentence_gap
from mt.text.direction import Direction
from mt.text.placeholders import WORD_PLACEHOLDERS
from mt.translation import sentences
from mt.translation.glossary import Glossary
from mt.translation.repair import Style, holds_terms, repair
from mt.translation.sentences import Piece, Sentence
from mt.translation.slots import Masked, mask
from mt.translation.spans import Kind, Span, cover, find_spans, keeps_order

GROUP = 512  # sentences in one call of the engine: enough for full batches, and few enough to show progress
SYNTAX = "%{}<>&`$\\"
_CONTROL = regex.compile(rf"(?!\r?\n){UNPRINTABLE.pattern}")
_COLOUR = regex.compile(r"\x1b\[[\d;]*m")  # in text that a program wrote for a terminal
_LANGUAGE_TAG = regex.compile(r"(>>\w+<<) *")
_SURROGATE = regex.compile(r"\p{Cs}")


class Translation(NamedTuple):
    text: str
    score: float  # mean log-probability a token; 0 where the model had nothing to translate


@dataclass
class _Job:
    """A sentence on its way through the model."""

    sentence: Sentence
    style: Style
    tag: str
    masked: Masked = field(init=False)
    terms: list[str] = field(init=False)  # that the model has to choose by itself
    found: list[Hypothesis] = field(init=False)


@dataclass
class _Text:
    source: str
    tag: str  # tells a multilingual model which language to write, so every sentence needs it
    spans: list[Span]
    pieces: list[Piece]
    jobs: list[_Job] = field(default_factory=list)


class Pipeline:
    def __init__(
        self, engine: Engine, direction: Direction, options: DecodingOptions, glossary: Glossary | None = None
    ) -> None:
        if glossary is not None and options.raw:
            raise MtError("--raw turns off all text handling, the glossary included. Give only one of the two.")
        description = engine.model.description
        self.source_lang, self.target_lang = direction.source, direction.target
        self._direction = direction
        self._engine, self._tokenizer, self._glossary, self._raw = engine, engine.model.tokenizer, glossary, options.raw
        self._search = options.with_defaults(description.decoding)
        self._longest = description.architecture.max_length - 1
        # A translation needs room to be longer than its source, and a model fails on lengths that it has never seen.
        self._comfortable = self._longest * 2 // 3
        if description.source_length:
            self._comfortable = min(self._comfortable, max(description.source_length * 3 // 2, 32))
        self._warned = False

    def run(self, texts: Sequence[str], progress: console.Progress) -> list[list[Translation]]:
        """The best translations of each text, best first. `progress` advances by one a text."""
        parsed = [self._parse(text) for text in texts]
        self._shorten(parsed)
        for text in parsed:
            text.jobs = self._jobs(text)
        jobs = [job for text in parsed for job in text.jobs]
        self._translate(jobs, progress, len(texts), hide_terms=False)
        # A model that sees the real word gets the grammar around it right, so a term is hidden only if it must be.
        again = []
        for job in jobs:
            if job.terms:
                holds = [holds_terms(self._tokenizer.decode(found.ids), job.terms) for found in job.found]
                job.found = [found for found, good in zip(job.found, holds, strict=True) if good]
                if not holds[0] or (self._search.sample and not all(holds)):
                    again.append(job)
        self._translate(again, progress, 0, hide_terms=True)
        return [self._assemble(text) for text in parsed]

    def _parse(self, source: str) -> _Text:
        if _SURROGATE.search(source):
            raise MtError(f"{source[:60]!a} is not valid Unicode. Put it in a file, and give -i and --encoding.")
        source, tag = _CONTROL.sub(" ", _COLOUR.sub("", source)), ""
        if (match := _LANGUAGE_TAG.match(source)) and match[1] in self._tokenizer.ids and source[match.end() :].strip():
            source, tag = source[match.end() :], f"{match[1]} "
        if is_blank(source):
            return _Text(source, tag, [], regex.findall(r"\r?\n", source))
        if self._raw:
            return _Text(source, tag, [], sentences.split_raw(source))
        spans = find_spans(source)
        terms = self._glossary.find(source, spans) if self._glossary else []
        return _Text(source, tag, spans, sentences.split(source, sorted(spans + terms), self.source_lang))

    def _shorten(self, texts: list[_Text]) -> None:
        """Cut the sentences that are too long. With `raw`, those are only the ones that the model cannot hold."""

        def fits(part: Sentence) -> bool:
            return self._sizes([part])[0] <= self._comfortable

        sizes = iter(self._sizes([piece for text in texts for piece in text.pieces if isinstance(piece, Sentence)]))
        for text in texts:
            limit = self._longest - bool(text.tag) if self._raw else self._comfortable
            pieces: list[Piece] = []
            for piece in text.pieces:
                if isinstance(piece, Sentence) and next(sizes) > limit:
                    pieces += sentences.shorten(piece, fits, self._raw)
                else:
                    pieces.append(piece)
            text.pieces = pieces

    def _sizes(self, parts: list[Sentence]) -> list[float]:
        """Lengths in tokens. A sentence with more slots than there are stand-ins fits no model."""
        masked = []
        for part in parts:
            capitals = not self._raw and is_all_caps(cover(part.text, part.spans, " "))
            masked.append(mask(part, self._tokenizer, self.source_lang, capitals=capitals, terms=True))
        encoded = self._tokenizer.encode_source([each.text for each in masked], self._direction)
        return [
            len(ids) if len(each.slots) <= len(WORD_PLACEHOLDERS) else math.inf
            for each, ids in zip(masked, encoded, strict=True)
        ]

    def _jobs(self, text: _Text) -> list[_Job]:
        plain = cover(text.source, text.spans, " ")
        shouted = is_all_caps(plain)
        banned = "".join(sign for sign in SYNTAX if sign not in plain) if _has_markup(text.spans) else ""
        jobs = []
        for piece in text.pieces:
            if isinstance(piece, Sentence):
                words = cover(piece.text, [span for span in piece.spans if span.kind is not Kind.TERM], " ").strip()
                capitals = not self._raw and (shouted or is_all_caps(words))
                jobs.append(_Job(piece, Style(self.target_lang, capitals, words[:1].isupper(), banned), text.tag))
        return jobs

    def _translate(self, jobs: list[_Job], progress: console.Progress, share: float, hide_terms: bool) -> None:
        texts = []
        for job in jobs:
            capitals = job.style.capitals
            job.masked = mask(job.sentence, self._tokenizer, self.source_lang, capitals=capitals, terms=hide_terms)
            job.terms = [span.text for span in job.sentence.spans if span.kind is Kind.TERM and not hide_terms]
            texts.append(job.tag + job.masked.text)
        sources = [tuple(ids) for ids in self._tokenizer.encode_source(texts, self._direction)]
        distinct = sorted({ids for ids in sources if 0 < len(ids) <= self._longest}, key=lambda ids: (-len(ids), ids))
        size = max(GROUP, self._search.batch_size or 0)
        tokens = sum(map(len, distinct))
        found: dict[tuple[int, ...], list[Hypothesis]] = {}
        for start in range(0, len(distinct), size):
            group = distinct[start : start + size]
            # A sample depends on its sentence and the seed, and not on where in the input the sentence is.
            keys = [zlib.crc32(str(ids).encode()) for ids in group]
            found.update(zip(group, self._engine.search([list(ids) for ids in group], self._search, keys), strict=True))
            progress.advance(share * sum(map(len, group)) / tokens)
        if not distinct:
            progress.advance(share)
        for job, ids in zip(jobs, sources, strict=True):
            job.found = found.get(ids) or [Hypothesis([], 0.0)]
            if len(job.found[0].ids) >= self._longest and not self._warned:
                self._warned = True
                console.warn(
                    f"The translation of {job.sentence.text[:40]!r} reached the model's limit of {self._longest} "
                    "tokens, and may be unfinished. Others may too."
                )

    def _assemble(self, text: _Text) -> list[Translation]:
        """Rank whole texts. Each sentence counts by the length of its best translation."""
        weights = [len(job.found[0].ids) + 1 for job in text.jobs]
        nbest = self._search.nbest
        if self._search.sample:
            choices = [[min(draw, len(job.found) - 1) for job in text.jobs] for draw in range(nbest)]
        else:
            choices = _best_choices([job.found for job in text.jobs], weights, nbest)
        translations = []
        for choice in choices:
            chosen = [job.found[rank] for job, rank in zip(text.jobs, choice, strict=True)]
            score = sum(found.score * weight for found, weight in zip(chosen, weights, strict=True))
            translations.append(Translation(self._write(text, chosen), score / max(sum(weights), 1)))
        return translations

    def _write(self, text: _Text, chosen: list[Hypothesis]) -> str:
        """The model's words can still join with a span to form another. Each further try leaves it less freedom."""
        outputs = [self._tokenizer.decode(found.ids) for found in chosen]
        for cautious in (False, True):
            written = [self._finish(job, output, cautious) for job, output in zip(text.jobs, outputs, strict=True)]
            line = _join(text.pieces, written, self.target_lang)
            if self._raw or _is_intact(line, text):
                return line
        return text.source

    def _finish(self, job: _Job, output: str, cautious: bool) -> str:
        if is_blank(output):
            output = job.masked.text
        if not self._raw:
            if job.sentence.unfinished and job.sentence.text[-1] not in ".。":
                comma = job.sentence.text[-1] in ",，、"
                output = regex.sub(r"[.。]$", lambda stop: ("," if stop[0] == "." else "，") * comma, output)
            style = job.style
            if cautious:
                style = replace(style, cautious=True, banned=SYNTAX + "@[]/")
            output = repair(output, job.masked.slots, job.terms, style)
        return job.sentence.text if is_blank(output) else output


def _has_markup(spans: list[Span]) -> bool:
    return any(sign in span.text for span in spans for sign in SYNTAX)


def _best_choices(found: list[list[Hypothesis]], weights: list[int], nbest: int) -> list[list[int]]:
    """The best ways to pick one hypothesis for each sentence."""
    best: list[tuple[float, dict[int, int]]] = [(0.0, {})]  # the loss, and the ranks that are not the first
    for number, (hypotheses, weight) in enumerate(zip(found, weights, strict=True)):
        loss, others = 0.0, []
        for rank, hypothesis in enumerate(hypotheses[1:], 1):
            loss = max(loss, (hypotheses[0].score - hypothesis.score) * weight)  # keeps the engine's order
            others += [(total + loss, {**ranks, number: rank}) for total, ranks in best]
        best = heapq.nsmallest(nbest, best + others, key=lambda choice: choice[0])
    return [[ranks.get(number, 0) for number in range(len(found))] for _, ranks in best]


def _join(pieces: list[Piece], written: list[str], language: str) -> str:
    parts, done = [], 0
    for piece in pieces:
        if isinstance(piece, Sentence):
            parts.append(written[done])
            done += 1
        elif isinstance(piece, str):
            parts.append(piece)
        elif 0 < done < len(written):
            parts.append(sentence_gap(written[done - 1], written[done], piece.source, language))
        else:
            parts.append(piece.source)
    return "".join(parts)


def _is_intact(line: str, text: _Text) -> bool:
    """Whether the line holds the spans of its source and no others, with those that have an order in that order."""
    spans = find_spans(line)
    if not spans and not text.spans:
        return True
    wanted, held = (Counter(span.text for span in side) for side in (text.spans, spans))
    terms = " ".join(span.text for job in text.jobs for span in job.sentence.spans if span.kind is Kind.TERM).lower()
    added = {extra for extra in held - wanted if extra.lower() in terms}  # a target term may itself look like a span
    source_order, order = (
        [span.text for span in side if keeps_order(span) and span.text not in added] for side in (text.spans, spans)
    )
    return not wanted - held and set(held - wanted) == added and order == source_order
