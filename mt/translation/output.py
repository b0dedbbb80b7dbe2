"""Translating lines or a document, and writing the result."""

import bz2
import gzip
import json
import lzma
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from mt import console
from mt.files.writing import atomic_path
from mt.formats.documents import Document, check_language
from mt.translation.pipeline import Pipeline, Translation

COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Layout:
    json: bool
    nbest: bool

    def line(self, number: int, source: str, translations: list[Translation]) -> str:
        best = translations[0]
        if self.json:
            record: dict[str, object] = {"source": source, "translation": best.text, "score": best.score}
            if self.nbest:
                record["nbest"] = [{"translation": text, "score": score} for text, score in translations]
            # Some readers take these three for line ends, and JSON does not escape them.
            escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
            return json.dumps(record, ensure_ascii=False).translate(escapes)
        if self.nbest:
            return "\n".join(f"{number}\t{score:.4f}\t{text}" for text, score in translations)
        return best.text


@contextmanager
def opened(path: Path | None) -> Iterator[TextIO]:
    """The file appears only when it is complete. Without a path, this is stdout."""
    if path is None:
        yield sys.stdout
    else:
        opener = COMPRESSORS.get(path.suffix.lower(), open)
        with atomic_path(path) as partial, opener(partial, "wt", encoding="utf-8", newline="\n") as file:
            yield file


def write_lines(
    pipeline: Pipeline, batches: Iterable[list[str]], total: int | None, layout: Layout, out: TextIO
) -> None:
    done = 0
    with console.Progress("Translating", total, "lines") as progress:
        for batch in batches:
            results = zip(batch, pipeline.run(batch, progress), strict=True)
            lines = [layout.line(number, *result) for number, result in enumerate(results, done + 1)]
            done += len(batch)
            tqdm.write("\n".join(lines), file=out)  # keeps clear of the bar on a terminal
            out.flush()


def write_document(pipeline: Pipeline, document: Document, layout: Layout, out: TextIO) -> None:
    """With JSON, the scores go to stdout."""
    check_language(document, pipeline.target_lang)
    with console.Progress("Translating", len(document.sources), "texts") as progress:
        results = pipeline.run(document.sources, progress)
    out.write(document.fill([best.text for best, *_ in results], pipeline.target_lang))
    if layout.json:
        for number, (source, translations) in enumerate(zip(document.sources, results, strict=True), 1):
            print(layout.line(number, source, translations))
    console.say(f"Texts translated: {len(results):,}." if results else "Nothing in the file needed translating.")


def converse(pipeline: Pipeline, layout: Layout, out: TextIO) -> None:
    """Translate each line that is typed, until Ctrl-D or Ctrl-C."""
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` editing and a history)
    console.say(f"Type a text and press Enter. {'Ctrl-C' if sys.platform == 'win32' else 'Ctrl-D'} ends.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if not sys.stdout.isatty():  # `input` would write its prompt among the results
                print("> ", end="", file=sys.stderr, flush=True)
            write_lines(pipeline, [[input("> " if sys.stdout.isatty() else "")]], 1, layout, out)
    console.say("")
