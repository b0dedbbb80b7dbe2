"""Pairs that a model has written. They are kept in the run's folder, in chunks, so that a stopped run goes on."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mt.console import muted
from mt.corpus.cleaning import drop_reason, length, normalise
from mt.corpus.corpus import Pairs
from mt.corpus.filtering import split_row
from mt.files.writing import write_atomic
from mt.settings.schema import CleaningSettings
from mt.text.direction import Direction
from mt.translation.translator import Options, Translator

RULES = CleaningSettings()


def translate_quietly(
    translator: Translator, lines: Sequence[str], direction: Direction, options: Options
) -> list[str]:
    with muted():
        results = translator.translate_segments(
            lines,
            source_lang=direction.source,
            target_lang=direction.target,
            options=options,
            progress=lambda share: None,
        )
    return [normalise(result.translation) for result in results]


def is_clean(source: str, target: str) -> bool:
    """Whether cleaning would keep the pair, as it would not a translation that loops."""
    return not drop_reason(source, target, length(source), length(target), RULES)


def kept_chunk(path: Path, make: Callable[[], Pairs]) -> Pairs:
    if not path.is_file():
        write_atomic(path, "".join(f"{source}\t{target}\n" for source, target in make()))
    with path.open("rb") as rows:
        return [split_row(row) for row in rows]
