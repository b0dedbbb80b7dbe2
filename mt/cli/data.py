"""`mt data`."""

from pathlib import Path
from typing import Annotated

import typer

from mt.cli.common import Columns, Encoding, print_report


def data(
    data: Annotated[str, typer.Argument(metavar="DATA", help="The corpus: sentences with their translations.")],
    source_lang: Annotated[
        str, typer.Option("-s", "--source-lang", metavar="CODE", help="The language to translate from, such as en.")
    ],
    target_lang: Annotated[
        str, typer.Option("-t", "--target-lang", metavar="CODE", help="The language to translate into, such as de.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="Write the pairs that are kept to this file, as JSON Lines."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a setting. For example, cleaning.ratio=false keeps pairs whose two sides differ "
            "greatly in length. Can be repeated.",
        ),
    ] = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Show what mt train would keep and drop from a corpus.

    DATA is a prefix (corpus/train means corpus/train.en and corpus/train.de), two text files (a.txt::b.txt), a Hugging
    Face data set (hf:owner/name), or one file with both languages: TSV, CSV, xlsx, JSON, JSON Lines, Parquet, TMX,
    XLIFF, PO or zip. Scripture is two USFM files or folders (en::amo), or some of their books (en::amo#GAL,JAS). A file
    may be compressed as gz, bz2, xz or zst. For other documents, use mt align first.

    \b
    Examples:
      mt data corpus/train -s en -t de
      mt data memory.tmx -s en -t de -o pairs.jsonl
      mt data phrases.xlsx -s en -t de --columns Text,Übersetzung --json
    """
    from mt.corpus.report import report_corpus
    from mt.settings.loading import load_settings
    from mt.text.direction import Direction

    flags = {
        "data.source_lang": source_lang,
        "data.target_lang": target_lang,
        "data.encoding": encoding,
        "data.columns": columns,
    }
    settings = load_settings(None, overrides or [], flags)
    report = report_corpus(data, settings.data, settings.cleaning, output)
    if as_json:
        print(report.as_json())
    else:
        print_report(report.as_text(Direction(source_lang, target_lang)), output)
