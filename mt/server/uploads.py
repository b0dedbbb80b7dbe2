"""An uploaded file, which is read, refused and translated by the code of `mt translate -i`."""

from collections.abc import Collection
from pathlib import PureWindowsPath
from typing import NamedTuple

from mt import console
from mt.documents.report import document_line, estimate_lines, reuse_lines
from mt.documents.service import Service
from mt.errors import MtError, TooLargeError
from mt.files.inputs import Input, read_within
from mt.files.paths import plain_name, plain_suffix
from mt.formats.documents import Document, Format, choose_format, open_document
from mt.formats.reading import ReadOptions
from mt.server import limits
from mt.server.catalogue import Catalogue
from mt.server.detection import Detector
from mt.server.downloads import Download
from mt.server.schemas import AUTO, FileQuery
from mt.server.sizes import check_characters, check_size
from mt.text.characters import UNPRINTABLE
from mt.text.direction import Direction
from mt.text.languages import display_names, matching_labels
from mt.translation.pipeline import OnProgress
from mt.translation.results import Result

LONGEST_NAME = 120  # characters


class TranslatedUpload(NamedTuple):
    download: Download
    is_changed: bool
    warnings: list[str]
    """What `mt translate` warns of for this file. These may quote it, so never log them."""
    notes: list[str]
    """The counts that it prints."""
    review: str | None
    """The table of the texts to check, as CSV."""


class Upload:
    """The file of a request. It stays on the disk while it waits for its turn, and each step reads it again."""

    def __init__(self, query: FileQuery, catalogue: Catalogue) -> None:
        given = PureWindowsPath(UNPRINTABLE.sub("", query.file.filename or "")).name  # Some clients send a whole path.
        self._name = plain_name(given)[-LONGEST_NAME:] or "text.txt"
        self._query = query
        self._catalogue = catalogue
        self._service = None if query.source.lower() == AUTO else catalogue.find(query.source, query.target)

    def check(self) -> None:
        """Refuse a file of an unknown kind, or one that is past a limit. This is quick, and needs no turn."""
        with console.muted():
            content, format = self._read()
            check_size(content, self._name, format)

    def translate(self, detector: Detector, progress: OnProgress | None) -> TranslatedUpload:
        with console.muted():  # Reading the file a second time would repeat its notices.
            service = self._service or self._detect_service(detector)
        with console.recorded() as messages:
            (translated,) = service.fill_documents([self._open(service.direction)], progress)
        name = _translated_name(self._name, self._catalogue.direction_of(service))
        return _with_report(Download(name, translated.content), service, translated.results, messages)

    def _read(self) -> tuple[bytes, Format]:
        """Return the content and the format. A suffix that is the source language means plain text."""
        stream = self._query.file.file
        stream.seek(0)
        file = Input.of_bytes(self._name, stream.read())
        sources: Collection[str] = [self._service.direction.source] if self._service else self._catalogue.sources
        format = choose_format(file, sources)
        content = read_within(file, limits.UPLOAD_BYTES)
        if content is None:
            raise TooLargeError(f"{self._name} unpacks to more than the limit of {limits.UPLOAD_BYTES / 1e6:g} MB.")
        return content, format

    def _open(self, direction: Direction) -> Document:
        content, format = self._read()
        reading = ReadOptions(direction, encoding=self._query.encoding or None, columns=self._query.columns or None)
        document = open_document(format, content, self._name, reading)
        # The bytes do not show all of the text: an attribute is inside a tag, and many cells may share one string.
        check_characters(sum(len(unit.source.plain_text()) for unit in document.units), self._name, format)
        return document

    def _detect_service(self, detector: Detector) -> Service:
        """Find the service for the file's language. This needs a parse of its own, as parsing uses the language."""
        target = self._query.target
        units = self._open(Direction("", target)).units
        service, _ = detector.service_for((unit.source.plain_text() for unit in units), target)
        if service is None:
            name, _ = display_names(target)
            raise MtError(f"{self._name} seems to have nothing to translate into {name}. If it has, name its language.")
        return service


def _with_report(download: Download, service: Service, results: list[Result], messages: list[str]) -> TranslatedUpload:
    if not results:
        return TranslatedUpload(download, False, [document_line(results), *messages], [], None)
    summary = service.new_summary(lists_flagged=True)
    summary.add(results)
    warnings = list(messages)
    notes = [*estimate_lines(summary), *reuse_lines(summary, "Texts")]
    if summary.untranslated:
        warnings.insert(0, document_line(results))
    else:
        notes.insert(0, document_line(results))
    review = None
    if summary.flagged:
        warnings.append(f"Texts to check: {summary.flagged:,} of {summary.texts:,}.")
        review = summary.review_table().decode()
    is_changed = any(result.translation != result.source for result in results)
    return TranslatedUpload(download, is_changed, warnings, notes, review)


def _translated_name(name: str, direction: Direction) -> str:
    """Return `film.de.srt` for `film.srt` and `film.en.srt`, `de.po` for `de.po`, and `news.de` for `news.en`."""
    suffix = plain_suffix(name)
    parts = name[: len(name) - len(suffix)].split(".")
    if matching_labels(direction.source, [suffix[1:]]):
        suffix = ""
    elif parts[-1].replace("_", "-").lower() in (direction.source.lower(), direction.target.lower()):
        parts.pop()
    return ".".join([*parts, direction.target]) + (".po" if suffix == ".pot" else suffix)
