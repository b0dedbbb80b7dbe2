"""`mt evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mt.cli import options as shared
from mt.cli.options import Columns, Device, Encoding, Engine, SourceLang, TargetLang


def evaluate(
    model: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL", help="Model folders, MarianMT folders or Hub names, or ensembles: a+b."),
    ] = None,
    test: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="The test data, or a sacreBLEU test set such as wmt14. Repeatable."),
    ] = None,
    hyp: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Translations to score. Repeatable.")] = None,
    ref: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Reference translations. Repeatable.")] = None,
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    beam: shared.Beam = None,
    length_penalty: shared.LengthPenalty = None,
    mbr: shared.Mbr = None,
    mbr_samples: shared.MbrSamples = None,
    batch_size: shared.BatchSize = None,
    glossary: shared.Glossary = None,
    memory: shared.Memory = None,
    protect: shared.Protect = None,
    raw: shared.Raw = False,
    sample: shared.Sample = False,
    top_k: shared.TopK = None,
    top_p: shared.TopP = None,
    temperature: shared.Temperature = None,
    seed: shared.Seed = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the model's translations.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with the best and worst sentences.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON, unrounded.")] = False,
    ter: Annotated[bool, typer.Option("--ter", help="Add the translation edit rate. Lower is better.")] = False,
    chrf_word_order: Annotated[int, typer.Option(metavar="N", help="Word n-grams in chrF. 2 gives chrF++.")] = 0,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Ignore case.")] = False,
    tokenize: Annotated[
        str | None, typer.Option(metavar="NAME", help="BLEU's tokenizer, such as 13a, intl, zh, char or none.")
    ] = None,
    engine: Engine = "torch",
    device: Device = "auto",
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Score models or translations with sacreBLEU's BLEU and chrF.

    Each further system, models first and then files, is tested against the first by paired bootstrap. A model with
    several directions is scored in each that the test data has. Each --test gets scores of its own.

    \b
    Examples:
      mt evaluate runs/de --test corpus/test
      mt evaluate runs/old runs/new --test corpus/test --report report.html
      mt evaluate runs/de --test wmt14 --raw -o translations.txt
      mt evaluate --hyp old.de --hyp new.de --ref test.de -t de --ter --json
    """
    from mt.cli.reports import print_report
    from mt.evaluation.evaluate import evaluate
    from mt.evaluation.table import as_text

    result = evaluate(
        model,
        test=test,
        hyp=hyp,
        ref=ref,
        source_lang=source_lang,
        target_lang=target_lang,
        beam=beam,
        length_penalty=length_penalty,
        mbr=mbr,
        mbr_samples=mbr_samples,
        batch_size=batch_size,
        glossary=glossary,
        memory=memory,
        protect=protect or None,
        raw=raw,
        sample=sample,
        top_k=top_k,
        top_p=top_p,
        temperature=temperature,
        seed=seed,
        chrf_word_order=chrf_word_order,
        engine=engine,
        device=device,
        lowercase=lowercase,
        tokenize=tokenize,
        ter=ter,
        output=output,
        report=report,
        encoding=encoding,
        columns=columns,
    )
    if as_json:
        print(json.dumps(result, ensure_ascii=False, indent=2))
    else:
        print_report(as_text(result), output, report)
