"""What a language code means. Any code is accepted; an unknown one simply has no known properties."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import langcodes

UNSPACED_SCRIPTS = frozenset({"Hans", "Hant", "Hani", "Jpan", "Thai", "Khmr", "Laoo", "Mymr", "Tibt"})
SOURCE_CODES, TARGET_CODES = ("src", "source"), ("tgt", "trg", "target")  # as an ISO code, `src` is Sardinian


@lru_cache(maxsize=4096)
def _parse(code: str) -> langcodes.Language | None:
    if code.lower() in SOURCE_CODES + TARGET_CODES:
        return None
    try:
        language = langcodes.Language.get(code.replace("_", "-"))
    except ValueError:
        return None
    return language if language.language and language.is_valid() else None


def base_language(code: str) -> str:
    """The shortest code of the language itself: `zh` for `zh-CN`, `zho` and `cmn`."""
    language = _parse(code)
    return (language.prefer_macrolanguage().language if language else None) or code.lower()


@cache
def script_of(code: str) -> str | None:
    """The ISO 15924 script that the code names or implies, such as `Latn`."""
    language = _parse(code)
    return language.prefer_macrolanguage().maximize().script if language else None


def uses_spaces(code: str) -> bool:
    """Whether the language puts spaces between words."""
    return script_of(code) not in UNSPACED_SCRIPTS


@lru_cache(maxsize=4096)
def language_named(label: str) -> str | None:
    """The standard code for a label such as `DE`, `de_DE`, `deu`, `German` or `Deutsch`, if it names a language."""
    label = label.strip()
    if not label or len(label) > 40:
        return None
    if language := _parse(label):
        return language.prefer_macrolanguage().to_tag()
    name, _, variety = (part.strip(" )") for part in label.partition("("))
    if not (code := _code_of_name(label) or _code_of_name(name)):
        return None
    language = _parse(code if "-" in code or not variety else f"{code}-{variety}") or _parse(code)
    return language.prefer_macrolanguage().to_tag() if language else None


def _code_of_name(name: str) -> str | None:
    """`langcodes.find` would also accept a name with anything after it, but "German shepherd" names no language."""
    from language_data.names import normalize_name

    codes = _names().get(normalize_name(name))
    return codes[0].decode() if codes else None


@cache
def _names() -> Any:
    """Language codes by name, in any language."""
    from language_data.names import load_trie
    from language_data.util import data_filename

    return load_trie(data_filename("trie/und/name_to_language.marisa"))


def is_common_language(label: str) -> bool:
    """Whether the label names a language that has a two-letter code. Rarer codes are often plain words."""
    return len((language_named(label) or "").partition("-")[0]) == 2


def matching_labels(code: str, labels: Iterable[str]) -> list[str]:
    """The labels that best stand for `code`: the same language exactly, or else its varieties (`en-US` for `en`)."""
    ranked = [(_likeness(code, label), label) for label in labels]
    best = max((likeness for likeness, _ in ranked), default=0)
    return [label for likeness, label in ranked if likeness == best > 0]


@lru_cache(maxsize=4096)
def _likeness(code: str, label: str) -> int:
    if code.casefold() == label.strip().casefold():
        return 3
    wanted, found = (_parse(language_named(name) or "") for name in (code, label))
    if wanted is None or found is None:
        return 0
    if wanted == found:
        return 2
    if wanted.language != found.language and {wanted.language, found.language} != {"no", "nb"}:
        return 0
    if wanted.territory and found.territory and wanted.territory != found.territory:
        return 0
    both_specific = all(language.script or language.territory for language in (wanted, found))
    return int(not both_specific or wanted.maximize().script == found.maximize().script)


def same_variety(first: str, second: str) -> bool:
    return _likeness(first, second) >= 2
