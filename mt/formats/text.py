"""Plain text as a format, and the file names that mean plain text."""

from collections.abc import Collection, Sequence

from mt.files.paths import plain_suffix
from mt.files.text import decode_document, line_end_of, split_lines
from mt.formats.reading import ReadOptions
from mt.formats.unit import Translation, Unit
from mt.text.languages import SOURCE_CODES, TARGET_CODES, matching_labels
from mt.text.segment import Segment

# The files of a corpus are named after their side, their split, or the last tool that processed them.
_SIDES = (*SOURCE_CODES, *TARGET_CODES, "ref", "hyp")
_SPLITS = ("train", "valid", "dev", "devtest", "test")
_PROCESSING = ("raw", "clean", "norm", "tok", "detok", "tc", "true", "lc", "bpe", "sp")
TEXT_SUFFIXES = frozenset(("", "txt", "text", *_SIDES, *_SPLITS, *_PROCESSING))


class PlainTextDocument:
    """A file in which each line is a unit. It is written in UTF-8, with the line ends that it had."""

    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        text = decode_document(content, name, options.encoding)
        self._line_end = line_end_of(text)
        self.units = [Unit("", number, Segment(line)) for number, line in enumerate(split_lines([text], name), 1)]

    def write(self, translations: Sequence[Translation]) -> bytes:
        return "".join(translation.segment.text + self._line_end for translation in translations).encode()


def is_text_name(name: str, languages: Collection[str | None]) -> bool:
    """Tell whether a name has no suffix, a suffix of text files, or one of the language codes, as `news.de` has.

    No other file is read as plain text, because translating it line by line could destroy its structure.
    """
    suffix = plain_suffix(name).removeprefix(".")
    if suffix in TEXT_SUFFIXES:
        return True
    return any(matching_labels(code, [suffix]) for code in languages if code)
