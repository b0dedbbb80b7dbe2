"""Pairing the files of two folders by their names, less the codes of the two languages and the suffix."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mt.alignment.reading import is_document
from mt.files.paths import is_hidden, plain_name, plain_suffix
from mt.text.direction import SOURCE, TARGET, Direction
from mt.text.languages import SOURCE_CODES, TARGET_CODES, language_named, names_other_language

_WORD = re.compile(r"[^\W_]+")
_VARIETY = re.compile(r"[A-Z]{2}|Hans|Hant|Latn|Cyrl|Arab|419")  # after a language's code, as in pt-BR


class FilePairs(NamedTuple):
    pairs: list[tuple[Path, Path]]
    unpaired: list[Path]


class _File(NamedTuple):
    path: Path
    key: tuple[str, ...]
    sides: frozenset[int]
    """The sides whose language its name has."""


def pair_files(source: Path, target: Path, direction: Direction) -> FilePairs:
    """Pair the documents at any depth. The two folders may be the same, or one may be inside the other."""
    listings = [list(_files(source, target)), list(_files(target, source))]
    by_key: dict[tuple[str, ...], tuple[list[_File], list[_File]]] = defaultdict(lambda: ([], []))
    for side, folder in ((SOURCE, source), (TARGET, target)):
        for path in listings[side]:
            if is_document(path, [direction.language(side)]):
                file = _described(path, folder, direction)
                by_key[file.key][side].append(file)
    pairs = [pair for sources, targets in by_key.values() for pair in _pairs_with_one_key(sources, targets)]
    paired = {path for pair in pairs for path in pair}
    unpaired = [path for path in dict.fromkeys(listings[SOURCE] + listings[TARGET]) if path not in paired]
    return FilePairs(sorted(pairs), unpaired)


def _files(folder: Path, other: Path) -> Iterator[Path]:
    inner = other.resolve()
    has_other_inside = folder.resolve() in inner.parents
    for path in sorted(folder.rglob("*")):
        is_others = has_other_inside and path.resolve().is_relative_to(inner)
        if path.is_file() and not is_hidden(path.relative_to(folder)) and not is_others:
            yield path


def _described(path: Path, folder: Path, direction: Direction) -> _File:
    name = PurePosixPath(plain_name(path.relative_to(folder).as_posix()))
    is_suffix_a_label = _side_of(name.suffix[1:], direction) is not None
    key = []
    sides = set()
    follows_label = False
    for word in _WORD.findall(str(name if is_suffix_a_label else name.with_suffix(""))):
        side = _side_of(word, direction)
        if side is not None:
            sides.add(side)
        elif not (follows_label and _VARIETY.fullmatch(word)):
            key.append(word.casefold())
        follows_label = side is not None
    return _File(path, tuple(key), frozenset(sides))


def _side_of(word: str, direction: Direction) -> int | None:
    """Return the side whose language or role a word names, as `sw`, `swa`, `Swahili` and `tgt` do."""
    for side, roles in ((SOURCE, SOURCE_CODES), (TARGET, TARGET_CODES)):
        code = direction.language(side)
        if word.casefold() in (code.casefold(), *roles):
            return side
        if word.isalpha() and language_named(word) and not names_other_language(word, code):
            return side
    return None


def _pairs_with_one_key(sources: Sequence[_File], targets: Sequence[_File]) -> list[tuple[Path, Path]]:
    """Pair the files if there is one on each side, or else those that alone have their suffix."""
    best_sources = _best_for(SOURCE, sources)
    best_targets = _best_for(TARGET, targets)
    candidates = [(source, target) for source in best_sources for target in best_targets if not source.samefile(target)]
    if len(candidates) > 1:
        candidates = [pair for pair in candidates if plain_suffix(pair[0].name) == plain_suffix(pair[1].name)]
    paths = [path for pair in candidates for path in pair]
    return [pair for pair in candidates if all(paths.count(path) == 1 for path in pair)]


def _best_for(side: int, files: Sequence[_File]) -> list[Path]:
    """Prefer the files that are named after this side alone, and then those that are named after neither."""

    def fit(file: _File) -> int:
        return (side in file.sides) - bool(file.sides - {side})

    best = max(map(fit, files), default=0)
    return [file.path for file in files if fit(file) == best]
