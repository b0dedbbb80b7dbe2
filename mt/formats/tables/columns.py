"""Understanding the names of a table's columns, and choosing the two columns that contain the pairs."""

import re
from collections.abc import Sequence

from mt.errors import MissingLanguageError, MtError
from mt.files import limits
from mt.formats.notices import listed
from mt.formats.reading import ReadOptions
from mt.text.direction import SOURCE, TARGET
from mt.text.languages import SOURCE_CODES, TARGET_CODES, is_common_language, language_named, matching_labels, names_of

OTHER_SIDE = {SOURCE: TARGET, TARGET: SOURCE}

# The words that name a column after its side.
ROLES = {
    SOURCE: {*SOURCE_CODES, "original", "input", "term", "msgid"},
    TARGET: {*TARGET_CODES, "translation", "translated", "output", "reference", "msgstr"},
}
ANY_ROLE = ROLES[SOURCE] | ROLES[TARGET]
ID_NAMES = ("key", "id", "string id", "name", "context", "msgctxt")  # The most likely name is first.
UNLIKELY_LANGUAGES = ("id", "to", "mt")  # As column names, these rarely mean Indonesian, Tongan and Maltese.
FILLER_WORDS = {"text", "texts", "sentence", "sentences", "segment", "phrase", "string", "word", "words", "content"}

HEADER_SEARCH_ROWS = 6  # The header and the title rows above it.
MAX_LABEL_LENGTH = 60  # A longer cell is text, and not a column's name.
MAX_NUMBER_DIGITS = 5  # No table has so many columns.
CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
WORD = re.compile(r"[^\s_:()\[\]-]+")


def count_filled(cells: Sequence[str]) -> int:
    return len(_filled(cells))


def named_columns(names: Sequence[str], where: str, options: ReadOptions) -> tuple[int, int]:
    """Return the index of the source column and of the target column. `where` names the header in messages."""
    limits.check_columns(where, count_filled(names))  # A spreadsheet may save any number of blank cells.
    given = options.given_columns
    if given:
        candidates = [_columns_for_option(names, wanted) for wanted in given]
        advice = "Check --columns."
    else:
        candidates = _candidates(names, options.languages)
        advice = "Check -s and -t, or name two with --columns SRC,TGT."
    present = listed([name for name in names if name.strip()])
    for wanted, found in zip(given or options.languages, candidates, strict=True):
        if not found:
            raise MissingLanguageError(
                f"{where} has no column for {wanted or 'the text'}. Its columns are: {present}. {advice}"
            )
        if len(found) > 1:
            raise MtError(
                f"{where} has several columns for {wanted}: {listed([names[column] for column in found])}. "
                "Keep one of them. Or choose with the exact code in -s or -t, or with --columns SRC,TGT."
            )
    [source], [target] = candidates
    if source == target:
        raise MtError(
            f"{where}: the source and the target would be the same column. Its columns are: {present}. "
            "Name two with --columns SRC,TGT."
        )
    return source, target


def id_column(names: Sequence[str], taken: Sequence[int]) -> int | None:
    plain = {_without_case(name).replace("_", " "): column for column, name in enumerate(names) if column not in taken}
    return next((plain[name] for name in ID_NAMES if name in plain), None)


def language_of(name: str) -> str:
    """Return the language that a column's name clearly states, or an empty string."""
    label = _language_label(name)
    return label if is_common_language(label) and label.casefold() not in UNLIKELY_LANGUAGES else ""


