"""`mt align`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mt import console
from mt.cli.common import Device, Encoding, json_line
from mt.errors import MtError
from mt.files.paths import DASH, is_stdout

if TYPE_CHECKING:
    from mt.alignment.output import FoundLink


def align(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A document, or a folder of documents.")],
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="Its translation, or a folder of translations.")],
    source_lang: Annotated[
        str, typer.Option("-s", "--source-lang", metavar="CODE", help="The language of SOURCE, such as en.")
    ],
    target_lang: Annotated[
        str, typer.Option("-t", "--target-lang", metavar="CODE", help="The language of TARGET, such as sw.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="The corpus to write: .tsv, .tmx or .jsonl. Default: TSV on stdout."
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the corpus even if someone has changed it.")
    ] = False,
    review: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Write a table of the doubtful pairs and the sentences with no partner."),
    ] = None,
    by_lines: Annotated[
        bool, typer.Option("--lines", help="Take each line as one sentence, instead of finding the sentences.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each link as a line of JSON, also those that are left out.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="A model for these languages. It improves the links of short documents."),
    ] = None,
    encoding: Encoding = None,
    device: Device = "auto",
) -> None:
    """Turn a document and its translation into sentence pairs.

    It reads plain text, PDF, Word, HTML, Markdown, subtitles and every other format that mt translates. It needs no
    model, and works in any language. The pairs can be given to mt train as --train, or to mt translate as --memory.

    \b
    Examples:
      mt align guide.en.docx guide.sw.docx -s en -t sw -o pairs.tsv
      mt align film.en.srt film.fr.srt -s en -t fr -o film.tmx --review check.csv
      mt align docs/en docs/sw -s en -t sw -o pairs.jsonl --model runs/sw
    """
    from mt.alignment.job import Job
    from mt.text.direction import Direction

    if as_json and any(path and is_stdout(path) for path in (output, review)):
        raise MtError("--json prints on stdout, so no other output can go there. Give each output a file.")
    job = Job(
        direction=Direction(source_lang, target_lang),
        by_lines=by_lines,
        encoding=encoding,
        model=model,
        device=device,
        output=output or (None if as_json else DASH),
        review=review,
        overwrite=overwrite,
    )
    links = job.run(source, target)
    if as_json:
        for link in links:
            print(json_line(link.record()))
    _print_summary(links, output, review)


def _print_summary(links: "list[FoundLink]", output: Path | None, review: Path | None) -> None:
    from mt.alignment.output import Status, describe_left_out
    from mt.formats.notices import count_pairs

    kept = sum(link.status is Status.KEPT for link in links)
    is_written = output is not None and not is_stdout(output)
    console.say(f"Wrote {count_pairs(kept)} to {output}." if is_written else f"Found {count_pairs(kept)}.")
    if kept < len(links):
        where = f"{review} lists them" if review else "To list them, add --review FILE.csv"
        console.say(f"Left out: {len(links) - kept:,} ({describe_left_out(links)}). {where}.")
