"""How `mt translate` and `mt score` write their results, and the prompt."""

import io
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from mt import console
from mt.files.compression import open_output
from mt.translation.corpus_scores import ScoredPair
from mt.translation.results import Result, TranslatedDocument

Translate = Callable[..., list[Result]]  # Translator.translate_segments, with the user's options

# Some readers take these three for line ends, and JSON does not escape them.
_LINE_END_ESCAPES = {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}


@dataclass(frozen=True)
class Layout:
    json: bool
    nbest: bool

    def format(self, number: int, result: Result) -> str:
        if self.json:
            return self._as_json(result)
        if self.nbest:
            return "\n".join(f"{number}\t{each.score:.4f}\t{each.translation}" for each in result.nbest)
        return result.translation

    def _as_json(self, result: Result) -> str:
        record = {"source": result.source, "translation": result.translation, "score": result.score}
        if self.nbest:
            record["nbest"] = [asdict(alternative) for alternative in result.nbest]
        return _json_line(record)


def _json_line(record: Mapping[str, object]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_END_ESCAPES)


@contextmanager
def text_output(path: Path | None) -> Iterator[TextIO]:
    """The file appears only when it is complete. Without a path, this is stdout."""
    if path is None:
        yield sys.stdout
        return
    with open_output(path) as file, io.TextIOWrapper(file, encoding="utf-8", newline="\n") as text:
        yield text


def write_lines(
    translate: Translate, batches: Iterable[list[str]], total: int | None, layout: Layout, out: TextIO
) -> None:
    """Each batch is written as soon as it is translated. `total` is the number of lines, if that is known."""
    written = 0
    with console.Progress("Translating", total, "lines") as bar:
        for batch in batches:
            results = _translate_batch(translate, batch, bar)
            lines = [layout.format(number, result) for number, result in enumerate(results, written + 1)]
            written += len(batch)
            tqdm.write("\n".join(lines), file=out)  # keeps clear of the bar on a terminal
            out.flush()


def _translate_batch(translate: Translate, batch: list[str], bar: console.Progress) -> list[Result]:
    return translate(batch, progress=lambda share: bar.advance(share * len(batch)))


def write_document(document: TranslatedDocument, layout: Layout, path: Path | None) -> None:
    """Without a path, it goes to stdout. With JSON, the scores do."""
    if path is None:
        sys.stdout.buffer.write(document.content)
    else:
        with open_output(path) as file:
            file.write(document.content)
    if layout.json:
        for number, result in enumerate(document.results, 1):
            print(layout.format(number, result))
    if document.results:
        console.say(f"Texts translated: {len(document.results):,}.")
    else:
        console.say("Nothing in the file needed translating.")


def write_scores(pairs: Iterable[ScoredPair], *, as_json: bool) -> None:
    for pair in pairs:
        record = pair._asdict()
        cells = [f"{math.nan if pair.score is None else pair.score:.4f}", str(pair.line), pair.source, pair.target]
        if pair.alignment is None:
            del record["alignment"]
        else:
            cells.append(pair.alignment)
        tqdm.write(_json_line(record) if as_json else "\t".join(cells), file=sys.stdout)


def interactive(translate: Translate, layout: Layout, out: TextIO) -> None:
    """Translate each line that is typed, until Ctrl-D or Ctrl-C."""
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` editing and a history)
    end_key = "Ctrl-C" if sys.platform == "win32" else "Ctrl-D"
    console.say(f"Type a text and press Enter. {end_key} ends.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            write_lines(translate, [[_ask("> ")]], 1, layout, out)
    console.say("")


def _ask(prompt: str) -> str:
    if sys.stdout.isatty():
        return input(prompt)
    print(prompt, end="", file=sys.stderr, flush=True)  # `input` would write it among the results
    return input()
