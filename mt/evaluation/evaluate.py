"""`mt.evaluate`: score models, or files of translations, on one test set or several."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from mt.console import say
from mt.errors import MtError
from mt.evaluation import warnings
from mt.evaluation.report import ScoredSet, render_report
from mt.evaluation.request import EvaluationRequest, check_lengths_for_ter
from mt.evaluation.scores import Scorer, signatures_of
from mt.evaluation.significance import RESAMPLES, SEED
from mt.evaluation.systems import ScoredSystem, System, score_systems
from mt.evaluation.test_sets import TestSet, directions_tested, read_references, read_test_set
from mt.files.outputs import write_output
from mt.settings.schema import DataSettings
from mt.text.direction import Direction, shared_directions
from mt.translation.glossary import Glossary, load_glossary
from mt.translation.memory.memory import Memory
from mt.translation.translator import Terms, Translator

File = str | PathLike[str]
Files = File | Sequence[File] | None


class _Task(NamedTuple):
    """One test set in one direction, ready to be translated and scored."""

    direction: Direction
    test_set: TestSet
    from_files: list[System]
    scorer: Scorer
    glossary: Glossary | None
    memory: Memory | None


def evaluate(
    model: Files = None,
    *,
    test: Files = None,
    hyp: Files = None,
    ref: Files = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    glossary: Terms | None = None,
    memory: Files = None,
    engine: str = "torch",
    quantize: str = "none",
    device: str = "auto",
    cuda_graphs: bool = True,
    lowercase: bool = False,
    tokenize: str | None = None,
    ter: bool = False,
    chrf_word_order: int = 0,
    output: File | None = None,
    report: File | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score models or files of translations, and return what `mt evaluate --json` prints.

    The arguments are that command's options. `options` are the decoding options, as `Translator.translate` takes them.

    `model`, `test`, `hyp` and `ref` each take one path or several. The systems are the models and then the `hyp` files,
    and each is compared with the first. The references are the target side of `test` and the `ref` files.

    If the models and `test` share several directions, the result has `directions`, with a result for each, and `means`.
    If there are several test sets, the result has `tests`, with the result of each set under its name.
    """
    request = EvaluationRequest(
        models=_names(model),
        hyp_files=_names(hyp),
        tests=list(dict.fromkeys(_names(test))),
        ref_files=[Path(name) for name in _names(ref)],
        options=options,
        glossary=glossary,
        memories=_names(memory),
        chrf_word_order=chrf_word_order,
        engine=engine,
        quantize=quantize,
        output=None if output is None else Path(output),
        report=None if report is None else Path(report),
    )
    request.check()

    # Read and check all the input first, so that an error comes before the first sentence is translated.
    asked = Direction(source_lang or "", target_lang or "")
    load = partial(
        Translator.load,
        device=device,
        engine=engine,
        quantize=quantize,
        cuda_graphs=cuda_graphs,
        source_lang=asked.source,
        target_lang=asked.target,
    )
    translators = [load(name) for name in request.models]
    reading = DataSettings(encoding=encoding, columns=columns)
    tasks = []
    for direction, test_set in _read_test_sets(request, translators, asked, reading):
        from_files = [System(name, test_set.read_translations(Path(name), encoding)) for name in request.hyp_files]
        language = warnings.scoring_language(test_set, tokenize)
        scorer = Scorer(language, tokenize=tokenize, lowercase=lowercase, chrf_word_order=chrf_word_order)
        if ter:
            check_lengths_for_ter(from_files, test_set, scorer)
        settings = reading.for_direction(test_set.direction)
        terms = None if glossary is None else load_glossary(glossary, settings)
        approved = Memory.read(request.memories, settings) if request.memories else None
        request.check_outputs(test_set)
        if scorer.notice:
            say(scorer.notice)
        warnings.warn_if_tokenized(test_set, scorer)
        warnings.warn_if_too_few(test_set, systems=len(translators) + len(from_files))
        warnings.warn_if_references_are_empty(test_set, [system.translations for system in from_files])
        tasks.append(_Task(direction, test_set, from_files, scorer, terms, approved))

    scored_sets = [_score(request, translators, task, ter=ter) for task in tasks]
    if request.report is not None:
        write_output(request.report, render_report(scored_sets).encode(errors="replace"))
        say(f"Wrote {request.report}")
    return _combined([scored.result for scored in scored_sets])


def _names(files: Files) -> list[str]:
    if files is None:
        return []
    if isinstance(files, str | PathLike):
        return [fspath(files)]
    return [fspath(file) for file in files]


