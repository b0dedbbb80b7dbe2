"""Texts in, scored translations out: `preparation` splits and masks, the engine searches, and `assembly` writes."""

from collections.abc import Callable, Sequence

from mt.decoding.hypothesis import Rules
from mt.engines.engine import Engine
from mt.settings.decoding import DecodingOptions
from mt.text.characters import is_blank
from mt.text.direction import Direction
from mt.text.numbers import DIGIT, changed_numbers
from mt.text.segment import Segment
from mt.text.spans import dialects_of
from mt.translation.assembly import Candidate, assemble
from mt.translation.combinations import Answer, Output
from mt.translation.glossary import Glossary, holds_terms
from mt.translation.memory.memory import Memory
from mt.translation.notices import Notices
from mt.translation.preparation import PreparedText, Preparer, Request, Source, encode_sources
from mt.translation.repair import own_words
from mt.translation.searching import Ids, search

OnProgress = Callable[[float], object]  # is told each share of the work when it is done. They add up to 1.

GROUP = 512  # sentences in one call of the engine: enough for full batches, and few enough to show progress
_NO_OUTPUT = Output("", 0, 0.0)  # for a sentence that the model cannot be given. Its source is copied.


class Pipeline:
    """The work of one call of a Translator."""

    def __init__(
        self,
        engine: Engine,
        direction: Direction,
        options: DecodingOptions,
        glossary: Glossary | None,
        memory: Memory | None,
        notices: Notices,
    ) -> None:
        self._engine = engine
        self._tokenizer = engine.model.tokenizer
        self._most_tokens = engine.model.most_tokens
        self._options = options
        self._notices = notices
        self._preparer = Preparer(engine.model, direction, glossary, memory, options)
        self.memory = memory
        self.direction = direction

    def run(self, sources: Sequence[Source], progress: OnProgress) -> list[list[Candidate]]:
        """The best translations of each text, best first."""
        reused = [self._from_memory(source) for source in sources]
        others = [source for source, found in zip(sources, reused, strict=True) if found is None]
        translated = iter(self._translate(others, progress))
        return [
            next(translated) if found is None else [Candidate(found, 0.0, [], is_from_memory=True)] for found in reused
        ]

    def _from_memory(self, source: Source) -> Segment | None:
        if self.memory is None or is_blank(source.segment.text):
            return None
        segment, conventions, id = source
        dialects = dialects_of(segment.text, conventions)
        return self.memory.translation_of(segment, dialects, id, may_add_lines=conventions.is_message)

    def _translate(self, sources: Sequence[Source], progress: OnProgress) -> list[list[Candidate]]:
        wholes = self._preparer.prepare(sources)
        texts = [text for whole in wholes for text in whole.with_branches()]
        requests = [request for text in texts for request in text.requests]
        answers = self._answer(requests, self._options, progress)
        if not self._options.raw:
            answers = self._insist(answers, _has_terms, self._preparer.with_terms_hidden)
            answers = self._insist(self._with_runners_up(answers), _has_numbers, self._preparer.with_numbers_hidden)
        remaining = iter(answers)
        answers_of = {text: [next(remaining) for _ in text.requests] for text in texts}
        return [self._with_match(whole, assemble(whole, answers_of, self._options)) for whole in wholes]

    def _with_match(self, whole: PreparedText, candidates: list[Candidate]) -> list[Candidate]:
        """The memory's closest unit to the text, or else to one of its sentences."""
        if self.memory is None or not any(text.requests for text in whole.with_branches()):
            return candidates
        match = self.memory.closest(whole.source.text)
        if match is None and len(whole.requests) > 1:
            matches = filter(None, (self.memory.closest(each.sentence.text) for each in whole.requests))
            match = max(matches, key=lambda each: each.similarity, default=None)
        return [candidate._replace(match=match) for candidate in candidates]

    def _with_runners_up(self, answers: list[Answer]) -> list[Answer]:
        """Where the best translation has changed a number, another in the beam often has it right."""
        options = self._options
        if options.sample or options.mbr or options.hypotheses == 1:
            return answers
        wrong = [index for index, each in enumerate(answers) if not _has_numbers(each.request, each.outputs[0].text)]
        whole_beam = options.model_copy(update={"nbest": options.hypotheses})
        again = self._answer([answers[index].request for index in wrong], whole_beam)
        answers = list(answers)
        for index, (request, outputs) in zip(wrong, again, strict=True):
            good = [each for each in outputs if _has_numbers(request, each.text) and _has_terms(request, each.text)]
            answers[index] = Answer(request, good or outputs)
        return answers

    def _insist(
        self, answers: list[Answer], is_good: Callable[[Request, str], bool], hide: Callable[[Request], Request]
    ) -> list[Answer]:
        """A model that sees the real word gets the grammar around it right, so one is hidden only if it must be."""
        checked = []
        retries: dict[int, Request] = {}
        for index, (request, outputs) in enumerate(answers):
            good = [output for output in outputs if is_good(request, output.text)]
            needed = outputs if self._options.sample else outputs[:1]
            if any(output not in good for output in needed):
                retries[index] = hide(request)
            checked.append(Answer(request, good))
        second_answers = self._answer(list(retries.values()), self._options)
        for index, answer in zip(retries, second_answers, strict=True):
            checked[index] = answer
        return checked

    def _answer(
        self, requests: list[Request], options: DecodingOptions, progress: OnProgress = lambda share: None
    ) -> list[Answer]:
        texts = [request.masked.text for request in requests]
        directions = [request.direction for request in requests]
        sources = [tuple(ids) for ids in encode_sources(self._tokenizer, texts, directions)]
        outputs_of = self._search(sources, options, self._rules(requests), progress)
        answers = []
        for request, source in zip(requests, sources, strict=True):
            outputs = outputs_of.get(source) or [_NO_OUTPUT]
            if outputs[0].tokens >= self._most_tokens:
                self._notices.output_reached_limit(request.sentence.text, self._most_tokens)
            answers.append(Answer(request, outputs))
        return answers

    def _rules(self, requests: list[Request]) -> Rules:
        """Where the numbers are hidden, the model has to spell out any other. But the code X1 needs its digit."""
        hides_numbers = all(request.style.hides_numbers for request in requests)
        return Rules(
            no_stutter=not self._options.raw, no_digits=hides_numbers and bool(self._tokenizer.placeholder_ids)
        )

    def _search(
        self, sources: list[Ids], options: DecodingOptions, rules: Rules, progress: OnProgress
    ) -> dict[Ids, list[Output]]:
        """Each distinct source is translated once. The longest go first, so that a group has like lengths."""
        distinct = {source for source in sources if 0 < len(source) <= self._most_tokens}
        if not distinct:
            progress(1.0)
            return {}
        ordered = sorted(distinct, key=lambda source: (-len(source), source))
        group_size = max(GROUP, self._options.batch_size or 0)
        outputs_of: dict[Ids, list[Output]] = {}
        all_tokens = sum(map(len, ordered))
        for start in range(0, len(ordered), group_size):
            group = ordered[start : start + group_size]
            outputs_of.update(zip(group, search(self._engine, group, options, rules), strict=True))
            progress(sum(map(len, group)) / all_tokens)
        return outputs_of


def _has_terms(request: Request, output: str) -> bool:
    return holds_terms(output, request.terms, request.direction.target)


def _has_numbers(request: Request, output: str) -> bool:
    """In a sentence without digits, the model may write some for a number that is spelt out."""
    if not DIGIT.search(request.sentence.text):
        return True
    words = own_words(output, request.masked.spans, request.terms)
    return not any(changed_numbers(request.prose, words, request.direction))
