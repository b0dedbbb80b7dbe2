"""`mt translate`."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TextIO

import typer

from mt.cli.options import Columns, Device, Encoding, Engine, Model, SourceLang, TargetLang
from mt.errors import MtError
from mt.files.writing import check_output


def translate(
    model: Model,
    text: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="Default: -i, or else stdin.")] = None,
    source: Annotated[
        Path | None,
        typer.Option("--input", "-i", metavar="FILE", help="Lines of text, or a PO, POT, XLIFF or SRT document."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    beam: Annotated[
        int | None, typer.Option(metavar="N", help="Beam width; 1 is greedy. Default: the model's, usually 5.")
    ] = None,
    nbest: Annotated[int | None, typer.Option(metavar="N", help="Give the N best translations, with scores.")] = None,
    length_penalty: Annotated[
        float | None, typer.Option(metavar="A", help="Higher favours longer output. Default: the model's, usually 1.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(metavar="N", help="Sentences translated at once.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line, with its score.")] = False,
    glossary: Annotated[
        str | None, typer.Option(metavar="FILE", help="Terms and their translations, in any corpus format.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Give each line to the model as it is.")] = False,
    sample: Annotated[bool, typer.Option("--sample", help="Draw at random instead of searching.")] = False,
    top_k: Annotated[int | None, typer.Option(metavar="K", help="Sample from the K likeliest tokens.")] = None,
    top_p: Annotated[
        float | None, typer.Option(metavar="P", help="Sample from the likeliest tokens that add up to P.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(metavar="T", help="Above 1 gives more varied samples. Default: 1.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Seed for sampling. Default: 1.")] = None,
    engine: Engine = "torch",
    device: Device = "auto",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Translate text, files and documents.

    Each line in gives one line out. Placeholders, tags, addresses, code and emoji come through unchanged.

    \b
    Examples:
      mt translate runs/de "A dog runs on the beach."
      mt translate runs/de -i news.en -o news.de --glossary terms.csv
      mt translate runs/de -i messages.pot -o de.po
      mt translate runs/de --nbest 3 --json < news.en
    """
    from mt.corpus.reader import local_files
    from mt.formats.documents import open_document
    from mt.settings.decoding import DecodingOptions
    from mt.settings.schema import DataSettings
    from mt.translation.glossary import load_glossary
    from mt.translation.output import Layout, converse, opened, write_document, write_lines
    from mt.translation.pipeline import Pipeline
    from mt.translation.translator import Translator

    options = DecodingOptions.checked(
        beam=beam, nbest=1 if nbest is None else nbest, length_penalty=length_penalty, batch_size=batch_size, raw=raw,
        sample=sample, top_k=top_k, top_p=top_p, temperature=temperature, seed=seed,
    )  # fmt: skip
    if text and source:
        raise MtError("Give either TEXT or -i, not both.")
    source = None if source == Path("-") else source
    if output and output != Path("-"):
        check_output(output, [source] if source else [output] if not text and _is_stream(output, sys.stdin) else [])
    output = None if output and _is_stream(output, sys.stdout) else output
    layout = Layout(as_json, nbest is not None)
    if document := open_document(source, output, encoding):
        if raw:
            raise MtError("--raw would lose a document's inline codes. Leave it out, or translate plain text.")
        if (as_json and not output) or (layout.nbest and not as_json):
            raise MtError("A document has no room for scores. Give -o for the document and --json to print them.")
    batches, total = (None, None) if document else _lines(text, source, encoding)
    loaded = Translator.load(model, device=device, engine=engine, source_lang=source_lang, target_lang=target_lang)
    terms = None
    if glossary is not None:
        settings = DataSettings(
            source_lang=loaded.source_lang, target_lang=loaded.target_lang, encoding=encoding, columns=columns
        )
        terms = load_glossary(glossary, settings)
        if output:
            check_output(output, local_files(glossary, settings))
    pipeline = Pipeline(loaded._engine, loaded._direction, options, terms)
    with opened(output) as out:
        if document:
            write_document(pipeline, document, layout, out)
        elif batches is None:
            converse(pipeline, layout, out)
        else:
            write_lines(pipeline, batches, total, layout, out)


def _is_stream(path: Path, stream: TextIO) -> bool:
    """Whether the path is `-`, or names the file that the shell has redirected the stream to."""
    try:
        return path == Path("-") or os.path.samestat(os.fstat(stream.fileno()), path.stat())
    except OSError:
        return False


def _lines(
    text: list[str] | None, source: Path | None, encoding: str | None
) -> tuple[Iterable[list[str]] | None, int | None]:
    """Batches of lines, and how many lines there are if that is known. A terminal has neither."""
    from mt import console
    from mt.files.text import read_lines, stream_lines
    from mt.translation.streams import arriving_batches, batches

    if text:
        if len(text) == 1 and "." in text[0] and os.path.isfile(text[0]):  # noqa: PTH113 (Path raises on a long text)
            console.warn(f"'{text[0]}' is translated as a text. For the file of that name, give -i {text[0]}")
        return batches(text), len(text)
    if source is None:
        if sys.stdin.isatty():
            return None, None
        # Python aborts at exit if a thread is still waiting inside the buffer of stdin, so read beneath it.
        pipe = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        return arriving_batches(stream_lines(pipe, "stdin", encoding)), None
    if source.exists() and not source.is_file() and not source.is_dir():
        return arriving_batches(read_lines(source, encoding)), None
    total = sum(1 for _ in read_lines(source, encoding))  # also finds a fault in the file before any long work
    return batches(read_lines(source, encoding)), total
