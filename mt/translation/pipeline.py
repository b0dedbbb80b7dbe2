"""The steps of a translation in order: look in the memory, prepare, search, retry what went wrong, and assemble."""

import math
import threading
import zlib
from collections.abc import Callable, Sequence

from mt import console
from mt.cancellation import check_cancelled
from mt.corpus.cores import in_chunks
from mt.decoding.hypothesis import Hypothesis, Rules
from mt.decoding.mbr import consensus
from mt.engines.engine import Engine
from mt.formats.unit import Unit
from mt.settings.decoding import DecodingOptions
from mt.text.characters import is_blank
from mt.text.direction import Direction, indices_by_direction
from mt.text.numbers import DIGIT, changed_numbers
from mt.text.repetition import adds_loop
from mt.text.segment import Segment
from mt.text.spans import dialects_of
from mt.tokenizers.base import Tokenizer
from mt.translation.assembly import Candidate, NBest, Output, assemble
from mt.translation.estimation import calibration_for, features_of
from mt.translation.glossary import Glossary, contains_terms
from mt.translation.memory.memory import Memory
from mt.translation.preparation import PreparedSentence, PreparedText, Preparer
from mt.translation.repair import prose_of_output

OnProgress = Callable[[float], object]  # is called with each finished share of the work. The shares add up to 1.
_Ids = tuple[int, ...]  # the token ids of a source
_Query = tuple[Direction, _Ids]  # In some families, the ids alone do not tell which language to write.

GROUP = 4096  # sentences in one call of the engine: enough to keep its workers busy, and few enough for MBR's samples
# MBR's samples in one row share the encoder's work, but all run until the longest ends. 4 is fastest on a CPU.
SAMPLES_IN_A_ROW = 4
KEY_RANGE = 2**32  # of a sampling key, which is a CRC-32
_NO_OUTPUT = Output("", 0, 0.0)  # for a sentence that the model cannot be given. Its source is copied.


class Notices:
    """Gives each warning of a Translator only once, because a pipe or a server makes a call for each line."""

    def __init__(self) -> None:
        self._given: set[str] = set()
        self._lock = threading.Lock()

    def warn_once(self, topic: str, message: str) -> None:
        with self._lock:
            if topic in self._given:
                return
            self._given.add(topic)
        console.warn(message)


