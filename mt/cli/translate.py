"""`mt translate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mt.cli import common
from mt.errors import MtError
from mt.files.paths import DASH


@common.with_decoding_flags
def translate(
    model: common.Ensemble,
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="Texts to translate. Without TEXT or -i, lines are read from stdin."),
    ] = None,
    *,
    source: Annotated[
        Path | None,
        typer.Option("-i", "--input", metavar="FILE", help="The text file, document or folder to translate."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="The file or folder to write. Default: stdout."),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite",
            help="Replace output documents that already exist. By default they are kept, in case someone has "
            "corrected them.",
        ),
    ] = False,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="The format of the input: text, po, xliff, srt, vtt, html, markdown, docx, json, android, strings, "
            "csv, tsv, xlsx or usfm. For a folder, only files of this format are translated. "
            "Default: chosen by the file's name.",
        ),
    ] = None,
    source_lang: common.SourceLang = None,
    target_lang: common.TargetLang = None,
    glossary: common.Glossary = None,
    memory: common.Memory = None,
    review: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv", help="Write a table of the translations that show signs of an error, the worst first."
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each translation as a line of JSON, with its scores and warnings.")
    ] = False,
    nbest: Annotated[
        int | None, typer.Option(metavar="N", help="Print the N best translations of each line, with their scores.")
    ] = None,
    options: dict[str, Any],
    encoding: common.Encoding = None,
    columns: common.Columns = None,
    engine: common.Engine = "torch",
    quantize: common.Quantize = "none",
    device: common.Device = "auto",
    no_cuda_graphs: common.NoCudaGraphs = False,
) -> None:
    """Translate text, documents and folders.

    Each line of plain text gives one line of output, and a document keeps its format. Placeholders, tags, addresses,
    file names and numbers are kept. At the end, the command counts the translations that you should check.

    \b
    Examples:
      mt translate runs/de "A dog runs on the beach."
      mt translate runs/de -i news.en -o news.de --glossary terms.csv
      mt translate runs/de -i messages.pot -o de.po --memory old.tmx --review check.csv
      mt translate runs/de -i docs/en -o docs/de
      mt translate runs/de --nbest 3 --json < news.en
      mt translate runs/a+runs/b -t quy --mbr -i news.es
    """
    from mt.cli.translating import Layout, run
    from mt.documents.job import Job

    if text and source:
        raise MtError("Give either TEXT or -i, not both.")
    job = Job(
        model=model,
        engine=engine,
        quantize=quantize,
        device=device,
        cuda_graphs=not no_cuda_graphs,
        source_lang=source_lang,
        target_lang=target_lang,
        options={**options, "nbest": nbest},
        glossary=glossary,
        memories=memory or [],
        format_name=format_name,
        encoding=encoding,
        columns=columns,
        output=output or DASH,
        review=review,
        overwrite=overwrite,
    )
    run(job, text or [], source or DASH, Layout(json=as_json, nbest=nbest is not None))
