"""Finding which DATA argument contains which pair of languages, when a run has several directions."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from mt.corpus.locate import is_named_after
from mt.corpus.reader import local_files, pairs_of
from mt.errors import MissingLanguageError, MtError
from mt.files.paths import is_pipe
from mt.formats.notices import listed
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.settings.schema import DataSettings
from mt.text.direction import Direction, codes_of

SAMPLE_SIZE = 100  # If two languages have the same text in this many pairs, they were read from the same place.
SPLITS = ("train", "valid", "test")


def survey(data: DataSettings) -> list[DataSettings]:
    """Return, for each pair of languages that has training data, the settings that read only that pair."""
    candidates = _language_pairs(data.directions)
    if len(candidates) == 1:
        return [data.for_direction(candidates[0])]
    names = {direction: {split: list[str]() for split in SPLITS} for direction in candidates}
    for split in SPLITS:
        for name in data.names(split):
            for direction in directions_in(name, data, split, candidates):
                names[direction][split].append(name)
        candidates = [direction for direction in candidates if names[direction]["train"]]
    _require_every_language(data, candidates)
    return [data.for_direction(direction).model_copy(update=names[direction]) for direction in candidates]


def _language_pairs(directions: Sequence[Direction]) -> list[Direction]:
    """Keep only one of a direction and its reverse, because both are read from the same files."""
    pairs: list[Direction] = []
    for direction in directions:
        if direction.reverse not in pairs:
            pairs.append(direction)
    return pairs


def directions_in(name: str, data: DataSettings, split: str, candidates: Sequence[Direction]) -> list[Direction]:
    """Return the candidates for which one DATA argument has pairs. Raise an error if there is none."""
    samples = {}
    errors = []
    for direction in candidates:
        try:
            samples[direction] = _sample(name, data.for_direction(direction), split)
        except MissingLanguageError as error:
            errors.append(error)
    if not samples:
        raise MtError(f"{errors[0]} It has none of the directions {listed(list(map(str, candidates)))}.")
    if not _is_ambiguous(samples):
        return list(samples)
    named = {direction: pairs for direction, pairs in samples.items() if is_named_after(pairs[0].file, direction)}
    if named and not _is_ambiguous(named):
        return list(named)
    raise MtError(
        f"{name} does not say which languages it contains: it could be {' or '.join(map(str, samples))}. Put their "
        "codes in its header or its name, or choose one direction with -s and -t."
    )


def _sample(name: str, data: DataSettings, split: str) -> list[Pair]:
    if any(map(is_pipe, local_files(name, data, split))):
        raise MtError(f"{name} is a pipe, and several directions read their data more than once. Save it as a file.")
    with closing(pairs_of(name, ReadOptions.from_settings(data, split), ReadReport())) as pairs:
        return list(islice(pairs, SAMPLE_SIZE))


def _is_ambiguous(samples: dict[Direction, list[Pair]]) -> bool:
    """Tell whether the same text would be read as two different languages, as in a table without a header."""
    language_of: dict[tuple[str, ...], str] = {}
    for direction, pairs in samples.items():
        sources = tuple(pair.source for pair in pairs)
        targets = tuple(pair.target for pair in pairs)
        for text, language in ((sources, direction.source), (targets, direction.target)):
            if any(text) and sources != targets and language_of.setdefault(text, language) != language:
                return True
    return False


def _require_every_language(data: DataSettings, found: list[Direction]) -> None:
    for code in codes_of(data.directions):
        if code not in codes_of(found):
            raise MtError(
                f"The training data has no pairs with {code}. It has: {listed(list(map(str, found)))}. "
                f"Add a --train that has {code}, or leave that code out of -s and -t."
            )
