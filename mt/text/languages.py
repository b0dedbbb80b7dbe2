"""Language codes and names: what they mean, and when two of them match.

Any code is accepted. An unknown code simply has no properties. A *label* is whatever a file uses to name a language,
such as `de_DE` or `German` in the header of a column.
"""

from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any

import langcodes
import regex
from langcodes.data_dicts import MACROLANGUAGES

# The scripts that have no spaces between words: each ISO 15924 code, with the Unicode scripts that it uses.
CJK_SCRIPTS = {
    "Hans": ("Han",),
    "Hant": ("Han",),
    "Hani": ("Han",),
    "Jpan": ("Han", "Hiragana", "Katakana"),
}
UNSPACED_SCRIPTS = {
    **CJK_SCRIPTS,
    "Thai": ("Thai",),
    "Khmr": ("Khmer",),
    "Laoo": ("Lao",),
    "Mymr": ("Myanmar",),
    "Tibt": ("Tibetan",),
}
# Korean has spaces, but like Japanese it mixes scripts. Unicode knows every other script by its ISO code.
UNICODE_SCRIPTS = {**UNSPACED_SCRIPTS, "Kore": ("Hangul", "Han")}
RIGHT_TO_LEFT_SCRIPTS = ("Adlm", "Arab", "Aran", "Hebr", "Mand", "Mend", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa", "Yezi")

# Labels that name a side of a corpus instead of a language. As an ISO code, `src` would be Sardinian.
SOURCE_CODES = ("src", "source")
TARGET_CODES = ("tgt", "trg", "target")

LONGEST_LABEL = 40  # characters. A longer string is ordinary text, and is not looked up.
CACHED_LABELS = 4096  # labels come from users' files, so their caches need a bound
OPUS_CODES = {"pob": "pt-BR", "zhs": "zh-Hans", "zht": "zh-Hant"}  # OPUS's codes for varieties that ISO 639 lacks
NORWEGIAN = {"no", "nb"}  # files use the codes of Norwegian and of Bokmål interchangeably


class Match(IntEnum):
    """How well a label matches a language code."""

    NONE = 0
    SAME_LANGUAGE = 1  # `en-US` for `en`
    SAME_VARIETY = 2  # `German` for `de`
    SAME_TEXT = 3


def script_pattern(scripts: Iterable[str], *, shared: bool = False) -> str:
    r"""Return the inside of a `regex` character class for ISO 15924 scripts: `\p{Han}\p{Lao}` for `Hans` and `Laoo`.

    With `shared`, it also covers the characters that these scripts share with others, such as the ideographic comma.
    """
    prefix = "scx=" if shared else ""
    classes = []
    for script in scripts:
        for name in UNICODE_SCRIPTS.get(script, (script,)):
            classes.append(rf"\p{{{prefix}{name}}}")
    return "".join(dict.fromkeys(classes))


def script_letter(language: str) -> regex.Pattern[str] | None:
    """Return a pattern for one letter of the language's script, or None if the script is unknown."""
    script = script_of(language)
    if script is None:
        return None
    try:
        return regex.compile(f"[{script_pattern([script], shared=True)}]")
    except regex.error:  # Unicode has no script of that name
        return None


def base_language(code: str) -> str:
    """Return the shortest code of the language, without script or region: `zh` for `zh-CN`, `zho` and `cmn`."""
    language = _parse(code)
    if language is None:
        return code.lower()
    return language.prefer_macrolanguage().language or code.lower()


@cache
def script_of(code: str) -> str | None:
    """Return the ISO 15924 script that the code names or implies, such as `Latn`."""
    language = _parse(code)
    if language is None:
        return None
    return language.prefer_macrolanguage().maximize().script


def main_language_of(script: str) -> str | None:
    """Return the language that is most often written in an ISO 15924 script: `ja` for `Jpan`."""
    return langcodes.Language.make(script=script).maximize().language


def language_tag(code: str) -> str:
    """Return the BCP 47 tag that HTML and XML use, or "" if the code names no single language."""
    named = language_named(code)
    if not named or code in ("mul", *SOURCE_CODES, *TARGET_CODES):
        return ""
    return langcodes.standardize_tag(code) if langcodes.tag_is_valid(code) else named


def usual_code(code: str) -> str:
    """Return the code by which translators' tools know a language: `sw` for `swh`, and `de` for `de-DE`.

    They tell the kinds of Chinese apart by script, and their `pt` is the language of Portugal.
    """
    language = _parse(language_tag(code))
    if language is None:
        return code
    language = language.prefer_macrolanguage()
    base = str(language.language)
    if base == "zh" and (language.script or language.territory):
        return f"zh-{language.maximize().script}"
    usual = langcodes.Language.get("pt-PT" if base == "pt" else base).maximize()
    script = "Kore" if language.script == "Hang" else language.script  # NLLB names only Korean's alphabet.
    is_usual = script in (None, usual.script) and language.territory in (None, usual.territory)
    if is_usual and not language.variants and not language.private:
        return "nb" if base in NORWEGIAN else base
    return language.to_tag()


def is_right_to_left(code: str) -> bool:
    return script_of(code) in RIGHT_TO_LEFT_SCRIPTS


def uses_spaces(code: str) -> bool:
    return script_of(code) not in UNSPACED_SCRIPTS


@lru_cache(maxsize=CACHED_LABELS)
def language_named(label: str) -> str | None:
    """Return the standard code for a label such as `DE`, `de_DE`, `deu`, `German` or `Deutsch`, or None."""
    label = label.strip()
    if not label or len(label) > LONGEST_LABEL:
        return None
    language = _parse(label) or _parse_name(label)
    if language is None:
        return None
    return language.prefer_macrolanguage().to_tag()


def names_of(code: str) -> set[str]:
    """Return the code, the other codes of its language, and the language's name in English and in itself."""
    language = _parse(base_language(code))
    if language is None:
        return {code}
    names = {code, language.to_tag(), language.display_name(), language.autonym()}
    with suppress(LookupError):
        names.add(language.to_alpha3())
    return names


def display_names(code: str) -> tuple[str, str]:
    """Return the language's name in English and in itself. For an unknown code, both are the code."""
    language = _parse(code)
    if language is None:
        return code, code
    return language.display_name(), language.autonym()


def name_and_code(code: str) -> str:
    """Name a language in a message: `'de-CH' (German)`. A label that is no known code stands alone."""
    language = _parse(base_language(code))
    return f"{code!r} ({language.display_name()})" if language else repr(code)


def cldr_locale(code: str) -> Any:
    """Return Babel's locale for the language, or None if Babel has none."""
    from babel import Locale, UnknownLocaleError  # Babel is slow to load, and most texts never need it

    for candidate in (code.replace("-", "_"), base_language(code)):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(candidate)
    return None


def is_common_language(label: str) -> bool:
    """Return whether the label names a language with a two-letter code. Longer codes are often ordinary words."""
    tag = language_named(label)
    if tag is None:
        return False
    language = tag.split("-")[0]
    return len(language) == 2


def matching_labels(code: str, labels: Iterable[str]) -> list[str]:
    """Return the labels that match `code` best: exact matches, or else its varieties (`en-US` for `en`)."""
    matching = [label for label in labels if _match(code, label) != Match.NONE]
    best = max((_match(code, label) for label in matching), default=None)
    return [label for label in matching if _match(code, label) == best]


def closest_label(code: str, labels: Iterable[str]) -> str | None:
    """Return the one label that matches best. Of equal matches, take the same script, region and language.

    The region comes before the language because Dari, `prs`, is read as `fa-AF`. `fa` must find `pes` instead.
    """
    wanted = _parse(code) or _parse(language_named(code) or "")

    def closeness(label: str) -> tuple[bool, ...]:
        found = _parse(label)
        if wanted is None or found is None:
            return ()
        same_script = script_of(label) == script_of(wanted.to_tag())
        return same_script, found.territory == wanted.territory, found.language == wanted.language

    return max(matching_labels(code, labels), key=closeness, default=None)


def macrolanguage_of(code: str) -> str | None:
    """Return the code of the group that ISO 639 puts the language in: `qu` for `quy` and for `quz`."""
    language = _parse(code)
    return MACROLANGUAGES.get(language.language or "") if language else None


def three_letter_code(code: str) -> str:
    """Return the ISO 639-3 code, or `code` itself if it has none."""
    language = _parse(code)
    with suppress(LookupError):
        return language.to_alpha3() if language else code
    return code


def names_other_language(label: str, code: str) -> bool:
    """Return whether a file's label is wrong for text in the language `code`. It never is if `code` is empty."""
    return bool(code) and base_language(language_named(label) or label) != base_language(code)


def may_be_same_language(own: str, given: str) -> bool:
    """Return whether text in the language `own` may be called `given`.

    The spelling of the code and the region may differ, but the script may not. If `own` names no single language, like
    `src` and `mul`, any `given` is accepted.
    """
    if not language_tag(own) or _match(own, given) != Match.NONE:
        return True
    ours = language_named(own) or own
    theirs = language_named(given) or given
    return base_language(ours) == base_language(theirs) and script_of(ours) == script_of(theirs)


def same_variety(first: str, second: str) -> bool:
    """Return whether two labels name the same language, with the same script and region."""
    return _match(first, second) >= Match.SAME_VARIETY


@lru_cache(maxsize=CACHED_LABELS)
def _match(code: str, label: str) -> Match:
    if code.casefold() == label.strip().casefold():
        return Match.SAME_TEXT
    wanted = _parse(language_named(code) or "")
    found = _parse(language_named(label) or "")
    if wanted is None or found is None:
        return Match.NONE
    if wanted == found:
        return Match.SAME_VARIETY
    is_same_language = wanted.language == found.language or {wanted.language, found.language} == NORWEGIAN
    if is_same_language and not _varieties_conflict(wanted, found):
        return Match.SAME_LANGUAGE
    return Match.NONE


def _varieties_conflict(first: langcodes.Language, second: langcodes.Language) -> bool:
    """Return whether the regions or scripts differ, as for `pt-BR` and `pt-PT`, or `zh-TW` and `zh-Hans`.

    A code without region and script, such as `zh`, conflicts with nothing.
    """
    if first.territory and second.territory and first.territory != second.territory:
        return True
    if not (first.script or first.territory) or not (second.script or second.territory):
        return False
    return first.maximize().script != second.maximize().script


@lru_cache(maxsize=CACHED_LABELS)
def _parse(code: str) -> langcodes.Language | None:
    if code.lower() in SOURCE_CODES + TARGET_CODES:
        return None
    try:
        language = langcodes.Language.get(OPUS_CODES.get(code, code).replace("_", "-"))
    except ValueError:
        return None
    if not language.language or not language.is_valid():
        return None
    return language


def _parse_name(label: str) -> langcodes.Language | None:
    """Return the language for a name such as `German`. A variety may follow the name: `German (CH)`."""
    name, _, variety = label.partition("(")
    code = _code_of_name(label) or _code_of_name(name.strip(" )"))
    if code is None:
        return None
    variety = variety.strip(" )")
    if not variety or "-" in code:
        return _parse(code)
    return _parse(f"{code}-{variety}") or _parse(code)


def _code_of_name(name: str) -> str | None:
    """Look up a whole name. `langcodes.find` accepts any prefix, so it would read "English notes" as English."""
    from language_data.names import normalize_name

    codes = _codes_by_name().get(normalize_name(name))
    return codes[0].decode() if codes else None


@cache
def _codes_by_name() -> Any:
    """Load the table that `langcodes.find` searches, which has the names of languages in every language."""
    from language_data.names import load_trie
    from language_data.util import data_filename

    return load_trie(data_filename("trie/und/name_to_language.marisa"))
