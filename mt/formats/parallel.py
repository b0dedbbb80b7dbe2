"""Two text files whose lines belong together."""

from collections.abc import Iterator
from itertools import zip_longest

from mt.errors import MtError
from mt.files.inputs import Input
from mt.formats.reading import Pair, ReadOptions, ReadReport, lines_of
from mt.text.direction import Direction
from mt.text.languages import matching_labels


def parallel_pairs(sources: Input, targets: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    report.format = "parallel text"
    direction = options.direction
    name = f"{sources.name}::{targets.name}"
    if _look_swapped(sources, targets, direction):
        report.notify("swapped_files", files=name, source=direction.source)
    source_lines = lines_of(sources, options, report, [direction.source])
    target_lines = lines_of(targets, options, report, [direction.target])
    rows = enumerate(zip_longest(source_lines, target_lines), 1)
    paired = 0
    for line, (source, target) in rows:
        if source is not None and target is not None:
            paired = line
            yield Pair(source, target, name, line)
        elif (source or target or "").strip():  # blank lines at the end of one file shift nothing
            longer = line + sum(1 for _ in rows)
            if source is None:
                raise _unequal_lengths(sources, paired, targets, longer)
            raise _unequal_lengths(sources, longer, targets, paired)


def _is_named_after(file: Input, language: str) -> bool:
    return bool(language and matching_labels(language, [file.suffix.removeprefix(".")]))


def _look_swapped(sources: Input, targets: Input, direction: Direction) -> bool:
    if _is_named_after(sources, direction.source):
        return False
    return _is_named_after(sources, direction.target) and _is_named_after(targets, direction.source)


def _unequal_lengths(sources: Input, source_count: int, targets: Input, target_count: int) -> MtError:
    remark = "" if source_count and target_count else ", so one is empty"
    return MtError(
        f"{sources.name} has {source_count} lines, but {targets.name} has {target_count}{remark}. "
        "Each line must be the translation of the same line in the other file: "
        "look for a missing line, or a line break in a sentence."
    )
