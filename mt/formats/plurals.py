"""Which form of a translation serves which number: gettext's rules, such as `plural=n != 1`, and CLDR's categories."""

import gettext
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from mt import console
from mt.text.languages import CACHED_LABELS, base_language, cldr_locale
from mt.text.spans import find_spans

_RULE = re.compile(r"(?:nplurals\s*=\s*(?P<count>[1-9]\d?)\s*;\s*)?plural\s*=\s*(?P<expression>[^;]+)")
_NUMBERS_TRIED = 200  # rules look at a number's last two digits, so these show all that a rule does
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_TYPICAL_PLURAL = 5  # some languages have a form of their own for 2, or for 2 to 4


class PluralRule(NamedTuple):
    form_count: int
    """0 if the header does not say."""
    expression: str

    @classmethod
    def parse(cls, header: str) -> "PluralRule":
        """From a Plural-Forms header. Without one, gettext takes English's rule."""
        found = _RULE.search(header)
        if not found:
            return cls(0, "n != 1")
        return cls(int(found["count"] or 0), found["expression"].strip())

    def forms_of(self, numbers: Iterable[int]) -> list[int]:
        """Raises ValueError if the rule is not valid."""
        try:
            form_of = gettext.c2py(self.expression)  # a parser of its own, which runs no other code
            return [form_of(number) for number in numbers]
        except (ArithmeticError, SyntaxError) as error:
            raise ValueError(self.expression) from error

    def singular_and_plural(self) -> list[int]:
        """The forms that translate the two English ones. In Arabic, for one, the first form is for zero."""
        try:
            return self.forms_of([1, _TYPICAL_PLURAL])
        except ValueError:
            return [0, 1]

    def numbers_by_form(self) -> list[set[int]]:
        """The small numbers that each form serves. Raises ValueError if the rule is not valid."""
        served: list[set[int]] = [set() for _ in range(self.form_count)]
        for number, form in enumerate(self.forms_of(range(_NUMBERS_TRIED))):
            if 0 <= form < self.form_count:
                served[form].add(number)
        return served


def usual_plural_forms(language: str) -> str:
    """The Plural-Forms header for a language."""
    # Imported here because it is slow to load, and reading a corpus never needs it.
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    if language:
        for code in (language, base_language(language)):
            with suppress(ValueError, UnknownLocaleError):
                return get_plural(code).plural_forms
    console.warn(f"The plural rule of the language '{language}' is not known, so English's is used. Check the header.")
    return get_plural("en").plural_forms


@lru_cache(maxsize=CACHED_LABELS)
def _cldr_rule(language: str, ordinal: bool) -> Any:
    """None if the language is not known."""
    locale = cldr_locale(language)
    if locale is None:
        return None
    return locale.ordinal_form if ordinal else locale.plural_form


@lru_cache(maxsize=CACHED_LABELS)
def plural_categories(language: str, *, ordinal: bool = False) -> dict[str, set[int]]:
    """The language's categories in their usual order, each with the small numbers that it serves. Empty if unknown."""
    rule = _cldr_rule(language, ordinal)
    if rule is None:
        return {}
    names = [name for name in CATEGORIES if name in rule.tags or name == "other"]
    return {name: {number for number in range(_NUMBERS_TRIED) if rule(number) == name} for name in names}


def category_of(number: int, language: str) -> str:
    """By English's rule if the language is not known."""
    return (_cldr_rule(language, False) or _cldr_rule("en", False))(number)


def sources_by_category(texts: Mapping[str, str], language: str, *, ordinal: bool) -> dict[str, str]:
    """For each of the language's categories: the one among `texts` that it is a translation of."""
    categories = plural_categories(language, ordinal=ordinal)
    sources = {name: name if name in texts else "other" for name in categories or texts}
    # "A dog" will do for 1, but Russian's `one` also serves 21, and Latvian's `zero` 20.
    for number, name in enumerate(("zero", "one", "two")):
        serves_others = name in texts and categories.get(name, set()) - {0, number}
        if serves_others and len(find_spans(texts[name])) < len(find_spans(texts["other"])):
            sources[name] = "other"
    return sources
