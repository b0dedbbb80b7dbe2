"""Which plural form is used for which number: gettext's rules, such as `plural=n != 1`, and CLDR's categories."""

import gettext
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from mt import console
from mt.text.languages import CACHED_LABELS, base_language, cldr_locale
from mt.text.spans import find_placeholders
from mt.text.syntax.directives import Dialect

_RULE = re.compile(r"(?:nplurals\s*=\s*(?P<count>[1-9]\d?)\s*;\s*)?plural\s*=\s*(?P<expression>[^;]+)")
_NUMBERS_TRIED = 200  # rules look at a number's last two digits, so the numbers below this show every case
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_TYPICAL_PLURAL = 5  # some languages have a separate form for 2, or for 2 to 4
# What may differ between two placeholders of one value: `{{count}}` and `{{count, number}}`, or `%d` and `%1$d`.
_PLACEHOLDER_STYLE = re.compile(r",.*|[{}\s]|(?<=%)1\$", re.DOTALL)


class PluralRule(NamedTuple):
    """The rule in the Plural-Forms header of a gettext catalog."""

    form_count: int  # 0 if the header does not give it
    expression: str

    @classmethod
    def parse(cls, header: str) -> "PluralRule":
        """Read a Plural-Forms header. If it has no rule, take the English rule, as gettext does."""
        found = _RULE.search(header)
        if not found:
            return cls(0, "n != 1")
        return cls(int(found["count"] or 0), found["expression"].strip())

    def forms_of(self, numbers: Iterable[int]) -> list[int]:
        """Return the form for each number. Raise ValueError if the rule is not valid."""
        try:
            form_of = gettext.c2py(self.expression)  # it parses the expression strictly, and runs no other code
            return [form_of(number) for number in numbers]
        except (ArithmeticError, SyntaxError) as error:
            raise ValueError(self.expression) from error

    def singular_and_plural(self) -> list[int]:
        """Return the forms that translate the English singular and plural. In Arabic, the first form is for zero."""
        try:
            return self.forms_of([1, _TYPICAL_PLURAL])
        except ValueError:
            return [0, 1]

    def numbers_by_form(self) -> list[set[int]]:
        """Return the small numbers that each form is used for. Raise ValueError if the rule is not valid."""
        numbers: list[set[int]] = [set() for _ in range(self.form_count)]
        for number, form in enumerate(self.forms_of(range(_NUMBERS_TRIED))):
            if 0 <= form < self.form_count:
                numbers[form].add(number)
        return numbers


def usual_plural_forms(language: str) -> str:
    """Return the Plural-Forms header for a language."""
    # Imported here because it is slow to load, and reading a corpus never needs it.
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    if language:
        for code in (language, base_language(language)):
            with suppress(ValueError, UnknownLocaleError):
                return get_plural(code).plural_forms
    console.warn(
        f"The plural rule of the language '{language}' is not known, so the English rule is used. "
        "Check Plural-Forms in the catalog's header."
    )
    return get_plural("en").plural_forms


@lru_cache(maxsize=CACHED_LABELS)
def plural_categories(language: str, *, ordinal: bool = False) -> dict[str, set[int]]:
    """Return the language's categories in order, each with its small numbers. An unknown language has none."""
    rule = _cldr_rule(language, ordinal)
    if rule is None:
        return {}
    names = [name for name in CATEGORIES if name in rule.tags or name == "other"]
    return {name: {number for number in range(_NUMBERS_TRIED) if rule(number) == name} for name in names}


def category_of(number: int, language: str) -> str:
    """Return a number's category. For a language that is not known, use the English rule."""
    return (_cldr_rule(language, False) or _cldr_rule("en", False))(number)


def sources_by_category(texts: Mapping[str, str], language: str, *, ordinal: bool) -> dict[str, str]:
    """Map each category of the target language to the category in `texts` that it is translated from."""
    categories = plural_categories(language, ordinal=ordinal)
    sources = {name: name if name in texts else "other" for name in categories or texts}
    # Russian uses `one` for 21 too, and Latvian uses `zero` for 20.
    for number, name in enumerate(("zero", "one", "two")):
        has_other_numbers = name in texts and categories.get(name, set()) - {0, number}
        if has_other_numbers and hides_number(texts[name], texts["other"]):
            sources[name] = "other"
    return sources


def hides_number(singular: str, plural: str, dialects: tuple[Dialect, ...] = ()) -> bool:
    """Tell whether a singular is right only for the number 1, because its placeholders differ from the plural's.

    Beside "%d files", the singular "%d file" is also right for 21, but "one file" and "the file %s" are not.
    """
    return _placeholders(singular, dialects) != _placeholders(plural, dialects)


@lru_cache(maxsize=CACHED_LABELS)
def _cldr_rule(language: str, ordinal: bool) -> Any:
    """Return the function that gives a number's category, or None if the language is not known."""
    locale = cldr_locale(language)
    if locale is None:
        return None
    return locale.ordinal_form if ordinal else locale.plural_form


def _placeholders(text: str, dialects: tuple[Dialect, ...]) -> Counter[str]:
    return Counter(_PLACEHOLDER_STYLE.sub("", span.text) for span in find_placeholders(text, dialects))
