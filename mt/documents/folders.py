"""Planning the translation of a folder: which files are translated, in which formats, and where they are written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mt import console
from mt.errors import MtError, UnfillableError
from mt.files.inputs import Input, read_document
from mt.files.outputs import check_output_folder
from mt.files.paths import is_hidden, is_stdout, plain_suffix
from mt.files.text import decode_document
from mt.formats.documents import Document, Format, choose_format, format_of_suffix, open_document
from mt.formats.markdown.anchors import linked_anchors
from mt.formats.notices import listed
from mt.formats.reading import ReadOptions
from mt.formats.text import is_text_name

NAMES_SHOWN = 5  # in one message
# Small files are translated together, until they have this much. A job that is stopped loses the work on one group.
GROUP_TEXTS = 1024
GROUP_BYTES = 2**22


class PlannedFile(NamedTuple):
    source: Path
    output: Path
    format: Format

    def read(self) -> bytes:
        return read_document(Input.of(self.source))

    def open(self, content: bytes, reading: ReadOptions) -> Document:
        return open_document(self.format, content, str(self.source), reading)


class OpenedFile(NamedTuple):
    file: PlannedFile
    document: Document
    notices: list[str]  # that parsing gave, and that are still to be shown


@dataclass
class Folder:
    source: Path
    output: Path

    def list_files(self) -> list[Path]:
        """List the files at any depth, except those in the output folder, which an earlier run wrote."""
        self._check_output()
        output = self.output.resolve()
        paths = [path for path in sorted(self.source.rglob("*")) if not path.parent.resolve().is_relative_to(output)]
        links = [str(path) for path in paths if path.is_symlink() and path.is_dir() and path.resolve() != output]
        if links:
            console.warn(f"Links to folders are not followed: {listed(links, NAMES_SHOWN)}.")
        return [path for path in paths if path.is_file()]

    def plan(self, files: list[Path], only_format: Format | None, reading: ReadOptions) -> list[PlannedFile]:
        """Choose the files to translate: those in `only_format` if that is given, or else those in any format.

        Each chosen file is parsed now, so that a malformed file stops the job before anything is written. The parsed
        documents are not kept, as they might not all fit in memory.
        """
        planned = []
        skipped = []
        for path in files:
            if is_hidden(path.relative_to(self.source)):
                continue
            try:
                file = self._plan_file(path, only_format, reading)
            except UnfillableError as error:
                console.warn(f"Skipped: {error}")
                continue
            if file:
                planned.append(file)
            else:
                skipped.append(path.name)
        if skipped:
            names = listed(skipped, NAMES_SHOWN)
            console.say(f"Files of other kinds, which are neither translated nor copied: {len(skipped):,} ({names}).")
        if not planned:
            raise MtError(f"{self.source} has no files that mt can translate.")
        return planned

    def _plan_file(self, path: Path, only_format: Format | None, reading: ReadOptions) -> PlannedFile | None:
        """Plan one file, or return None for a file of another kind."""
        languages = [reading.direction.source]
        suffix = plain_suffix(path.name)
        if not suffix:  # Files such as LICENSE and Makefile must not be translated.
            return None
        if not format_of_suffix(suffix) and not is_text_name(path.name, languages):
            return None
        format = choose_format(Input.of(path), languages)
        if only_format and format is not only_format:
            return None
        file = PlannedFile(path, self.output / path.relative_to(self.source), format)
        with console.muted():  # Any notice is shown later, when the file is translated.
            file.open(file.read(), reading)
        return file

    def _check_output(self) -> None:
        if is_stdout(self.output):
            raise MtError(f"{self.source} is a folder. Give -o the folder for its translations.")
        check_output_folder(self.output)
        if self.output.exists() and not self.output.is_dir():
            raise MtError(f"{self.output} is a file, but the input is a folder. Give -o a folder too.")
        if self.source.resolve().is_relative_to(self.output.resolve()):
            raise MtError(f"{self.output} contains the input, which writing could replace. Choose another folder.")


def opened_in_groups(files: Iterable[PlannedFile], reading: ReadOptions) -> Iterator[list[OpenedFile]]:
    """Parse the files, and yield them in groups that are large enough to fill the batches of a search."""
    group = []
    texts = size = 0
    for file in files:
        content = file.read()
        with console.recorded() as notices:
            document = file.open(content, reading)
        group.append(OpenedFile(file, document, notices))
        texts += len(document.units)
        size += len(content)
        if texts >= GROUP_TEXTS or size >= GROUP_BYTES:
            yield group
            group = []
            texts = size = 0
    if group:
        yield group


def anchors_linked_in(files: list[PlannedFile], encoding: str | None) -> set[str]:
    """Find the anchors that the Markdown files link to, so that a link to another file's heading still works."""
    anchors: set[str] = set()
    for file in files:
        if file.format.name == "markdown":
            with console.muted():
                anchors |= linked_anchors(decode_document(file.read(), str(file.source), encoding))
    return anchors