def _read_test_sets(
    request: EvaluationRequest, translators: Sequence[Translator], asked: Direction, reading: DataSettings
) -> list[tuple[Direction, TestSet]]:
    """Read each set in each direction that it is scored in."""
    if not request.tests:
        return [(asked, read_references(request.ref_files, asked, reading.encoding))]
    shared = _require_shared_directions(request, translators) if translators else [asked]
    wanted = [
        (test, direction)
        for test in request.tests
        for direction in (directions_tested(test, shared, reading) if len(shared) > 1 else shared)
    ]
    directions = list(dict.fromkeys(direction for _, direction in wanted))
    if len(directions) > 1:
        request.check_several_directions(directions)
    read = [(direction, read_test_set(test, direction, reading)) for test, direction in wanted]
    request.check_several_sets([test_set for _, test_set in read])
    for _, test_set in read:
        for path in request.ref_files:
            test_set.add_references(path, reading.encoding)
    return read


def _require_shared_directions(request: EvaluationRequest, translators: Sequence[Translator]) -> list[Direction]:
    own = [[Direction(*languages) for languages in translator.directions] for translator in translators]
    shared = shared_directions(own)
    if not shared:
        each = (f"{name} is {' and '.join(map(str, its))}" for name, its in zip(request.models, own, strict=True))
        raise MtError(f"The models have different languages: {', '.join(each)}. Compare models of one direction.")
    return shared


def _score(request: EvaluationRequest, translators: Sequence[Translator], task: _Task, *, ter: bool) -> ScoredSet:
    test_set = task.test_set
    translated = _translate(request, translators, task)
    if request.output is not None:
        write_output(request.output, "".join(f"{line}\n" for line in translated[0].translations).encode())
    # A model writes escapes such as &apos; if its training data had them.
    systems = [replace(each, translations=test_set.unescaped(each.translations, each.name)) for each in translated]
    systems += task.from_files
    for system in systems:
        warnings.warn_if_accents_differ(system.name, system.translations, test_set.references[0])
        warnings.warn_if_escapes_differ(system.name, system.translations, test_set.references[0])

    metrics = task.scorer.metrics(ter=ter)
    scored = score_systems(systems, test_set, metrics)
    return ScoredSet(_result(request, test_set, scored, signatures_of(metrics)), test_set, scored, task.scorer)


def _translate(request: EvaluationRequest, translators: Sequence[Translator], task: _Task) -> list[System]:
    systems = []
    for name, translator in zip(request.models, translators, strict=True):
        results = translator.translate_segments(
            task.test_set.sources,
            source_lang=translator.source_lang or task.direction.source,
            target_lang=translator.target_lang or task.direction.target,
            options=request.options,
            glossary=task.glossary,
            memory=task.memory,
        )
        # A source from a table's cell may have several lines, but a saved translation must stay on one.
        lines = [re.sub(r"[\r\n]+", " ", result.translation) for result in results]
        beam = translator.beam_width(request.options)
        systems.append(System(name, lines, beam, translator.describe_search(request.options)))
    return systems


def _result(
    request: EvaluationRequest, test_set: TestSet, systems: Sequence[ScoredSystem], signatures: dict[str, str]
) -> dict[str, Any]:
    text_handling = "raw" if request.options.get("raw") else "on"
    return {
        "systems": [system.as_json(baseline=systems[0]) for system in systems],
        "signatures": signatures,
        "test": test_set.name,
        "direction": str(test_set.direction),
        "sentences": len(test_set),
        "text_handling": text_handling if request.models else None,
        "engine": request.engine if request.models else None,
        "quantize": request.quantize if request.models else None,
        "bootstrap": {"resamples": RESAMPLES, "seed": SEED},
    }


def _combined(results: list[dict[str, Any]]) -> dict[str, Any]:
    """Nest the results by test set and then by direction, wherever there are several."""
    tests = list(dict.fromkeys(result["test"] for result in results))
    if len(tests) > 1:
        return {"tests": {test: _combined([each for each in results if each["test"] == test]) for test in tests}}
    if len(results) > 1:
        return {"directions": {result["direction"]: result for result in results}, "means": _means(results)}
    return results[0]


def _means(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the mean of each metric over the directions, for each system."""
    means = []
    for entries in zip(*(result["systems"] for result in results), strict=True):
        scores = {key: fmean(entry[key] for entry in entries) for key in results[0]["signatures"]}
        means.append({"name": entries[0]["name"], **scores})
    return means
