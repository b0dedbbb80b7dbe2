"""Reading a document of any format as sentences."""

from collections.abc import Iterable
from pathlib import Path

from mt import console
from mt.alignment import tables
from mt.alignment.sentence import Line, Paragraph, Sentence
from mt.alignment.subtitles import subtitle_paragraphs
from mt.alignment.wrapped import paragraphs_of
from mt.errors import MtError, UnfillableError
from mt.files import limits
from mt.files.inputs import Input, read_document
from mt.files.paths import plain_suffix
from mt.formats import pdf
from mt.formats.documents import TEXT, choose_format, format_of_suffix, open_document
from mt.formats.reading import ReadOptions, ReadReport
from mt.formats.subtitles.srt import SrtDocument
from mt.formats.subtitles.webvtt import WebVttDocument
from mt.formats.text import is_text_name
from mt.text.direction import Direction
from mt.text.segment import Segment

PDF_SUFFIX = ".pdf"
# As documents, these formats give only the texts that lack a translation.
_READER_OF_FORMAT = {
    "csv": tables.delimited_paragraphs,
    "tsv": tables.delimited_paragraphs,
    "xlsx": tables.workbook_paragraphs,
    "po": tables.po_paragraphs,
    "xliff": tables.xliff_paragraphs,
}


def is_document(path: Path, languages: Iterable[str]) -> bool:
    """Tell by a file's name whether its format can be aligned."""
    suffix = plain_suffix(path.name)
    return suffix == PDF_SUFFIX or bool(format_of_suffix(suffix)) or is_text_name(path.name, list(languages))


def read_sentences(file: Input, language: str, *, encoding: str | None, by_lines: bool) -> list[Sentence]:
    """With `by_lines`, each line is one sentence. In a format that has no lines, each paragraph, cell or cue is."""
    options = ReadOptions(Direction(language, language), encoding=encoding)
    sentences: list[Sentence] = []
    for paragraph in _paragraphs(file, options, by_lines):
        sentences += paragraph.whole() if by_lines else paragraph.split(language)
        if len(sentences) > limits.SENTENCES_TO_ALIGN:
            raise limits.too_many_sentences(file.name)
    return sentences


def _paragraphs(file: Input, options: ReadOptions, by_lines: bool) -> Iterable[Paragraph]:
    content = read_document(file)
    if file.suffix == PDF_SUFFIX or content.startswith(pdf.MAGIC):
        pages = enumerate(pdf.read_pages(content, file.name), 1)
        return _of_lines([Line(number, text) for number, page in pages for text in page], by_lines)

    language = options.direction.source
    by_suffix = None if is_text_name(file.name, [language]) else format_of_suffix(file.suffix)
    try:
        format = by_suffix if by_suffix and by_suffix.name in _READER_OF_FORMAT else choose_format(file, [language])
    except UnfillableError:
        raise MtError(
            f"{file.name}: mt cannot align {file.suffix[1:].upper()} files. Save it as docx, HTML or PDF. "
            "If it is plain text, add .txt to its name."
        ) from None
    if read := _READER_OF_FORMAT.get(format.name):
        report = ReadReport()
        paragraphs = list(read(file, options, report))
        for notice in report.notices:
            console.say(str(notice))
        return paragraphs

    document = open_document(format, content, file.name, options)
    if format is TEXT:
        return _of_lines([Line(unit.line, unit.source.text) for unit in document.units], by_lines)
    if isinstance(document, SrtDocument | WebVttDocument):
        return subtitle_paragraphs(document.turns, joins_cues=not by_lines)
    return (Paragraph.at(unit.line, unit.source, unit.conventions) for unit in document.units)


def _of_lines(lines: list[Line], by_lines: bool) -> Iterable[Paragraph]:
    return (Paragraph.at(line.number, Segment(line.text)) for line in lines) if by_lines else paragraphs_of(lines)