class Pipeline:
    """Translates the texts of one call of a Translator."""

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
        self._most_tokens = engine.model.most_tokens
        self._options = options
        self._notices = notices
        self._preparer = Preparer(engine.model, direction, glossary, memory, options)
        self.memory = memory

    def run(self, units: Sequence[Unit], progress: OnProgress) -> list[list[Candidate]]:
        """Return the best translations of each text, best first."""
        reused = [self._from_memory(unit) for unit in units]
        others = [unit for unit, found in zip(units, reused, strict=True) if found is None]
        translated = iter(self._from_model(others, progress))
        return [
            next(translated) if found is None else [Candidate(found, 0.0, [], is_from_memory=True)] for found in reused
        ]

    def _from_memory(self, unit: Unit) -> Segment | None:
        if self.memory is None or is_blank(unit.source.text):
            return None
        dialects = dialects_of(unit.source.text, unit.conventions)
        return self.memory.translation_of(unit.source, dialects, unit.id, may_add_lines=unit.conventions.is_ui_string)

    def _from_model(self, units: Sequence[Unit], progress: OnProgress) -> list[list[Candidate]]:
        texts = self._preparer.prepare(units)
        texts_and_branches = [each for text in texts for each in text.with_branches()]
        sentences = [sentence for text in texts_and_branches for sentence in text.sentences]
        nbest_lists = self._translate(sentences, self._options, progress)
        if not self._options.raw:
            nbest_lists = self._retry_masked(nbest_lists, _has_terms, self._preparer.with_terms_masked)
            nbest_lists = self._rerank_by_numbers(nbest_lists)
            nbest_lists = self._retry_masked(nbest_lists, _has_numbers, self._preparer.with_numbers_masked)
        remaining = iter(nbest_lists)
        by_text = {text: [next(remaining) for _ in text.sentences] for text in texts_and_branches}
        assembled = ((text, assemble(text, by_text, self._options)) for text in texts)
        return [self._with_fuzzy_match(text, self._with_estimates(text, candidates)) for text, candidates in assembled]

    def _translate(
        self, sentences: list[PreparedSentence], options: DecodingOptions, progress: OnProgress = lambda share: None
    ) -> list[NBest]:
        """Tokenize the masked sentences, and return the model's outputs for each."""
        encoded = self._preparer.encode(sentences)
        queries = [(sentence.direction, tuple(ids)) for sentence, ids in zip(sentences, encoded, strict=True)]
        # If all numbers are masked, digits are banned, so that the model writes any other number as a word.
        numbers_are_masked = all(sentence.repair_options.numbers_are_masked for sentence in sentences)
        no_digits = numbers_are_masked and not self._engine.model.tokenizer.placeholders.have_digits
        rules = Rules(no_stutter=not options.raw, no_digits=no_digits)
        outputs_of = self._search_in_groups(queries, options, rules, progress)
        nbest_lists = []
        for sentence, query in zip(sentences, queries, strict=True):
            outputs = outputs_of.get(query) or [_NO_OUTPUT]
            if outputs[0].tokens >= self._most_tokens:
                self._notices.warn_once(
                    "limit",
                    f"The translation of {sentence.source.text[:40]!r} reached the model's limit of "
                    f"{self._most_tokens} tokens, and may be unfinished. The same may be true of other translations.",
                )
            nbest_lists.append(NBest(sentence, outputs))
        return nbest_lists

    def _search_in_groups(
        self, queries: list[_Query], options: DecodingOptions, rules: Rules, progress: OnProgress
    ) -> dict[_Query, list[Output]]:
        """Search each distinct query once. The longest go first, so that the lengths in a group are similar."""
        distinct = [(direction, ids) for direction, ids in dict.fromkeys(queries) if 0 < len(ids) <= self._most_tokens]
        if not distinct:
            progress(1.0)
        all_tokens = sum(len(ids) for _, ids in distinct)

        def count_done(tokens: float) -> None:
            progress(tokens / all_tokens)

        group_size = max(GROUP, self._options.batch_size or 0)
        outputs_of: dict[_Query, list[Output]] = {}
        for direction, indices in indices_by_direction(direction for direction, _ in distinct).items():
            sources = sorted((distinct[index][1] for index in indices), key=lambda ids: (-len(ids), ids))
            for group in in_chunks(sources, group_size):
                found = _search(self._engine, group, direction, options, rules, count_done)
                outputs_of.update(((direction, ids), outputs) for ids, outputs in zip(group, found, strict=True))
        return outputs_of

    def _retry_masked(
        self,
        nbest_lists: list[NBest],
        is_correct: Callable[[PreparedSentence, Output], bool],
        mask: Callable[[PreparedSentence], PreparedSentence],
    ) -> list[NBest]:
        """Drop the incorrect outputs. If the best output or any sample is incorrect, `mask` more and translate again.

        Terms and numbers are not masked from the start, because the grammar around a word is better when the model
        sees the real word.
        """
        checked = []
        retries: dict[int, PreparedSentence] = {}
        for index, (sentence, outputs) in enumerate(nbest_lists):
            correct = [output for output in outputs if is_correct(sentence, output)]
            needed = outputs if self._options.sample else outputs[:1]
            if any(output not in correct for output in needed):
                retries[index] = mask(sentence)
            checked.append(NBest(sentence, correct))
        retried = self._translate(list(retries.values()), self._options)
        for index, nbest in zip(retries, retried, strict=True):
            checked[index] = nbest
        return checked

    def _rerank_by_numbers(self, nbest_lists: list[NBest]) -> list[NBest]:
        """Where the best output changed a number, prefer the other hypotheses of the beam that have it right."""
        options = self._options
        if options.sample or options.mbr or options.hypotheses == 1:
            return nbest_lists
        wrong = [index for index, each in enumerate(nbest_lists) if not _has_numbers(each.sentence, each.outputs[0])]
        whole_beam = options.model_copy(update={"nbest": options.hypotheses})
        beams = self._translate([nbest_lists[index].sentence for index in wrong], whole_beam)
        reranked = list(nbest_lists)
        for index, (sentence, outputs) in zip(wrong, beams, strict=True):
            correct = [each for each in outputs if _has_numbers(sentence, each) and _has_terms(sentence, each)]
            reranked[index] = NBest(sentence, correct or outputs)
        return reranked

    def _with_estimates(self, text: PreparedText, candidates: list[Candidate]) -> list[Candidate]:
        """Attach the expected chrF, if the model translated some of the text and has a calibration."""
        model = self._engine.model
        is_translated = any(each.sentences for each in text.with_branches())
        calibration = calibration_for(model, text.direction, self._options) if is_translated else None
        if calibration is None:
            return candidates
        source = text.source.shown_text()
        return [
            each._replace(estimate=calibration.estimate(features_of(model, source, each.score))) for each in candidates
        ]

    def _with_fuzzy_match(self, text: PreparedText, candidates: list[Candidate]) -> list[Candidate]:
        """Attach the memory's unit that is closest to the text, or else closest to one of its sentences."""
        if self.memory is None or not any(each.sentences for each in text.with_branches()):
            return candidates
        match = self.memory.closest(text.source.text)
        if match is None and len(text.sentences) > 1:
            matches = filter(None, (self.memory.closest(sentence.source.text) for sentence in text.sentences))
            match = max(matches, key=lambda each: each.similarity, default=None)
        return [candidate._replace(match=match) for candidate in candidates]


