"""`mt.evaluate`: score models, or files of translations, on a test set."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mt.console import Progress, say
from mt.errors import MtError
from mt.evaluation.advice import scoring_language, warn_if_accents_differ, warn_if_tokenized, warn_if_too_few
from mt.evaluation.bootstrap import RESAMPLES, SEED, Measurement
from mt.evaluation.inputs import Sentences, read_test_set
from mt.evaluation.report import Scored, render_report
from mt.evaluation.scores import Scorer
from mt.files.writing import check_output, write_atomic
from mt.settings.schema import DataSettings

if TYPE_CHECKING:
    from mt.evaluation.models import Model

File = str | PathLike[str]
Files = File | Sequence[File] | None
MOST_TER_WORDS = 500  # in a line; TER's search then takes seconds, and soon after, minutes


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
    names, hyp_files, ref_files = _several(model), _several(hyp), _several(ref)
    for_models = {"--beam": beam is not None, "--raw": raw, "--engine": engine != "torch", "-o": output is not None}
    _check_request(names, hyp_files, test, ref_files, for_models)

    # Whatever can go wrong is found here, before the first sentence is translated.
    models = _load(names, device, engine, beam, source_lang, target_lang)
    settings = DataSettings(
        source_lang=source_lang or next((each.source_lang for each in models if each.source_lang), ""),
        target_lang=target_lang or next((each.target_lang for each in models if each.target_lang), ""),
        encoding=encoding,
        columns=columns,
    )
    sentences = read_test_set(None if test is None else fspath(test), list(map(Path, ref_files)), settings)
    given = [(name, sentences.read_beside(Path(name), encoding)) for name in hyp_files]
    scorer = Scorer(scoring_language(sentences, tokenize), tokenize=tokenize, lowercase=lowercase)
    if ter:
        _check_lengths_for_ter([*given, *(("the references", lines) for lines in sentences.references)], scorer)
    _check_outputs(output, report, [*sentences.files, *(file for each in models for file in each.files)])
    if scorer.notice:
        say(scorer.notice)
    warn_if_tokenized(sentences, scorer)
    warn_if_too_few(sentences, len(models) + len(given))

    translated = [(each.name, each.translate(sentences.sources or [], raw)) for each in models]
    if output is not None:
        write_atomic(Path(output), "".join(f"{line}\n" for line in translated[0][1]))
    systems, signatures = _measure([*translated, *given], sentences, scorer, ter)
    beams = [each.beam for each in models] + [None] * len(given)
    result = {
        "systems": [_describe(system, systems[0], width) for system, width in zip(systems, beams, strict=True)],
        "signatures": signatures,
        "test": sentences.name,
        "sentences": len(sentences),
        "text_handling": ("raw" if raw else "on") if models else None,
        "engine": engine if models else None,
        "bootstrap": {"resamples": RESAMPLES, "seed": SEED},
    }
    if report is not None:
        write_atomic(Path(report), render_report(result, sentences, systems, scorer))
        say(f"Wrote {report}")
    return result


def _several(value: Files) -> list[str]:
    if value is None:
        return []
    return [fspath(value)] if isinstance(value, str | PathLike) else [fspath(item) for item in value]


def _check_request(
    models: list[str], hyp: list[str], test: File | None, ref: list[str], for_models: dict[str, bool]
) -> None:
    if not models and not hyp:
        raise MtError("There is nothing to score. Give a MODEL with --test DATA, or --hyp FILE with --ref FILE.")
    if models and test is None:
        raise MtError(f"{models[0]} is taken for a model, which needs --test DATA. Put --hyp before each file.")
    if test is None and not ref:
        raise MtError("There is nothing to score against. Give --ref FILE, or --test DATA.")
    for option, given in for_models.items():
        if given and not models:
            raise MtError(f"{option} applies to a MODEL, and --hyp files are already translated. Leave it out.")
    if for_models["-o"] and len(models) > 1:
        raise MtError("-o holds the translations of one model. Evaluate each alone, then compare them with --hyp.")


def _load(
    names: list[str], device: str, engine: str, beam: int | None, source_lang: str | None, target_lang: str | None
) -> list["Model"]:
    if not names:
        return []
    from mt.evaluation.models import Model, require_same_languages  # scoring files need not wait for torch

    models = [Model(name, device, engine, beam, source_lang, target_lang) for name in names]
    require_same_languages(models)
    return models


def _check_lengths_for_ter(texts: list[tuple[str, list[str]]], scorer: Scorer) -> None:
    for name, lines in texts:
        for number, line in enumerate(lines, 1):
            if (words := len(scorer.ter.tokenizer(line).split())) > MOST_TER_WORDS:
                raise MtError(
                    f"Sentence {number} of {name} has {words} words, and TER takes at most {MOST_TER_WORDS}. "
                    "Split it into sentences, or leave out --ter."
                )


def _check_outputs(output: File | None, report: File | None, inputs: list[Path]) -> None:
    paths = [Path(name) for name in (output, report) if name is not None]
    for path in paths:
        check_output(path, inputs)
    if len({path.resolve() for path in paths}) < len(paths):
        raise MtError(f"-o and --report both name {report}. Give each its own file.")


def _measure(
    translations: list[tuple[str, list[str]]], sentences: Sentences, scorer: Scorer, ter: bool
) -> tuple[list[Scored], dict[str, str]]:
    metrics, systems = scorer.metrics(ter=ter), []
    with Progress("Scoring", len(translations) * len(metrics) * len(sentences), "%") as progress:
        for name, lines in translations:
            warn_if_accents_differ(name, lines, sentences.references[0])
            by_key = {
                key: Measurement(metric, lines, sentences.references, progress.advance)
                for key, metric in metrics.items()
            }
            systems.append(Scored(name, lines, by_key))
    return systems, {key: str(metric.get_signature()) for key, metric in metrics.items()}


def _describe(system: Scored, first: Scored, beam: int | None) -> dict[str, Any]:
    measurements = system.measurements.items()
    tokens, reference_tokens = system.measurements["bleu"].counts[:, :2].sum(0).tolist()
    return {
        "name": system.name,
        **{key: each.score for key, each in measurements},
        "margins": {key: each.margin for key, each in measurements},
        "p_values": None
        if system is first
        else {key: each.p_value(first.measurements[key]) for key, each in measurements},
        "length_ratio": tokens / max(reference_tokens, 1),
        "beam": beam,
    }
