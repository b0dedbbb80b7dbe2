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

    Reads parallel text, TSV, CSV, xlsx, JSON, JSON Lines, Parquet, TMX, XLIFF, PO and zip, also as gz, bz2 or xz.

    \b
    Examples:
      mt data corpus/train -s en -t de
      mt data memory.tmx -s en -t de -o pairs.jsonl
      mt data phrases.xlsx -s en -t de --columns Text,Übersetzung --json
    """
    from mt.corpus.survey import survey
    from mt.settings.loading import load_settings

    given = {"source_lang": source_lang, "target_lang": target_lang, "encoding": encoding, "columns": columns}
    settings = load_settings(None, overrides or [], {f"data.{key}": value for key, value in given.items()})
    found = survey(data, settings.data, settings.cleaning, output)
    print(found.as_json() if as_json else found.as_text(source_lang, target_lang))