def may_have_header(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether one of the first rows has several cells, of which one names a language or a side."""
    for cells in rows[:HEADER_SEARCH_ROWS]:
        if len(cells) > 1 and any(map(_names_language_or_side, cells)) and all(map(_is_label, cells)):
            return True
    return False


def _names_language_or_side(cell: str) -> bool:
    return is_common_language(_language_label(cell)) or not ANY_ROLE.isdisjoint(_significant_words(cell))


def has_given_names(options: ReadOptions) -> bool:
    """Tell whether --columns has a name and not only numbers. The table then needs a header."""
    return not all(wanted.isdecimal() for wanted in options.given_columns)


def is_header(cells: Sequence[str], options: ReadOptions) -> bool:
    """Tell whether the row names both of the wanted columns."""
    if has_given_names(options):
        return all(_columns_for_option(cells, wanted) for wanted in options.given_columns)
    sources, targets = _candidates(cells, options.languages)
    if not sources or not targets:
        return False
    return sources != targets or options.direction.source == options.direction.target


def names_both_languages(cells: Sequence[str], options: ReadOptions) -> bool:
    return all(columns_in_language(cells, code) for code in options.languages)


def usual_labels(options: ReadOptions) -> set[str]:
    """Return the most common ways in which a header writes the two languages."""
    names = {name for code in options.languages if code for name in names_of(code)}
    return {spelling(name) for name in names for spelling in (str, str.lower, str.upper, str.title)}


def is_header_of_another_pair(cells: tuple[str, str], names: Sequence[str]) -> bool:
    """Tell whether one cell is among a header's names, and the other cell names another language in the same style."""
    known = [cell for cell in cells if cell in names]
    others = [cell for cell in cells if cell not in names]
    if len(known) != 1 or not is_common_language(others[0]):
        return False
    are_codes = {len(cell) <= len("de-CH") for cell in cells}
    return len(are_codes) == 1 and language_named(others[0]) != language_named(known[0])


def names_other_languages(cells: Sequence[str], options: ReadOptions) -> bool:
    """Tell whether a first row is a header, although it does not have both of the wanted languages."""
    wanted = set()
    for code in options.languages:
        wanted.update(columns_in_language(cells, code))
    if len(wanted) > 1:  # This is a glossary entry, such as "English, Englisch".
        return False
    if wanted and all(_is_label(cell) for cell in cells):
        return True
    # "id" rarely means Indonesian.
    labels = [_language_label(cell) for _, cell in _filled(cells) if _without_case(cell) != "id"]
    languages = {language_named(label) for label in labels if is_common_language(label)}
    return len(languages) >= 2


def _candidates(names: Sequence[str], languages: Sequence[str]) -> list[list[int]]:
    """Return, for each side, the columns that are named after its language, or else after its role."""
    by_language = [columns_in_language(names, code) for code in languages]
    for side, other in OTHER_SIDE.items():
        if len(by_language[other]) == 1 and len(by_language[side]) > 1:  # For example, `en` also matches `en-GB`.
            by_language[side] = [column for column in by_language[side] if column not in by_language[other]]
    candidates = []
    for side, other in OTHER_SIDE.items():
        columns = by_language[side] or _columns_with_role(names, side)
        if not columns and by_language[other]:  # For example, `Source,German` is read with German as the source.
            columns = _columns_with_role(names, other)
        candidates.append(columns)
    return candidates


def columns_in_language(names: Sequence[str], code: str) -> list[int]:
    if not code:
        return []
    # A code that the user invented matches a name that is spelled exactly the same.
    labels = {column: code if name.strip() == code else _language_label(name) for column, name in _filled(names)}
    matching = set(matching_labels(code, filter(None, labels.values())))
    return [column for column, label in labels.items() if label in matching]


def _filled(names: Sequence[str]) -> list[tuple[int, str]]:
    """Return the cells that are not blank, each with its index."""
    return [(column, name) for column, name in enumerate(names) if name and not name.isspace()]


def _columns_with_role(names: Sequence[str], side: int) -> list[int]:
    """Return the columns with a name such as `source`, `Source text` or `source.text`, but not `source_id`."""
    plainly_named = []
    loosely_named = []
    for column, name in _filled(names):
        words = _significant_words(name)
        if not words or words[0] not in ROLES[side] or not ANY_ROLE.issuperset(words):
            continue
        if words[0] in SOURCE_CODES + TARGET_CODES:
            plainly_named.append(column)
        else:
            loosely_named.append(column)
    return plainly_named or loosely_named


def _columns_for_option(names: Sequence[str], wanted: str) -> list[int]:
    """Return the columns that one half of --columns may mean. The closest spelling wins."""
    if wanted.isdecimal():
        if len(wanted) <= MAX_NUMBER_DIGITS and 1 <= int(wanted) <= len(names):
            return [int(wanted) - 1]
        return []
    for spelling in (str.strip, _without_case, _last_part):
        if found := [column for column, name in enumerate(names) if spelling(name) == spelling(wanted)]:
            return found
    return columns_in_language(names, wanted)


def _without_case(name: str) -> str:
    return name.strip().casefold()


def _last_part(nested_name: str) -> str:
    return nested_name.rpartition(".")[2]


def _is_label(cell: str) -> bool:
    """Tell whether the cell could be a column's name, and is not a sentence."""
    return len(cell) <= MAX_LABEL_LENGTH and not cell.rstrip().endswith((".", "!", "?"))


def _significant_words(name: str) -> list[str]:
    """Return the words of a column's name, without filler words. In a nested name, use the last part that has any."""
    if not _is_label(name):
        return []
    for part in reversed(name.split(".")):
        words = WORD.findall(CAMEL_CASE_BOUNDARY.sub(" ", part).casefold())
        if significant := [word for word in words if word not in FILLER_WORDS]:
            return significant
    return []


def _language_label(name: str) -> str:
    """Return the part of a name that may be a language: `de` in `text_de`, `Target (de)` and `translation.de`."""
    if _is_label(name) and language_named(name):
        return name.strip()
    return "-".join(word for word in _significant_words(name) if word not in ANY_ROLE)
