"""`mt translate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from mt.cli import options as shared
from mt.cli.options import Columns, Device, Encoding, Engine, Ensemble, SourceLang, TargetLang
from mt.errors import MtError
from mt.files.paths import DASH


def translate(
    model: Ensemble,
    text: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="Default: -i, or else stdin.")] = None,
    source: Annotated[
        Path | None,
        typer.Option("--input", "-i", metavar="FILE", help="Lines of text, a document, or a folder of them."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace documents that already exist. Default: keep them.")
    ] = False,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="Default: by the file's name. One of text, po, xliff, srt, vtt, html, markdown, docx, json, android, "
            "strings, csv, tsv and xlsx.",
        ),
    ] = None,
    beam: shared.Beam = None,
    nbest: Annotated[int | None, typer.Option(metavar="N", help="Give the N best translations, with scores.")] = None,
    length_penalty: shared.LengthPenalty = None,
    mbr: shared.Mbr = None,
    mbr_samples: shared.MbrSamples = None,
    batch_size: shared.BatchSize = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line, with its score and flags.")] = False,
    review: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="List the translations to check, the worst first.")
    ] = None,
    glossary: shared.Glossary = None,
    memory: shared.Memory = None,
    protect: shared.Protect = None,
    raw: shared.Raw = False,
    sample: shared.Sample = False,
    top_k: shared.TopK = None,
    top_p: shared.TopP = None,
    temperature: shared.Temperature = None,
    seed: shared.Seed = None,
    engine: Engine = "torch",
    device: Device = "auto",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Translate text, files and documents.

    Each line in gives one line out. Placeholders, tags, addresses, file names and numbers come through, and
    doubtful translations are flagged.

    \b
    Examples:
      mt translate runs/de "A dog runs on the beach."
      mt translate runs/de -i news.en -o news.de --glossary terms.csv
      mt translate runs/de -i messages.pot -o de.po --memory old.tmx --review check.csv
      mt translate runs/de -i docs/en -o docs/de
      mt translate runs/de --nbest 3 --json < news.en
      mt translate runs/a+runs/b -t quy --mbr -i news.es
    """
    from mt import Translator
    from mt.cli.output import Layout
    from mt.cli.translating import Translating
    from mt.storage.locating import model_files

    options = {
        "beam": beam,
        "nbest": nbest,
        "length_penalty": length_penalty,
        "mbr": mbr,
        "mbr_samples": mbr_samples,
        "batch_size": batch_size,
        "protect": protect or None,
        "raw": raw,
        "sample": sample,
        "top_k": top_k,
        "top_p": top_p,
        "temperature": temperature,
        "seed": seed,
    }
    if text and source:
        raise MtError("Give either TEXT or -i, not both.")
    translating = Translating(
        load=partial(
            Translator.load, model, device=device, engine=engine, source_lang=source_lang, target_lang=target_lang
        ),
        model_files=model_files(model),
        languages=(source_lang, target_lang),
        options=options,
        layout=Layout(json=as_json, nbest=nbest is not None),
        output=output or DASH,
        overwrite=overwrite,
        review_path=review,
        format_name=format_name,
        glossary=glossary,
        memories=memory or [],
        encoding=encoding,
        columns=columns,
    )
    translating.run(text, None if source == DASH else source)
