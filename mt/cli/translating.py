"""The input and output of `mt translate`: reading lines from arguments, a file, a pipe or a prompt, and printing."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from mt import console
from mt.cli.batches import arriving_batches, full_batches
from mt.cli.common import json_line
from mt.documents.job import Job
from mt.documents.report import document_line, estimate_lines, reuse_lines
from mt.documents.service import Service
from mt.documents.summary import Summary
from mt.errors import MtError
from mt.files.outputs import open_output
from mt.files.paths import DASH, is_pipe, is_stdout
from mt.files.text import read_lines, stream_lines
from mt.formats.documents import TEXT
from mt.formats.notices import describe_counts
from mt.translation.flags import Flag
from mt.translation.results import Result

Batches = Iterable[list[str]]


@dataclass(frozen=True)
class Layout:
    """How results are printed, as --json and --nbest ask."""

    json: bool
    nbest: bool

    @property
    def suffixes(self) -> list[str]:
        """The suffixes that a file in this layout may have, besides those of plain text."""
        if self.json:
            return [".json", ".jsonl"]
        return [".tsv", ".csv"] if self.nbest else []

    def line(self, number: int, result: Result) -> str:
        if self.json:
            return self.json_line(result)
        if self.nbest:
            return "\n".join(f"{number}\t{each.score:.4f}\t{each.translation}" for each in result.nbest)
        return result.translation

    def json_line(self, result: Result, file: str = "") -> str:
        record = {"source": result.source, "translation": result.translation, "score": result.score}
        record |= {"estimate": result.estimate, "flags": result.flags, "origin": result.origin}
        if result.match:
            record["match"] = asdict(result.match)
        if file:
            record["file"] = file
        if result.line is not None:
            record |= {"id": result.id, "line": result.line}
        if self.nbest:
            record["nbest"] = [{"translation": each.translation, "score": each.score} for each in result.nbest]
        return json_line(record)

    def check_for_documents(self, output: Path) -> None:
        if (self.json and is_stdout(output)) or (self.nbest and not self.json):
            raise MtError(
                "Scores and alternatives cannot be written into a document. "
                "Give -o for the document, and --json to print them."
            )

    def print_document(self, file: str, results: list[Result]) -> None:
        """Report a document that has been written. With --json, print its results too."""
        if self.json:
            for result in results:
                print(self.json_line(result, file))
        console.say(document_line(results))


def run(job: Job, texts: list[str], source: Path, layout: Layout) -> None:
    """Translate the texts, or the source if there are none. The source is a file, a folder, or a dash for stdin."""
    noun = "Texts"
    if source != DASH and source.is_dir():
        layout.check_for_documents(job.output)
        summary = job.translate_folder(source, layout.print_document)
    elif (format := job.check_file(None if texts else source, layout.suffixes)) is TEXT:
        summary = _translate_lines(job, texts, source, layout)
        noun = "Lines"
    elif texts:
        raise MtError("--format is for a file or for stdin, and not for TEXT.")
    else:
        layout.check_for_documents(job.output)
        summary = job.translate_file(source, format, layout.print_document)
    job.write_review(summary)
    if source != DASH:
        for line in estimate_lines(summary):
            console.say(line)
    _print_summary(summary, noun, job.review)


def _translate_lines(job: Job, texts: list[str], source: Path, layout: Layout) -> Summary:
    """Translate plain text a batch at a time, so that input of any length needs little memory."""
    is_typed = not texts and source == DASH and _stdin_is_terminal()
    batches, total = ([], 0) if is_typed else _batches(texts, source, job.encoding)
    service, summary = job.start_lines()
    with open_output(job.output) as out:
        if is_typed:
            _prompt(lambda line: _write_lines(service, [[line]], 1, layout, out, summary))
        else:
            _write_lines(service, batches, total, layout, out, summary)
    return summary


def _stdin_is_terminal() -> bool:
    return sys.stdin.isatty()


def _batches(texts: list[str], source: Path, encoding: str | None) -> tuple[Batches, int | None]:
    """Return the lines in batches, and the number of lines. For a pipe, that number is None."""
    if texts:
        first = texts[0]
        if len(texts) == 1 and "." in first and os.path.isfile(first):  # noqa: PTH113 (Path raises on a long text)
            console.warn(f"'{first}' is translated as a text. To translate the file of that name, give -i {first}")
        return full_batches(texts), len(texts)
    if source == DASH:
        # Python aborts at exit if a thread is still waiting inside the buffer of stdin, so read the raw stream.
        pipe = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        return arriving_batches(stream_lines(pipe, "stdin", encoding)), None
    if is_pipe(source):
        return arriving_batches(read_lines(source, encoding)), None
    total = sum(1 for _ in read_lines(source, encoding))  # This also finds an error in the file before any long work.
    return full_batches(read_lines(source, encoding)), total


def _write_lines(
    service: Service, batches: Batches, total: int | None, layout: Layout, out: BinaryIO, summary: Summary
) -> None:
    """Write each batch as soon as it is translated."""
    written = 0
    with console.Progress("Translating", total, "lines") as bar:
        for batch in batches:
            results = _translate_batch(service, batch, bar)
            summary.add(results)
            lines = [layout.line(number, result) + "\n" for number, result in enumerate(results, written + 1)]
            written += len(batch)
            with tqdm.external_write_mode():  # On a terminal, this hides the progress bar meanwhile.
                out.write("".join(lines).encode())
                out.flush()


def _translate_batch(service: Service, batch: list[str], bar: console.Progress) -> list[Result]:
    return service.translate_texts(batch, lambda share: bar.advance(share * len(batch)))


def _prompt(answer: Callable[[str], None]) -> None:
    """Answer each line that is typed, until Ctrl-D or Ctrl-C."""
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` line editing and a history)
    end_key = "Ctrl-C" if sys.platform == "win32" else "Ctrl-D"
    console.say(f"Type a text and press Enter. To quit, press {end_key}.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            answer(_ask("> "))
    console.say("")


def _ask(prompt: str) -> str:
    if sys.stdout.isatty():
        return input(prompt)
    print(prompt, end="", file=sys.stderr, flush=True)  # `input` would write the prompt among the results.
    return input()


def _print_summary(summary: Summary, noun: str, review: Path | None) -> None:
    """Print the counts at the end, and fail if a kept file may be out of date. `noun` is "Lines" or "Texts"."""
    for line in reuse_lines(summary, noun):
        console.say(line)
    if summary.flagged:
        counts = describe_counts({flag: summary.flags[flag] for flag in Flag})
        where = f"{review} lists them" if review else "To list them, add --review FILE.csv"
        console.say(f"{noun} to check: {summary.flagged:,} of {summary.texts:,} ({counts}). {where}.")
    if summary.kept_files:
        kept = len(summary.kept_files)
        console.say(f"Files that already existed, and were kept: {kept:,}. Give --overwrite to replace them.")
    if summary.outdated_files:
        raise MtError(
            "These files were kept, but are older than their sources. Update them, or delete them and run the "
            "command again:\n  " + "\n  ".join(map(str, summary.outdated_files))
        )
