"""What `mt translate` does with each kind of input, once its options are known."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from mt import console
from mt.cli import folders
from mt.cli.batches import arriving_batches, full_batches
from mt.cli.kinds import TEXT, check_output_kind, format_of_input
from mt.cli.output import Layout, interactive, write_document, write_lines
from mt.cli.overwriting import OverwriteGuard
from mt.cli.review import Review
from mt.corpus.reader import local_files
from mt.errors import MtError
from mt.files.inputs import Input, read_document
from mt.files.outputs import check_outputs, has_content, open_output
from mt.files.paths import DASH, is_pipe, is_stdout
from mt.files.text import read_lines, stream_lines
from mt.files.writing import remove_partial_files
from mt.formats.documents import Format, format_named, suffix_of
from mt.formats.reading import ReadOptions
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.translation.glossary import Glossary
from mt.translation.results import TranslatedDocument
from mt.translation.translator import Translator

_TABLES = ("csv", "tsv", "xlsx")


class _Lines(NamedTuple):
    batches: Iterable[list[str]]
    total: int | None = None  # not known for a pipe


@dataclass(kw_only=True)
class Translating:
    load: Callable[[], Translator]
    model_files: list[Path]
    languages: tuple[str | None, str | None]
    """As the user gave them."""
    options: dict[str, Any]
    layout: Layout
    output: Path
    overwrite: bool
    review_path: Path | None
    format_name: str | None
    glossary: str | None
    memories: list[str]
    encoding: str | None
    columns: str | None

    def run(self, texts: list[str] | None, source: Path | None) -> None:
        if source and source.is_dir():
            self._folder(source)
            return
        check_outputs([self.output, self.review_path], [*([] if texts else [source or DASH]), *self.model_files])
        Translator.check_options(self.options)
        document_format = self._format_of(source)
        if texts and document_format:
            raise MtError("--format is for a file or for stdin, and not for TEXT.")
        remove_partial_files([self.output])
        review = self._one_document(source, document_format) if document_format else self._one_text(texts, source)
        review.close()

    def _format_of(self, source: Path | None) -> Format | None:
        if self.format_name:
            found = self._named_format
        elif source is None:
            found = None
        else:
            found = format_of_input(Input.of(source), self._all_languages)
        own = [suffix_of(source.name)] if source else []
        own += [] if found else self.layout.suffixes
        if found or not self.format_name:
            check_output_kind(self.output, found, self.languages, own)
        Translator.check_options(self.options, for_document=bool(found))
        return found

    @property
    def _all_languages(self) -> set[str | None]:
        """The languages of the command, and those of the model."""
        return {*self.languages, *(code for direction in self._translator.directions for code in direction)}

    @property
    def _named_format(self) -> Format | None:
        if self.format_name is None or self.format_name.lower() in (TEXT, "txt"):
            return None
        return format_named(self.format_name)

    def _one_text(self, texts: list[str] | None, source: Path | None) -> Review:
        lines = _lines(texts, source, self.encoding)
        aids = self._aids([self.output], self.columns)
        review = self._review("line", aids)
        translate = partial(self._translator.translate_segments, **aids)
        with open_output(self.output) as out:
            if lines is None:
                interactive(translate, self.layout, out, review)
            else:
                write_lines(translate, lines.batches, lines.total, self.layout, out, review)
        return review

    def _one_document(self, source: Path | None, document_format: Format) -> Review:
        self._check_room_for_scores()
        file = Input.of(source or DASH)
        content = read_document(file)
        guard = OverwriteGuard(self.output, content, self._settings(), overwrite=self.overwrite)
        guard.check_before_translating()
        aids = self._aids([self.output], None if document_format.name in _TABLES else self.columns)
        review = self._review("text", aids)
        document = self._document(content, file.name, document_format, aids)
        guard.check_before_writing(document.content)
        write_document(document, self.layout, self.output, review)
        return review

    def _settings(self) -> object:
        """Return what decides a translation besides its source, as far as that is known without reading any file."""
        weights = sorted((path.name, path.stat().st_mtime_ns) for path in self.model_files)
        return weights, self.languages, self.options, self.glossary, self.memories

    def _folder(self, folder: Path) -> None:
        if is_stdout(self.output):
            raise MtError(f"{folder} is a folder. Give -o the folder for its translations.")
        self._check_room_for_scores()
        Translator.check_options(self.options, for_document=True)
        inputs = folders.files_in(folder, self.output)
        files = [path for path in inputs if not folders.is_hidden(path.relative_to(folder))]
        wanted = [self._named_format] if self.format_name else []
        direction = Direction(self._translator.source_lang, self._translator.target_lang)
        reading = ReadOptions(direction, encoding=self.encoding, columns=self.columns)
        jobs = folders.plan_jobs(files, lambda path: self.output / path.relative_to(folder), wanted, reading)
        if not jobs:
            raise MtError(f"{folder} has no files that mt can translate.")
        outputs = [job.output for job in jobs]
        check_outputs([*outputs, self.review_path], [*inputs, *self.model_files])
        remove_partial_files(outputs)
        has_tables = any(job.format and job.format.name in _TABLES for job in jobs)
        aids = self._aids(outputs, None if has_tables else self.columns)
        review = self._review("text", aids)
        for_documents = {**aids, "linked_anchors": folders.anchors_linked_in(jobs, self.encoding)}
        kept = []
        for job in jobs:
            source, output, document_format = job
            if has_content(output) and not self.overwrite:
                kept.append(job)
                continue
            review.file = source.relative_to(folder).as_posix()
            console.say(f"{review.file}:")
            if document_format:
                document = self._document(read_document(Input.of(source)), str(source), document_format, for_documents)
            else:
                document = self._whole_text(source, aids)
            write_document(document, replace(self.layout, file=review.file), output, review)
        review.close()
        folders.report_kept(kept)

    def _check_room_for_scores(self) -> None:
        if (self.layout.json and is_stdout(self.output)) or (self.layout.nbest and not self.layout.json):
            raise MtError("A document has no room for scores. Give -o for the document and --json to print them.")

    @cached_property
    def _translator(self) -> Translator:
        return self.load()

    def _aids(self, outputs: list[Path], columns: str | None) -> dict[str, Any]:
        """The options, the glossary and the memory, as a Translator's methods take them."""
        translator = self._translator
        settings = DataSettings(source_lang=translator.source_lang, target_lang=translator.target_lang)
        names = self.memories if self.glossary is None else [self.glossary, *self.memories]
        check_outputs([*outputs, self.review_path], [path for name in names for path in local_files(name, settings)])
        aids: dict[str, Any] = {"options": self.options}
        if self.glossary is not None:
            aids["glossary"] = translator.load_glossary(self.glossary, encoding=self.encoding, columns=columns)
        if self.memories:
            aids["memory"] = translator.load_memory(self.memories, encoding=self.encoding, columns=columns)
        return aids

    def _review(self, unit: str, aids: dict[str, Any]) -> Review:
        glossary: Glossary | None = aids.get("glossary")
        return Review(
            self.review_path, unit, terms=None if glossary is None else len(glossary), has_memory="memory" in aids
        )

    def _document(self, content: bytes, name: str, kind: Format, aids: dict[str, Any]) -> TranslatedDocument:
        return self._translator.translate_document(
            content, kind.name, name=name, encoding=self.encoding, columns=self.columns, **aids
        )

    def _whole_text(self, source: Path, aids: dict[str, Any]) -> TranslatedDocument:
        results = self._translator.translate_segments(read_lines(source, self.encoding), **aids)
        content = "".join(result.translation + "\n" for result in results).encode()
        return TranslatedDocument(content, [replace(result, line=line) for line, result in enumerate(results, 1)])


def _lines(text: list[str] | None, source: Path | None, encoding: str | None) -> _Lines | None:
    """None if they are to be typed at a prompt."""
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
    if is_pipe(source):
        return _Lines(arriving_batches(read_lines(source, encoding)))
    total = sum(1 for _ in read_lines(source, encoding))  # also finds a fault in the file before any long work
    return _Lines(full_batches(read_lines(source, encoding)), total)
