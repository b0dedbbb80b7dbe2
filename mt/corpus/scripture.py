"""Reading two translations of scripture in USFM as a corpus. Their verses are paired by book, chapter and number."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mt.corpus.kinds import ALIGN_COMMAND
from mt.corpus.versification import ENGLISH, ORIGINAL, Place, numbering_of, to_original
from mt.errors import MtError
from mt.files.inputs import Input
from mt.files.paths import plain_suffix
from mt.files.text import join_text
from mt.formats.documents import USFM
from mt.formats.notices import listed
from mt.formats.reading import Pair, ReadOptions, ReadReport, text_of
from mt.formats.unit import State
from mt.formats.usfm.document import is_draft, starts_as_usfm
from mt.formats.usfm.markers import without_word_alignment
from mt.formats.usfm.parser import Verse, parse_books
from mt.text.direction import SOURCE, TARGET
from mt.text.verses import reference

REPEATED = "repeated_verse"


class _Book(NamedTuple):
    file: str
    verses: list[Verse]
    is_draft: bool


class _PlacedVerse(NamedTuple):
    places: list[Place]
    side: int
    verse: Verse


def usfm_files(path: Path) -> list[Path]:
    """Return the USFM files of a folder. For a file, return that file, whatever it is."""
    if not path.is_dir():
        return [path]
    visible = [file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith(".")]
    if found := [file for file in visible if plain_suffix(file.name) in USFM.suffixes]:
        return found
    raise MtError(
        f"{path} is a folder with no USFM files. Give the name of a file. If the folder has documents, first pair "
        f"their sentences with those of their translations: {ALIGN_COMMAND}"
    )


def is_scripture(file: Input) -> bool:
    return file.suffix in USFM.suffixes or starts_as_usfm(file.head())


def verse_pairs(
    sides: Sequence[Sequence[Input]], chosen: Sequence[str], data: str, options: ReadOptions, report: ReadReport
) -> Iterator[Pair]:
    """Pair the verses of the source files and the target files: of the `chosen` books, or else of all."""
    report.format = "USFM"
    sources, targets = (_read_books(files, options, report) for files in sides)
    shared = [code for code in sources if code in targets]
    if not shared:
        raise MtError(
            f"{data} has no book on both sides. The source has {listed(list(sources))}, and the target has "
            f"{listed(list(targets))}."
        )
    if missing := [code for code in chosen if code not in shared]:
        raise MtError(f"{data} does not have {listed(missing)} on both sides. Choose from: {', '.join(shared)}.")
    unpaired = [code for code in (*sources, *targets) if code not in shared]
    if unpaired and not chosen:
        report.notify("books_left_out", data=data, books=unpaired)
    for number, code in enumerate(chosen or shared, 1):
        yield from _book_pairs(code, sources[code], targets[code], report)
        report.set_progress(number / len(chosen or shared))


def _read_books(files: Sequence[Input], options: ReadOptions, report: ReadReport) -> dict[str, _Book]:
    """Return the books that have verses, by their codes."""
    books: dict[str, _Book] = {}
    for file in files:
        text = without_word_alignment(join_text(text_of(file, options, report), file.name))
        for book in parse_books(text, file.name) if text.strip() else ():
            if not book.verses:
                continue
            if not book.code:
                raise MtError(rf"{file.name} does not say which book it is. Start it with a line such as \id RUT.")
            if book.code in books:
                raise MtError(f"{books[book.code].file} and {file.name} both have {book.code}. Remove one of them.")
            books[book.code] = _Book(file.name, book.verses, is_draft(text, book))
    report.set_progress(0)
    return books


def _book_pairs(code: str, source: _Book, target: _Book, report: ReadReport) -> Iterator[Pair]:
    name = f"{source.file}::{target.file}"
    for group in _groups(_placed_verses(code, source, target)):
        sources, targets = ([each for each in group if each.side == side] for side in (SOURCE, TARGET))
        line = sources[0].verse.line if sources else 0
        pair = Pair(_text(sources), _text(targets), name, line, _id(code, sources or targets))
        repeats = [(book, verse) for book, side in ((source, sources), (target, targets)) for verse in _repeats(side)]
        for book, verse in repeats[: int(not report.skipped[REPEATED])]:  # The first one shows what is meant.
            report.notify(REPEATED, file=book.file, line=verse.line, verse=verse.id)
        if repeats:
            report.skip(REPEATED, pair)
        elif source.is_draft or target.is_draft:
            report.skip(State.UNREVIEWED.value, pair)
        elif not pair.source or _places_with_text(sources) != _places_with_text(targets):
            report.skip(State.UNTRANSLATED.value, pair)
        else:
            yield pair


def _placed_verses(code: str, source: _Book, target: _Book) -> Iterator[_PlacedVerse]:
    """Give each verse its places. If the two books are numbered in different ways, use the original numbering."""
    last_verses = [_last_verses(source), _last_verses(target)]
    numberings = [numbering_of(code, each) for each in last_verses] if last_verses[0] != last_verses[1] else []
    for side, book in ((SOURCE, source), (TARGET, target)):
        is_renumbered = ORIGINAL in numberings and numberings[side] == ENGLISH
        for verse in book.verses:
            places = [(verse.chapter, part.number) for part in verse.parts]
            yield _PlacedVerse([to_original(code, place) if is_renumbered else place for place in places], side, verse)


def _last_verses(book: _Book) -> dict[int, int]:
    return dict(sorted((verse.chapter, verse.parts[-1].number) for verse in book.verses))


def _groups(verses: Iterable[_PlacedVerse]) -> Iterator[list[_PlacedVerse]]:
    """Group the verses that overlap. A range on one side so collects the single verses of the other."""
    group: list[_PlacedVerse] = []
    end = (0, 0)
    for each in sorted(verses, key=lambda each: min(each.places)):
        if group and min(each.places) > end:
            yield group
            group = []
        group.append(each)
        end = max(end, *each.places)
    yield group


def _repeats(verses: list[_PlacedVerse]) -> list[Verse]:
    """Return the verses whose number an earlier verse has too. Nothing says which of the two is the right one."""
    seen: Counter[object] = Counter()
    repeats = []
    for _, _, verse in sorted(verses, key=lambda each: each.verse.line):
        parts = [(verse.chapter, part) for part in verse.parts] if verse.passages else []
        if any(seen[part] for part in parts):
            repeats.append(verse)
        seen.update(parts)
    return repeats


def _places_with_text(verses: list[_PlacedVerse]) -> set[Place]:
    return {place for each in verses if each.verse.passages for place in each.places}


def _text(verses: list[_PlacedVerse]) -> str:
    return " ".join(each.verse.text for each in verses if each.verse.passages)


def _id(code: str, verses: list[_PlacedVerse]) -> str:
    first, last = verses[0].verse, verses[-1].verse
    if len(verses) == 1 or first.parts[0].number == last.parts[-1].number:
        return first.id
    chapter = "" if last.chapter == first.chapter else f"{last.chapter}:"
    return reference(code, first.chapter, f"{first.parts[0].number}-{chapter}{last.parts[-1].number}")
