"""Translating a file or a folder on disk, without losing an input or a translation that someone has reviewed.

All checks come before the translation, and the checks that need no model come before the model is loaded.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mt import console
from mt.corpus.reader import local_files
from mt.documents.folders import Folder, PlannedFile, anchors_linked_in, opened_in_groups
from mt.documents.service import Service
from mt.documents.summary import Summary
from mt.files.inputs import Input, read_document
from mt.files.outputs import check_outputs, has_content, write_output
from mt.files.overwriting import OverwriteGuard, digest
from mt.files.paths import DASH, plain_suffix
from mt.files.writing import remove_partial_files
from mt.formats.documents import TEXT, Format, check_output_name, choose_format, format_named, open_document
from mt.formats.reading import ReadOptions
from mt.settings.schema import DataSettings
from mt.storage.locating import model_files
from mt.text.direction import Direction
from mt.translation.results import Result
from mt.translation.translator import Options, Translator

OnWritten = Callable[[str, list[Result]], object]  # is given a file's name within its folder, and the file's results

_TABLES = ("csv", "tsv", "xlsx")


@dataclass(kw_only=True)
class Job:
    """One run of `mt translate`. The fields are that command's options."""

    model: str
    engine: str
    quantize: str
    device: str
    cuda_graphs: bool
    source_lang: str | None
    target_lang: str | None
    options: Options
    glossary: str | None
    memories: Sequence[str]
    format_name: str | None
    encoding: str | None
    columns: str | None
    output: Path
    review: Path | None
    overwrite: bool

    def check_file(self, source: Path | None, text_suffixes: Collection[str] = ()) -> Format:
        """Check the job for one input, and return the input's format.

        `source` is a file, a dash for stdin, or None for texts that the caller already has. `text_suffixes` are further
        suffixes that the output may have if the input is plain text, such as `.json` for results in JSON.
        """
        inputs = [source] if source else []
        check_outputs([self.output, self.review], [*inputs, *self._model_files])
        Translator.check_options(self.options)
        format = self._format_of(source)
        Translator.check_options(self.options, for_document=format is not TEXT)
        if self._named_format is not TEXT:  # With --format text, the user has said that the names mean nothing.
            suffixes = [plain_suffix(path.name) for path in inputs]
            suffixes += text_suffixes if format is TEXT else []
            suffixes += [f".{code}" for code in (self.source_lang, self.target_lang) if code]
            check_output_name(self.output, format, suffixes)
        return format

    def start_lines(self) -> tuple[Service, Summary]:
        """Prepare for plain text, which the caller translates and writes a batch of lines at a time."""
        return self._start([self.output], [TEXT])

    def translate_file(self, source: Path, format: Format, on_written: OnWritten) -> Summary:
        file = Input.of(source)
        content = read_document(file)
        # Running a command again must succeed if it gives the same document, but that is only known after translating.
        guard = OverwriteGuard(self.output, (digest(content), self._fingerprint()), overwrite=self.overwrite)
        guard.require_own()
        service, summary = self._start([self.output], [format])
        (translated,) = service.fill_documents([open_document(format, content, file.name, self._reading)])
        guard.require_same(translated.content)
        guard.remember(translated.content)
        write_output(self.output, translated.content)
        summary.add(translated.results)
        on_written("", translated.results)
        return summary

    def translate_folder(self, source: Path, on_written: OnWritten) -> Summary:
        """Translate the files whose outputs do not exist yet, so that a stopped job continues where it was."""
        Translator.check_options(self.options, for_document=self._named_format is not TEXT)
        folder = Folder(source, self.output)
        inputs = folder.list_files()
        files = folder.plan(inputs, self._named_format, self._reading)
        outputs = [file.output for file in files]
        check_outputs([*outputs, self.review], [*inputs, *self._model_files])
        service, summary = self._start(outputs, [file.format for file in files])
        reading = replace(self._reading, linked_anchors=anchors_linked_in(files, self.encoding))
        wanted = (file for file in files if self._is_wanted(file, summary))
        for group in opened_in_groups(wanted, reading):
            filled = service.fill_documents([each.document for each in group])
            for file, _, notices in group:
                name = file.source.relative_to(source).as_posix()
                console.say("\n".join([f"{name}:", *notices]))
                translated = next(filled)
                if self._is_wanted(file, summary):  # Someone may have written the file during the search.
                    write_output(file.output, translated.content)
                    summary.add(translated.results, name)
                    on_written(name, translated.results)
        return summary

    def write_review(self, summary: Summary) -> None:
        if self.review:
            write_output(self.review, summary.review_table())

    def _is_wanted(self, file: PlannedFile, summary: Summary) -> bool:
        """Return whether to write a folder's file. If its output is kept instead, the summary notes that."""
        if self.overwrite or not has_content(file.output):
            return True
        summary.kept_files.append(file.output)
        if file.output.stat().st_mtime < file.source.stat().st_mtime:
            summary.outdated_files.append(file.output)
        return False

    def _format_of(self, source: Path | None) -> Format:
        if self._named_format:
            return self._named_format
        if source is None or source == DASH:
            return TEXT
        file = Input.of(source)  # This refuses a missing file before the model is loaded.
        model_languages = [code for direction in self._translator.directions for code in direction]
        return choose_format(file, {self.source_lang, self.target_lang, *model_languages})

    def _start(self, outputs: list[Path], formats: Collection[Format]) -> tuple[Service, Summary]:
        """Load the glossary and the memories, after checking that no output would replace them."""
        translator = self._translator
        direction = self._reading.direction
        settings = DataSettings().for_direction(direction)
        names = self.memories if self.glossary is None else [self.glossary, *self.memories]
        check_outputs([*outputs, self.review], [path for name in names for path in local_files(name, settings)])
        remove_partial_files(outputs)

        translates_a_table = any(format.name in _TABLES for format in formats)
        columns = None if translates_a_table else self.columns  # If so, --columns describes that table.
        service = Service(translator, direction, self.options)
        if self.glossary is not None:
            service.glossary = translator.load_glossary(self.glossary, encoding=self.encoding, columns=columns)
        if self.memories:
            service.memory = translator.load_memory(self.memories, encoding=self.encoding, columns=columns)
        return service, service.new_summary(lists_flagged=self.review is not None)

    def _fingerprint(self) -> object:
        """Return what decides a translation besides its source, as far as that is known without reading any file."""
        weights = sorted((path.name, path.stat().st_mtime_ns) for path in self._model_files)
        return weights, self.quantize, self.source_lang, self.target_lang, self.options, self.glossary, self.memories

    @cached_property
    def _translator(self) -> Translator:
        return Translator.load(
            self.model,
            device=self.device,
            engine=self.engine,
            quantize=self.quantize,
            cuda_graphs=self.cuda_graphs,
            source_lang=self.source_lang,
            target_lang=self.target_lang,
        )

    @cached_property
    def _model_files(self) -> list[Path]:
        return model_files(self.model)

    @property
    def _named_format(self) -> Format | None:
        return format_named(self.format_name) if self.format_name else None

    @property
    def _reading(self) -> ReadOptions:
        direction = Direction(self._translator.source_lang, self._translator.target_lang)
        return ReadOptions(direction, encoding=self.encoding, columns=self.columns)
