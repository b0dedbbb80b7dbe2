"""`mt.evaluate`: score models, or files of translations, on a test set."""

import re
from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from mt.console import say
from mt.errors import MtError
from mt.evaluation import warnings
from mt.evaluation.report import render_report
from mt.evaluation.request import EvaluationRequest, check_lengths_for_ter
from mt.evaluation.scores import Scorer, signatures_of
from mt.evaluation.significance import RESAMPLES, SEED
from mt.evaluation.systems import ScoredSystem, System, score_systems
from mt.evaluation.test_sets import TestSet, read_test_set
from mt.files.writing import write_atomic
from mt.text.direction import Direction
from mt.text.languages import base_language
from mt.translation.translator import Translator

File = str | PathLike[str]
Files = File | Sequence[File] | None


def evaluate(
    model: Files = None,
    *,
    test: File | None = None,
    hyp: Files = None,
    ref: Files = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    beam: int | None = None,
    raw: bool = False,
    engine: str = "torch",
    device: str = "auto",
    lowercase: bool = False,
    tokenize: str | None = None,
    ter: bool = False,
    output: File | None = None,
    report: File | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> dict[str, Any]:
    """Return what `mt evaluate --json` prints. The arguments are that command's options.

    `model`, `hyp` and `ref` each take one path or several. The systems are the models and then the `hyp` files,
    and each is compared with the first. The references are the target side of `test` and the `ref` files.
    """
    request = EvaluationRequest(
        models=_names(model),
        hyp_files=_names(hyp),
        test=None if test is None else fspath(test),
        ref_files=[Path(name) for name in _names(ref)],
        beam=beam,
        raw=raw,
        engine=engine,
        output=None if output is None else Path(output),
        report=None if report is None else Path(report),
    )
    request.check()

    # Whatever can go wrong is found here, before the first sentence is translated.
    asked = Direction(source_lang or "", target_lang or "")
    translators = _load_models(request, asked, device)
    direction = _shared_direction(request.models, translators) if translators else asked
    test_set = read_test_set(request.test, request.ref_files, direction, encoding, columns)
    from_files = [System(name, test_set.read_aligned(Path(name), encoding)) for name in request.hyp_files]
    scorer = Scorer(warnings.scoring_language(test_set, tokenize), tokenize=tokenize, lowercase=lowercase)
    if ter:
        check_lengths_for_ter(from_files, test_set, scorer)
    request.check_outputs(test_set)
    if scorer.notice:
        say(scorer.notice)
    warnings.warn_if_tokenized(test_set, scorer)
    warnings.warn_if_too_few(test_set, systems=len(translators) + len(from_files))

    systems = _translate(request, translators, test_set) + from_files
    if request.output is not None:
        write_atomic(request.output, "\n".join(systems[0].translations) + "\n")
    for system in systems:
        warnings.warn_if_accents_differ(system.name, system.translations, test_set.references[0])

    metrics = scorer.metrics(ter=ter)
    scored = score_systems(systems, test_set, metrics)
    result = _result(request, test_set, scored, signatures_of(metrics))
    if request.report is not None:
        write_atomic(request.report, render_report(result, test_set, scored, scorer))
        say(f"Wrote {request.report}")
    return result


def _names(files: Files) -> list[str]:
    if files is None:
        return []
    if isinstance(files, str | PathLike):
        return [fspath(files)]
    return [fspath(file) for file in files]


def _load_models(request: EvaluationRequest, asked: Direction, device: str) -> list[Translator]:
    Translator.check_options({"beam": request.beam})
    translators = []
    for name in request.models:
        translator = Translator.load(
            name, device=device, engine=request.engine, source_lang=asked.source, target_lang=asked.target
        )
        translators.append(translator)
    return translators


def _shared_direction(names: Sequence[str], translators: Sequence[Translator]) -> Direction:
    """The languages of the models, which must agree. Some MarianMT folders do not name theirs."""
    directions = [Direction(translator.source_lang, translator.target_lang) for translator in translators]
    sources = [direction.source for direction in directions if direction.source]
    targets = [direction.target for direction in directions if direction.target]
    for codes in (sources, targets):
        if len(set(map(base_language, codes))) > 1:
            listed = ", ".join(f"{name} is {direction}" for name, direction in zip(names, directions, strict=True))
            raise MtError(f"The models have different languages: {listed}. To compare them anyway, give -s and -t.")
    return Direction(sources[0] if sources else "", targets[0] if targets else "")


def _translate(request: EvaluationRequest, translators: Sequence[Translator], test_set: TestSet) -> list[System]:
    systems = []
    for name, translator in zip(request.models, translators, strict=True):
        translations = translator.translate(test_set.sources, beam=request.beam, raw=request.raw)
        # A source from a table's cell may have several lines, but a saved translation must stay on one.
        lines = [re.sub(r"[\r\n]+", " ", text) for text in translations]
        beam = translator.beam_width({"beam": request.beam})
        systems.append(System(name, lines, beam))
    return systems


def _result(
    request: EvaluationRequest, test_set: TestSet, systems: Sequence[ScoredSystem], signatures: dict[str, str]
) -> dict[str, Any]:
    text_handling = "raw" if request.raw else "on"
    return {
        "systems": [system.as_json(baseline=systems[0]) for system in systems],
        "signatures": signatures,
        "test": test_set.name,
        "sentences": len(test_set),
        "text_handling": text_handling if request.models else None,
        "engine": request.engine if request.models else None,
        "bootstrap": {"resamples": RESAMPLES, "seed": SEED},
    }
