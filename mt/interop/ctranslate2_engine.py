"""The engine that runs a model in CTranslate2.

CTranslate2 has one length limit and one list of banned tokens for a whole batch, and its bans change the other tokens'
scores. So each sentence is first searched freely. The few whose translations break a rule are searched again under the
rules, and then scored by the model alone.
"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mt.decoding.engine import Hypothesis, SearchOptions, output_limit
from mt.errors import MtError
from mt.interop import folders
from mt.model.description import ModelDescription
from mt.tokenizers.base import EOS, Tokenizer

BATCH_HYPOTHESES, BATCH_TOKENS = 320, 16_000  # what one batch may hold: hypotheses, and their source tokens
SCORED_TOKENS = 1024  # scoring keeps a whole vocabulary of logits for each token of a batch


class _Candidate(NamedTuple):
    pieces: list[str]  # with the end mark, if it got that far
    score: float


class CTranslate2Engine:
    def __init__(self, folder: Path, description: ModelDescription, tokenizer: Tokenizer, device: str) -> None:
        import ctranslate2

        self.description, self.tokenizer = description, tokenizer
        self._stand_ins = {tokenizer.pieces[number] for number in tokenizer.stand_ins}
        self._restricted = self._stand_ins | {tokenizer.pieces[number] for number in tokenizer.never_emitted}
        self._widest = (len(tokenizer) - len(self._restricted)) // 2  # a step ranks two beamfuls of tokens
        if device not in ("auto", "cpu", "cuda"):
            raise MtError(f"--engine ctranslate2 has no device '{device}'. Choose auto, cpu or cuda.")
        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise MtError("CTranslate2 finds no cuda device. Use --device cpu, or check the install.")
        if device == "auto":
            device = "cuda" if ctranslate2.get_cuda_device_count() else "cpu"
        folders.whole_file(folder / folders.CTRANSLATE2_WEIGHTS)
        folders.whole_file(folder / folders.CONFIG)
        try:
            self._translator = ctranslate2.Translator(str(folder), device, intra_threads=_threads())
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            raise MtError(f"CTranslate2 cannot load {folder}: {error}. Export the model again.") from None

    def search(
        self, sources: Sequence[Sequence[int]], options: SearchOptions, keys: Sequence[int] | None = None
    ) -> list[list[Hypothesis]]:
        if options.sampling:
            raise MtError(
                "--engine ctranslate2 has no --sample, as its draws cannot be repeated sentence by sentence. "
                "Use --engine torch, on the model that was exported."
            )
        if _beam(options) > self._widest:
            raise MtError(f"With this vocabulary, --engine ctranslate2 has no --beam or --nbest above {self._widest}.")
        sentences = [[self.tokenizer.pieces[number] for number in source] for source in sources]
        try:
            found = self._search_freely(sentences, options)
            alike: dict[tuple[int, frozenset[str]], list[int]] = defaultdict(list)
            for index, sentence in enumerate(sentences):
                if not all(self._keeps_rules(candidate.pieces, sentence) for candidate in found[index]):
                    alike[self._limit(sentence), frozenset(self._stand_ins.intersection(sentence))].append(index)
            for indices in alike.values():
                again = self._search_under_rules([sentences[index] for index in indices], options)
                for index, candidates in zip(indices, again, strict=True):
                    found[index] = candidates
        except (RuntimeError, ValueError) as error:
            advice = "Try --device cpu" if self._translator.device == "cuda" else "Export the model again"
            raise MtError(f"CTranslate2 failed: {error}. {advice}.") from None
        if not all(row and math.isfinite(row[0].score) for row in found):
            raise MtError("The model's scores are not numbers, so its weights are damaged. Export it again.")
        ids = self.tokenizer.ids
        return [[Hypothesis([ids[piece] for piece in pieces[:-1]], score) for pieces, score in row] for row in found]

    def _limit(self, sentence: list[str]) -> int:
        return output_limit(len(sentence), self.description.architecture.max_length)

    def _keeps_rules(self, pieces: list[str], sentence: list[str]) -> bool:
        restricted = sorted(piece for piece in pieces if piece in self._restricted)
        carried = sorted(piece for piece in sentence if piece in self._stand_ins)
        return 1 < len(pieces) <= self._limit(sentence) and pieces[-1] == EOS and restricted == carried

    def _translate(self, sentences: list[list[str]], options: SearchOptions, **rules: Any) -> list[list[_Candidate]]:
        """A beamful of candidates for each sentence. With a length penalty of 1, a score is the mean that we report."""
        results = self._translator.translate_batch(
            sentences, beam_size=_beam(options), num_hypotheses=_beam(options), length_penalty=1, return_scores=True,
            return_end_token=True, max_input_length=0, max_batch_size=_batch_size(sentences[0], options), **rules,
        )  # fmt: skip
        return [list(map(_Candidate, result.hypotheses, result.scores)) for result in results]

    def _search_freely(self, sentences: list[list[str]], options: SearchOptions) -> list[list[_Candidate]]:
        found: list[list[_Candidate]] = [[] for _ in sentences]
        order = sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))
        start = 0
        while start < len(order):
            longest = sentences[order[start]]
            indices = order[start : start + _batch_size(longest, options)]
            batch = [sentences[index] for index in indices]
            results = self._translate(batch, options, min_decoding_length=0, max_decoding_length=self._limit(longest))
            for index, candidates in zip(indices, results, strict=True):
                found[index] = sorted(candidates, key=lambda candidate: _cost(candidate, options))[: options.nbest]
            start += len(indices)
        return found

    def _search_under_rules(self, sentences: list[list[str]], options: SearchOptions) -> list[list[_Candidate]]:
        """The sentences have one limit and the same stand-ins. Candidates that miss fewer stand-ins rank first."""
        carried = self._stand_ins.intersection(sentences[0])
        if carried and _beam(options) > 1:  # repeats cannot be banned here, and they crowd the beam
            options = replace(options, beam=min(2 * _beam(options), self._widest))
        banned = [[piece] for piece in self._restricted - carried]
        limit = self._limit(sentences[0]) - 1  # leaves room for the end mark
        results = self._translate(sentences, options, suppress_sequences=banned, max_decoding_length=limit)
        found = []
        for sentence, candidates in zip(sentences, results, strict=True):
            targets = list(dict.fromkeys(self._without_repeats(pieces, sentence) for pieces, _ in candidates))
            scores = self._translator.score_batch(
                [sentence] * len(targets), list(map(list, targets)), max_input_length=0,
                max_batch_size=SCORED_TOKENS, batch_type="tokens",
            )  # fmt: skip
            scored = [
                _Candidate([*target, EOS], sum(result.log_probs) / len(result.log_probs))
                for target, result in zip(targets, scores, strict=True)
            ]
            scored.sort(key=lambda one: (-sum(piece in self._stand_ins for piece in one.pieces), _cost(one, options)))
            found.append(scored[: options.nbest])
        return found

    def _without_repeats(self, pieces: list[str], sentence: list[str]) -> tuple[str, ...]:
        """Each stand-in at most as often as the source has it, and no end mark."""
        left, kept = Counter(sentence), []
        for piece in pieces:
            left[piece] -= 1
            if piece != EOS and (piece not in self._stand_ins or left[piece] >= 0):
                kept.append(piece)
        return tuple(kept)


def _beam(options: SearchOptions) -> int:
    return max(options.beam, options.nbest)


def _batch_size(longest: list[str], options: SearchOptions) -> int:
    beam = _beam(options)
    return max(1, min(options.batch_size or BATCH_HYPOTHESES // beam, BATCH_TOKENS // (beam * (len(longest) + 1))))


def _cost(candidate: _Candidate, options: SearchOptions) -> float:
    """Lower is better: the logarithm of -log-probability over the length's divisor, which no penalty can overflow."""
    length = max(len(candidate.pieces), 1)
    base = (5 + length) / 6 if options.length_norm == "gnmt" else length
    return math.log(max(-candidate.score * length, 1e-12)) - options.length_penalty * math.log(base)


def _threads() -> int:
    """CTranslate2 obeys OMP_NUM_THREADS when given 0. Otherwise it would take four threads, whatever the machine."""
    if "OMP_NUM_THREADS" in os.environ or not hasattr(os, "sched_getaffinity"):
        return 0
    return min(len(os.sched_getaffinity(0)), 8)