def _has_terms(sentence: PreparedSentence, output: Output) -> bool:
    return contains_terms(output.text, sentence.terms, sentence.direction.target)


def _has_numbers(sentence: PreparedSentence, output: Output) -> bool:
    """Return whether the output has the source's numbers. If the source has no digits, "two" may become 2."""
    if not DIGIT.search(sentence.source.text):
        return True
    prose = prose_of_output(output.text, sentence.masked.spans, sentence.terms)
    return not any(changed_numbers(sentence.prose, prose, sentence.direction))


def _search(
    engine: Engine,
    sources: list[_Ids],
    direction: Direction,
    options: DecodingOptions,
    rules: Rules,
    count_done: Callable[[float], None],
) -> list[list[Output]]:
    """Return the outputs for each source, best first, from beam search, sampling or MBR.

    `count_done` is given the number of source tokens in each finished part.
    """
    tokenizer = engine.model.tokenizer
    rows = math.ceil(options.mbr_samples / SAMPLES_IN_A_ROW) if options.mbr else 1
    repeated = [list(source) for source in sources for _ in range(rows)]
    # With these keys, a sample depends on its sentence and the seed, and not on the sentence's place in the input.
    keys = [zlib.crc32(str(source).encode()) for source in sources]
    row_keys = [key + row * KEY_RANGE for key in keys for row in range(rows)]

    def on_searched(indices: Sequence[int]) -> None:
        count_done(sum(len(repeated[index]) for index in indices) / rows)

    if not options.mbr:
        found = engine.search(repeated, options, row_keys, rules, direction, on_searched)
        return [_detokenize(hypotheses, tokenizer) for hypotheses in found]

    sampling = options.for_mbr_samples(min(options.mbr_samples, SAMPLES_IN_A_ROW))
    found = engine.search(repeated, sampling, row_keys, rules, direction, on_searched)
    ranked = []
    for source, its_rows in zip(sources, in_chunks(found, rows), strict=True):
        check_cancelled()
        samples = [sample for row in its_rows for sample in row]
        ranked.append(_rank_by_consensus(samples[: options.mbr_samples], source, tokenizer)[: options.nbest])
    return ranked


def _detokenize(hypotheses: list[Hypothesis], tokenizer: Tokenizer) -> list[Output]:
    return [Output(tokenizer.decode(ids), len(ids), score) for ids, score in hypotheses]


def _rank_by_consensus(samples: list[Hypothesis], source: _Ids, tokenizer: Tokenizer) -> list[Output]:
    """Rank the distinct samples for MBR. As in beam search, a sample that loses fewer placeholders comes first."""
    outputs = _detokenize(samples, tokenizer)
    agreements = consensus([output.text for output in outputs])
    placeholders = set(tokenizer.placeholders.ids)
    source_text = tokenizer.decode(source)

    def rank(index: int) -> tuple[int, bool, float, float]:
        output = outputs[index]
        kept_placeholders = sum(token in placeholders for token in samples[index].ids)
        has_no_loop = not adds_loop(output.text, source_text)  # chrF favours recall, so it hardly penalises a loop
        return kept_placeholders, has_no_loop, agreements[index], output.score

    best_of_text: dict[str, Output] = {}
    for index in sorted(range(len(samples)), key=rank, reverse=True):
        best_of_text.setdefault(outputs[index].text, outputs[index])
    return list(best_of_text.values())
