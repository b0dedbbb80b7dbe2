"""Documents on the server: an upload is translated as `mt translate -i` does it, and then waits to be downloaded."""

import asyncio
import secrets
import time
from http import HTTPStatus
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from starlette.exceptions import HTTPException

from mt import console
from mt.documents.service import Service
from mt.documents.summary import Summary
from mt.files.inputs import Input, read_within
from mt.files.paths import plain_name
from mt.files.text import decode_document
from mt.formats.documents import TEXT, Document, choose_format, open_document
from mt.formats.reading import ReadOptions
from mt.server import limits
from mt.server.catalogue import Catalogue, client_direction
from mt.server.detection import Detect, most_likely, sample_of
from mt.server.errors import bad_request, busy, too_large
from mt.server.schemas import FileQuery
from mt.text.characters import UNPRINTABLE
from mt.text.direction import Direction
from mt.translation.pipeline import OnProgress

LONGEST_NAME = 120  # characters
TOKEN_BYTES = 24
FETCH_SECONDS = 5  # how long a server that is stopping waits for a new document to be fetched


class Download(NamedTuple):
    name: str
    content: bytes
    summary: Summary
    messages: list[str]
    """The notices and warnings that `mt translate` prints for this file. They may quote it, so never log them."""


def translate_upload(catalogue: Catalogue, service: Service | None, query: FileQuery, progress: OnProgress) -> Download:
    """Translate an uploaded file. If no service is given, the file's language is detected."""
    with console.recorded() as messages:
        upload = _Upload(query, catalogue.languages)
        with console.muted():  # Parsing the file a second time would repeat its notices.
            service = service or _detect_service(catalogue, upload, query.target)
        (translated,) = service.fill_documents([upload.open(service.direction)], progress)
    summary = service.new_summary()
    summary.add(translated.results)
    return Download(_translated_name(upload.name, client_direction(service)), translated.content, summary, messages)


class _Upload:
    def __init__(self, query: FileQuery, languages: list[str]) -> None:
        """Read the file. Its suffix may be one of the served `languages`, which means that it is plain text."""
        given = PureWindowsPath(UNPRINTABLE.sub("", query.file.filename or "")).name  # Some clients send a whole path.
        self.name = plain_name(given)[-LONGEST_NAME:] or "text.txt"
        self._encoding = query.encoding or None
        self._columns = query.columns or None
        file = Input.of_bytes(self.name, query.file.file.read())
        content = read_within(file, limits.UPLOAD_BYTES)
        if content is None:
            raise too_large(f"{self.name} unpacks to more than the limit of {limits.UPLOAD_BYTES / 1e6:g} MB.")
        self._content = content
        self._format = choose_format(file, languages)

    def open(self, direction: Direction) -> Document:
        """Parse the file, and refuse it if it has too much text to translate."""
        if self._format is TEXT and len(self._content) > limits.DOCUMENT_CHARACTERS:
            # Count before parsing, as millions of short lines would take gigabytes once they are units.
            with console.muted():
                self._check_size(len(decode_document(self._content, self.name, self._encoding)))
        reading = ReadOptions(direction, encoding=self._encoding, columns=self._columns)
        document = open_document(self._format, self._content, self.name, reading)
        self._check_size(sum(len(unit.source.plain_text()) + 1 for unit in document.units))  # A blank line is work too.
        return document

    def _check_size(self, characters: int) -> None:
        if characters > limits.DOCUMENT_CHARACTERS:
            raise too_large(
                f"{self.name} has {characters:,} characters to translate, and the limit is "
                f"{limits.DOCUMENT_CHARACTERS:,}. Split it, or use mt translate."
            )


def _detect_service(catalogue: Catalogue, upload: _Upload, target: str) -> Service:
    """Find the service for the language of an upload.

    If several languages are possible, this needs a parse of its own, as parsing depends on the source language.
    """
    source, *others = candidates = catalogue.sources_for(target)
    if others:
        sample = sample_of(unit.source.plain_text() for unit in upload.open(Direction("", target)).units)
        source = most_likely(Detect(catalogue, tuple(candidates)).rank(sample), sample).language
    service = catalogue.find_detected(source, target)
    if service is None:
        raise bad_request(f"{upload.name} seems to be in {source} already. If it is not, name its language.")
    return service


def _translated_name(name: str, direction: Direction) -> str:
    """Return `film.de.srt` for `film.srt` or `film.en.srt`, and `news.de` for `news.en`."""
    path = PurePosixPath(name)
    suffix = {".pot": ".po", f".{direction.source}": ""}.get(path.suffix, path.suffix)
    stem = path.stem.removesuffix(f".{direction.source}")
    return f"{stem}.{direction.target}{suffix}"


class Downloads:
    """Translated documents, which are kept in memory for a while under tokens that cannot be guessed."""

    def __init__(self) -> None:
        self._kept: dict[str, Download] = {}
        self._unfetched_since: dict[str, float] = {}

    def make_room(self) -> None:
        """Drop the oldest fetched documents until there is room for a new one, or else refuse the request.

        Call this before translating, so that no finished work is refused.
        """
        fetched = [token for token in self._kept if token not in self._unfetched_since]
        while self._is_full():
            if not fetched:
                raise busy()
            self._forget(fetched.pop(0))

    def add(self, download: Download) -> str:
        """Keep a document, and return its token."""
        token = secrets.token_urlsafe(TOKEN_BYTES)
        self._kept[token] = download
        self._unfetched_since[token] = time.monotonic()
        asyncio.get_running_loop().call_later(limits.DOWNLOAD_SECONDS, self._forget, token)
        return token

    def fetch(self, token: str) -> Download:
        if token not in self._kept:
            minutes = limits.DOWNLOAD_SECONDS // 60
            message = f"There is no such document. A translation is kept for {minutes} minutes. Send the file again."
            raise HTTPException(HTTPStatus.NOT_FOUND, message)
        self._unfetched_since.pop(token, None)
        return self._kept[token]

    @property
    def is_awaited(self) -> bool:
        """Whether a document is so new that its client is probably about to fetch it."""
        return any(time.monotonic() - since < FETCH_SECONDS for since in self._unfetched_since.values())

    def _is_full(self) -> bool:
        size = sum(len(download.content) for download in self._kept.values())
        return len(self._kept) >= limits.DOWNLOADS or size >= limits.DOWNLOAD_BYTES

    def _forget(self, token: str) -> None:
        self._kept.pop(token, None)
        self._unfetched_since.pop(token, None)
