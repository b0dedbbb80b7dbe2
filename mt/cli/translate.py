"""`mt translate`."""

import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from mt.cli import options as shared
from mt.cli.batches import arriving_batches, full_batches
from mt.cli.options import Columns, Device, Encoding, Engine, Ensemble, SourceLang, TargetLang
from mt.errors import MtError
from mt.files.paths import DASH, STDIN, is_stdout


def translate(
    model: Ensemble,
    text: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="Default: -i, or else stdin.")] = None,
    source: Annotated[
        Path | None,
        typer.Option("--input", "-i", metavar="FILE", help="Lines of text, or a PO, POT, XLIFF or SRT document."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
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
      mt translate runs/de -i messages.pot -o de.po --review check.csv
      mt translate runs/de --nbest 3 --json < news.en
      mt translate runs/a+runs/b -t quy --mbr -i news.es
    """
    from mt import Translator
    from mt.cli.output import Layout, interactive, write_document, write_lines
    from mt.cli.review import Review
    from mt.files.inputs import read_document
    from mt.files.outputs import check_outputs, open_output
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
    layout = Layout(json=as_json, nbest=nbest is not None)
    if text and source:
        raise MtError("Give either TEXT or -i, not both.")
    if source in (DASH, STDIN):
        source = None
    output = output or DASH
    outputs = [output, review]
    check_outputs(outputs, [*([] if text else [source or STDIN]), *model_files(model)])
    document_format = _document_format(source, output)
    Translator.check_options(options, for_document=bool(document_format))

    # The input is read before the model is loaded, so that a missing file is found at once.
    if source and document_format:
        if (layout.json and is_stdout(output)) or (layout.nbest and not layout.json):
            raise MtError("A document has no room for scores. Give -o for the document and --json to print them.")
        content = read_document(source)
    else:
        lines = _lines(text, source, encoding)

    translator = Translator.load(model, device=device, engine=engine, source_lang=source_lang, target_lang=target_lang)
    terms = None
    if glossary is not None:
        terms = translator.load_glossary(glossary, encoding=encoding, columns=columns)
        check_outputs(outputs, _glossary_files(glossary, translator.source_lang, translator.target_lang))

    to_check = Review(review, "text" if document_format else "line")
    if document_format:
        document = translator.translate_document(
            content, document_format, name=str(source), encoding=encoding, options=options, glossary=terms
        )
        write_document(document, layout, output, to_check)
    else:
        translate_lines = partial(translator.translate_segments, options=options, glossary=terms)
        with open_output(output) as out:
            if lines is None:
                interactive(translate_lines, layout, out, to_check)
            else:
                write_lines(translate_lines, lines.batches, lines.total, layout, out, to_check)
    to_check.close()


def _document_format(source: Path | None, output: Path) -> str | None:
    """None for plain text."""
    from mt.formats.documents import format_of_file

    source_format = format_of_file(source.name) if source else None
    if format_of_file(output.name) not in (source_format, None):
        raise MtError(
            f"{output} would not be a {output.suffix} file: the output is always of the same kind as the input. "
            f"Give -i a {output.suffix} file, or choose another name."
        )
    return source_format.name if source_format else None


def _glossary_files(glossary: str, source_lang: str, target_lang: str) -> list[Path]:
    from mt.corpus.reader import local_files
    from mt.settings.schema import DataSettings

    return local_files(glossary, DataSettings(source_lang=source_lang, target_lang=target_lang))


class _Lines(NamedTuple):
    batches: Iterable[list[str]]
    total: int | None = None  # not known for a pipe


def _lines(text: list[str] | None, source: Path | None, encoding: str | None) -> _Lines | None:
    """None if they are to be typed at a prompt."""
    from mt import console
    from mt.files.text import read_lines, stream_lines

    if text:
        if len(text) == 1 and "." in text[0] and os.path.isfile(text[0]):  # noqa: PTH113 (Path raises on a long text)
            console.warn(f"'{text[0]}' is translated as a text. For the file of that name, give -i {text[0]}")
        return _Lines(full_batches(text), len(text))
    if source is None:
        if sys.stdin.isatty():
            return None
        # Python aborts at exit if a thread is still waiting inside the buffer of stdin, so read beneath it.
        pipe = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        return _Lines(arriving_batches(stream_lines(pipe, "stdin", encoding)))
    is_pipe = source.exists() and not source.is_file() and not source.is_dir()
    if is_pipe:
        return _Lines(arriving_batches(read_lines(source, encoding)))
    total = sum(1 for _ in read_lines(source, encoding))  # also finds a fault in the file before any long work
    return _Lines(full_batches(read_lines(source, encoding)), total)
