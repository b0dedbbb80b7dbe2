"""What the name of a data set's config says of its languages, as in `de-en`, `en-de_DE` and `iwslt2017-de-en`."""

from collections.abc import Sequence

from mt.errors import MissingLanguageError
from mt.formats.notices import listed
from mt.formats.tables.columns import ROLES
from mt.text.direction import SOURCE, TARGET, Direction
from mt.text.languages import SOURCE_CODES, TARGET_CODES, base_language, language_named, matching_labels

DEFAULT = "default"


def languages_of(config: str) -> Direction | None:
    parts = config.split("-" if "-" in config else "_")[-2:]
    if len(parts) < 2 or not all(map(language_named, parts)):
        return None
    return Direction(*parts)


def choose_config(dataset: str, names: Sequence[str], direction: Direction) -> str:
    """The one that is named after the two languages, in either order, or else one that may hold any."""
    for wanted in (direction, direction.reverse):
        for name in names:
            if _ends_in(name, wanted):
                return name
    if DEFAULT in names:
        return DEFAULT
    if len(names) == 1 and languages_of(names[0]) is None:
        return names[0]
    raise MissingLanguageError(
        f"{dataset} has no config for {direction.source} and {direction.target}. "
        f"It has: {listed(names, most=30)}. Name one as {dataset}:CONFIG."
    )


def _ends_in(config: str, direction: Direction) -> bool:
    parts = config.split("-" if "-" in config else "_")
    if len(parts) < 2:
        return False
    return bool(matching_labels(direction.source, [parts[-2]]) and matching_labels(direction.target, [parts[-1]]))


def language_of_columns(config: str, columns: Sequence[str]) -> dict[str, str]:
    """For columns that are named after their side, and whose languages only the config tells."""
    languages = languages_of(config)
    if languages is None or any(matching_labels(code, columns) for code in _not_english(languages)):
        return {}
    if "non_english" in columns and _not_english(languages):
        return {"non_english": _not_english(languages)[0]}
    sources = [column for column in columns if column.lower() in ROLES[SOURCE]]
    targets = [column for column in columns if column.lower() in ROLES[TARGET]]
    if not sources or not targets:
        return {}
    return {_plainest(sources): languages.source, _plainest(targets): languages.target}


def _not_english(languages: Direction) -> list[str]:
    return [code for code in (languages.source, languages.target) if base_language(code) != "en"]


def _plainest(columns: list[str]) -> str:
    return min(columns, key=lambda column: column.lower() not in SOURCE_CODES + TARGET_CODES)
