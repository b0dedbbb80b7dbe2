"""Reading two files of an app, such as `en.json::de.json`, as a corpus. Their texts are paired by key."""

import re
from collections.abc import Iterator
from zlib import crc32

from mt.errors import MtError
from mt.files.inputs import Input, read_document
from mt.formats.apps.android import read_android
from mt.formats.apps.apple import read_apple_strings
from mt.formats.apps.json import read_json_messages
from mt.formats.apps.keyed import Messages, ReadMessages
from mt.formats.passages import Passage, line_finder
from mt.formats.plurals import CATEGORIES
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.unit import State, label_of
from mt.text.characters import is_blank
from mt.text.segment import SpanKind

_READER_OF_SUFFIX: dict[str, ReadMessages] = {
    **dict.fromkeys((".json", ".jsonc", ".arb"), read_json_messages),
    ".xml": read_android,
    ".strings": read_apple_strings,
}
_MARKER_OF_SUFFIX = {".arb": b"{", ".xml": b"<resources"}  # Other kinds of file have these suffixes too.
_TAG = re.compile(r"<[^<>]*+>")


def has_keys(file: Input) -> bool:
    """Tell whether the file is an app's file of texts with keys."""
    marker = _MARKER_OF_SUFFIX.get(file.suffix, b"")
    return file.suffix in _READER_OF_SUFFIX and marker in file.head().replace(b"\0", b"")


def keyed_pairs(source_file: Input, target_file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    """Pair the texts that have the same key. A plural form that only the target has translates the source's `other`."""
    report.format = "texts paired by key"
    name = f"{source_file.name}::{target_file.name}"
    sources = _read(source_file, options)
    targets = _read(target_file, options)
    originals = sources.by_key()
    translations = targets.by_key()
    for plural in sources.plurals:
        for key in filter(translations.__contains__, map(plural.key_of, CATEGORIES)):
            originals.setdefault(key, plural.forms["other"].passage)
    if originals and translations and originals.keys().isdisjoint(translations):
        raise MtError(f"{name}: the two files have no key in common. Give a file and its own translation.")
    line_at = line_finder(sources.text)
    for key, original in originals.items():
        target = _corpus_text(translations[key], options) if key in translations else ""
        pair = Pair(_corpus_text(original, options), target, name, line_at(original.start), key)
        if is_blank(pair.source) or is_blank(pair.target):
            report.skip(State.UNTRANSLATED.value, pair)
        else:
            yield pair
    for key in sorted(translations.keys() - originals.keys()):
        report.skip(State.OBSOLETE.value, Pair("", _corpus_text(translations[key], options), name, 0, key))


def _read(file: Input, options: ReadOptions) -> Messages:
    return _READER_OF_SUFFIX[file.suffix](read_document(file), file.name, options)


def _corpus_text(passage: Passage, options: ReadOptions) -> str:
    """Return the text without its tags. For a translation memory, each inline code becomes a label."""
    first, *others = passage.source.texts_between_codes()
    parts = [first]
    for mark, following in zip(passage.marks, others, strict=True):
        written = passage.file_text[mark.start : mark.end]
        if options.for_memory:
            shown = label_of(mark.kind, crc32(written.encode()))
        else:
            is_break = mark.kind in (SpanKind.BREAK, SpanKind.LINE_BREAK)
            shown = " " if is_break else passage.read(_TAG.sub("", written))
        parts += [shown, following]
    return "".join(parts)
