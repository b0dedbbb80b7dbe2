"""Two text files whose lines belong together."""

from collections.abc import Iterator
from itertools import zip_longest

from mt.errors import MtError
from mt.files.inputs import Input
from mt.formats.reading import Pair, Reading
from mt.text.languages import matching_labels


def parallel_pairs(sources: Input, targets: Input, reading: Reading) -> Iterator[Pair]:
    reading.format = "parallel text"
    source_lang, target_lang = reading.languages
    name = f"{sources.name}::{targets.name}"

    def is_in(file: Input, code: str) -> bool:
        return bool(code and matching_labels(code, [file.suffix[1:]]))

    if is_in(sources, target_lang) and is_in(targets, source_lang) and not is_in(sources, source_lang):
        reading.warn(f"by their names, the files in {name} look swapped. The {source_lang} file comes first.")
    rows = enumerate(zip_longest(reading.lines(sources, [source_lang]), reading.lines(targets, [target_lang])), 1)
    paired = 0
    for line, (source, target) in rows:
        if source is not None and target is not None:
            paired = line
            yield Pair(source, target, name, line)
        elif (source or target or "").strip():  # blank lines at the end of one file shift nothing
            longer = line + sum(1 for _ in rows)
            counts = (paired, longer) if source is None else (longer, paired)
            raise MtError(
                f"{sources.name} has {counts[0]} lines, but {targets.name} has {counts[1]}"
                f"{'' if paired else ', so one is empty'}. Each line must be the translation of the same line in the "
                "other file: look for a missing line, or a line break in a sentence."
            )
