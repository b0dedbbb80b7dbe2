"""An uploaded file, read and translated as `mt translate -i` does it."""

from collections.abc import Collection
from pathlib import PurePosixPath, PureWindowsPath

from mt.files.inputs import BLOCK, Input, read_within
from mt.files.paths import plain_name
from mt.files.text import decode_document, split_lines
from mt.formats.documents import FORMATS, format_of_file, is_table_without_header, open_document
from mt.formats.reading import ReadOptions
from mt.server import limits
from mt.server.catalogue import Service
from mt.server.downloads import Download
from mt.server.refusals import too_large
from mt.server.schemas import FileQuery
from mt.text.characters import UNPRINTABLE
from mt.text.direction import Direction
from mt.translation.pipeline import OnProgress

SUFFIXES = [".txt", *(suffix for each in FORMATS for suffix in each.suffixes)]
LONGEST_NAME = 120


class Upload:
    def __init__(self, query: FileQuery, languages: Collection[str]) -> None:
        """A file of lines may be named after one of the `languages`."""
        given = PureWindowsPath(UNPRINTABLE.sub("", query.file.filename or "")).name  # some clients send a whole path
        self.name = plain_name(given)[-LONGEST_NAME:] or "text.txt"
        self._encoding = query.encoding or None
        self._columns = query.columns or None
        content = read_within(Input.of_bytes(self.name, query.file.file.read()), limits.UPLOAD_BYTES)
        if content is None:
            raise too_large(f"{self.name} unpacks to more than the limit of {limits.UPLOAD_BYTES / 1e6:g} MB.")
        self._content = content
        head = content[:BLOCK]
        is_text = is_table_without_header(self.name, head)
        self._format = None if is_text else format_of_file(self.name, head, languages)

    def texts(self, direction: Direction) -> list[str]:
        """What there is to translate, within the limit."""
        if self._format is None:
            texts = list(split_lines([decode_document(self._content, self.name, self._encoding)], self.name))
        else:
            reading = ReadOptions(direction, encoding=self._encoding, columns=self._columns)
            document = open_document(self._format, self._content, self.name, reading)
            texts = [unit.source.plain_text() for unit in document.units]
        characters = sum(len(text) + 1 for text in texts)  # a blank line is work too
        if characters > limits.DOCUMENT_CHARACTERS:
            raise too_large(
                f"{self.name} has {characters:,} characters to translate, and the limit is "
                f"{limits.DOCUMENT_CHARACTERS:,}. Split it, or use mt translate."
            )
        return texts

    def translated(self, service: Service, progress: OnProgress) -> Download:
        texts = self.texts(service.own)
        arguments = {"progress": progress, **service.languages, **service.aids}
        if self._format is None:
            results = service.translator.translate_segments(texts, **arguments)
            content = "".join(result.translation + "\n" for result in results).encode()
        else:
            arguments |= {"name": self.name, "encoding": self._encoding, "columns": self._columns}
            content = service.translator.translate_document(self._content, self._format.name, **arguments).content
        return Download(self._name_in(service.direction), content)

    def _name_in(self, direction: Direction) -> str:
        """`film.de.srt` for `film.srt` or `film.en.srt`, and `news.de` for `news.en`."""
        path = PurePosixPath(self.name)
        suffix = {".pot": ".po", f".{direction.source}": ""}.get(path.suffix, path.suffix)
        stem = path.stem.removesuffix(f".{direction.source}")
        return f"{stem}.{direction.target}{suffix}"
