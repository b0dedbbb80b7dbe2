"""How `mt translate` and `mt score` write their results, and the prompt."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from mt import console
from mt.cli.review import Review
from mt.files.outputs import write_output
from mt.translation.flags import is_untranslated
from mt.translation.results import Result, TranslatedDocument
from mt.translation.scoring import ScoredPair

Translate = Callable[..., list[Result]]  # Translator.translate_segments, with the user's options

# Some readers take these three for line ends, and JSON does not escape them.
_LINE_END_ESCAPES = {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}


@dataclass(frozen=True)
class Layout:
    json: bool
    nbest: bool
    file: str | None = None
    """Which of a folder's is being translated."""

    @property
    def suffixes(self) -> list[str]:
        """Of a file that holds lines in this layout."""
        if self.json:
            return [".json", ".jsonl"]
        return [".tsv", ".csv"] if self.nbest else []

    def format(self, number: int, result: Result) -> str:
        if self.json:
            return self._as_json(result)
        if self.nbest:
            return "\n".join(f"{number}\t{each.score:.4f}\t{each.translation}" for each in result.nbest)
        return result.translation

    def _as_json(self, result: Result) -> str:
        record = {"source": result.source, "translation": result.translation, "score": result.score}
        record |= {"flags": result.flags, "origin": result.origin}
        if result.match:
            record["match"] = asdict(result.match)
        if self.file is not None:
            record["file"] = self.file
        if result.line is not None:
            record |= {"id": result.id, "line": result.line}
        if self.nbest:
            record["nbest"] = [asdict(alternative) for alternative in result.nbest]
        return _json_line(record)


def _json_line(record: Mapping[str, object]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_END_ESCAPES)


def write_lines(
    translate: Translate, batches: Iterable[list[str]], total: int | None, layout: Layout, out: BinaryIO, review: Review
) -> None:
    """Each batch is written as soon as it is translated. `total` is the number of lines, if that is known."""
    written = 0
    with console.Progress("Translating", total, "lines") as bar:
        for batch in batches:
            lines = []
            for number, result in enumerate(_translate_batch(translate, batch, bar), written + 1):
                lines.append(layout.format(number, result) + "\n")
                review.add(number, result)
            written += len(batch)
            with tqdm.external_write_mode():  # keeps clear of the bar on a terminal
                out.write("".join(lines).encode())
                out.flush()


def _translate_batch(translate: Translate, batch: list[str], bar: console.Progress) -> list[Result]:
    return translate(batch, progress=lambda share: bar.advance(share * len(batch)))


def write_document(document: TranslatedDocument, layout: Layout, path: Path, review: Review) -> None:
    """With JSON, the results go to stdout."""
    write_output(path, document.content)
    for number, result in enumerate(document.results, 1):
        review.add(result.line or number, result)
        if layout.json:
            print(layout.format(number, result))
    copies = sum(is_untranslated(result.flags) for result in document.results)
    if not document.results:
        console.say("Nothing in the file needed translating.")
        return
    left = f" Left as in the source, wholly or in part: {copies:,}." if copies else ""
    console.say(f"Texts translated: {len(document.results) - copies:,}.{left}")


def write_scores(pairs: Iterable[ScoredPair], *, as_json: bool) -> None:
    for pair in pairs:
        record = pair._asdict()
        cells = [f"{math.nan if pair.score is None else pair.score:.4f}", str(pair.line), pair.source, pair.target]
        if pair.alignment is None:
            del record["alignment"]
        else:
            cells.append(pair.alignment)
        tqdm.write(_json_line(record) if as_json else "\t".join(cells), file=sys.stdout)


def interactive(translate: Translate, layout: Layout, out: BinaryIO, review: Review) -> None:
    """Translate each line that is typed, until Ctrl-D or Ctrl-C."""
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` editing and a history)
    end_key = "Ctrl-C" if sys.platform == "win32" else "Ctrl-D"
    console.say(f"Type a text and press Enter. {end_key} ends.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            write_lines(translate, [[_ask("> ")]], 1, layout, out, review)
    console.say("")


def _ask(prompt: str) -> str:
    if sys.stdout.isatty():
        return input(prompt)
    print(prompt, end="", file=sys.stderr, flush=True)  # `input` would write it among the results
    return input()
