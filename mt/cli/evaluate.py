"""`mt evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import mt
from mt.cli import common


@common.with_decoding_flags
def evaluate(
    model: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL", help=f"{common.ENSEMBLE_HELP} To compare models, give MODEL several times."),
    ] = None,
    *,
    test: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DATA",
            help="Source sentences with their reference translations, in any form that mt train reads, "
            "or the name of a sacreBLEU test set such as wmt14. Can be repeated.",
        ),
    ] = None,
    hyp: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Existing translations to score, one on each line. Can be repeated."),
    ] = None,
    ref: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Reference translations to compare with, one on each line. Can be repeated."),
    ] = None,
    source_lang: common.SourceLang = None,
    target_lang: common.TargetLang = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Save the model's translations in this file.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Write a web page with the scores and the best and worst sentences."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON, without rounding.")] = False,
    ter: Annotated[
        bool, typer.Option("--ter", help="Also give the translation edit rate (TER), for which lower is better.")
    ] = False,
    chrf_word_order: Annotated[
        int, typer.Option(metavar="N", help="Make chrF also count sequences of up to N words. 2 gives chrF++.")
    ] = 0,
    lowercase: Annotated[
        bool, typer.Option("--lowercase", help="Ignore the difference between upper and lower case.")
    ] = False,
    tokenize: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The sacreBLEU tokenizer that splits text into words for BLEU, such as 13a, intl, zh, char or none. "
            "Default: chosen by the target language.",
        ),
    ] = None,
    glossary: common.Glossary = None,
    memory: common.Memory = None,
    options: dict[str, Any],
    encoding: common.Encoding = None,
    columns: common.Columns = None,
    engine: common.Engine = "torch",
    quantize: common.Quantize = "none",
    device: common.Device = "auto",
    no_cuda_graphs: common.NoCudaGraphs = False,
) -> None:
    """Score models or translations with BLEU and chrF.

    The scores are sacreBLEU's. If you give several models or files, each is compared with the first, with a
    significance test (paired bootstrap). Models come before files. Each test set gets its own scores, and so does each
    direction of a model that has several.

    \b
    Examples:
      mt evaluate runs/de --test corpus/test
      mt evaluate runs/old runs/new --test corpus/test --report report.html
      mt evaluate runs/de --test wmt14 --raw -o translations.txt
      mt evaluate --hyp old.de --hyp new.de --ref test.de -t de --ter --json
    """
    from mt.evaluation.table import as_text

    result = mt.evaluate(
        model,
        test=test,
        hyp=hyp,
        ref=ref,
        source_lang=source_lang,
        target_lang=target_lang,
        output=output,
        report=report,
        ter=ter,
        chrf_word_order=chrf_word_order,
        lowercase=lowercase,
        tokenize=tokenize,
        glossary=glossary,
        memory=memory,
        encoding=encoding,
        columns=columns,
        engine=engine,
        quantize=quantize,
        device=device,
        cuda_graphs=not no_cuda_graphs,
        **options,
    )
    if as_json:
        print(json.dumps(result, ensure_ascii=False, indent=2))
    else:
        common.print_report(as_text(result), output, report)
