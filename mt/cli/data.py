"""`mt data`."""

from pathlib import Path
from typing import Annotated

import typer

from mt.cli.options import Columns, Encoding


def data(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A file with both languages, a prefix, a.txt::b.txt or hf:owner/name.")
    ],
    source_lang: Annotated[
        str, typer.Option("--source-lang", "-s", metavar="CODE", help="Language to translate from.")
    ],
    target_lang: Annotated[
        str, typer.Option("--target-lang", "-t", metavar="CODE", help="Language to translate into.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the clean pairs as JSON Lines.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Turn a rule off: cleaning.ratio=false.")
    ] = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Show what the trainer would read from a corpus, and what it would drop.

    Reads parallel text, TSV, CSV, xlsx, JSON, JSON Lines, Parquet, TMX, XLIFF, PO and zip, also as gz, bz2, xz or zst.

    \b
    Examples:
      mt data corpus/train -s en -t de
      mt data memory.tmx -s en -t de -o pairs.jsonl
      mt data phrases.xlsx -s en -t de --columns Text,Übersetzung --json
    """
    from mt.cli.reports import print_report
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
