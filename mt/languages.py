"""What a language code means. Any code is accepted; an unknown one simply has no known properties."""

from functools import cache

import langcodes

UNSPACED_SCRIPTS = frozenset({"Hans", "Hant", "Hani", "Jpan", "Thai", "Khmr", "Laoo", "Mymr", "Tibt"})


@cache
def _parse(code: str) -> langcodes.Language | None:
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
