"""The tokens by which a multilingual vocabulary names its languages, and finding the one that a user's code means."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

import regex

from mt.text.languages import (
    closest_label,
    display_names,
    is_common_language,
    language_tag,
    macrolanguage_of,
    script_of,
    three_letter_code,
)

NEAREST = 4  # languages that a refusal suggests
LEAST_SIMILARITY = 0.65  # Two of the three letters of a code are enough.
ANY_CODE = r"__(?P<code>[^\s_]\S*)__"  # M2M-100 names its languages like this. It can also name any variety.


class Naming(NamedTuple):
    pattern: str  # Its group `code` is the language's code.
    template: str  # for a new language


NLLB = Naming(r"(?P<code>[a-z]{3}_[A-Z][a-z]{3})", "{three_letters}_{script}")
M2M100 = Naming(ANY_CODE, "__{code}__")
MBART = Naming(r"(?P<code>zh_CN)|(?P<code>[a-z]{2,3})_[A-Z]{2}", "{code}_XX")  # The AR of ar_AR is not Argentina.
MADLAD = Naming(r"<2(?P<code>[^\s<>]+)>", "<2{code}>")


class LanguageTokens:
    def __init__(self, naming: Naming, pieces: Iterable[str]) -> None:
        self._naming = naming
        matches = map(regex.compile(f"{naming.pattern}|{ANY_CODE}").fullmatch, pieces)
        self.by_code: dict[str, str] = {match["code"]: match[0] for match in matches if match}

    def find(self, code: str) -> str | None:
        """Return the token for a code such as `de`, `deu_Latn` or `German`. `qu` finds the only Quechua there is."""
        if code in self.by_code.values():
            return code
        label = closest_label(code, self.by_code)
        if label is None:
            members = [own for own in self.by_code if macrolanguage_of(own) == language_tag(code)]
            # A member with a two-letter code is known as a language of its own. Indonesian cannot stand for Malay.
            label = members[0] if len(members) == 1 and not is_common_language(members[0]) else None
        return self.by_code.get(label or "")

    def new_token(self, code: str) -> str:
        """Return a token for a new language: in the family's own form, if that is free and means just this code."""
        own_form = self._naming.template.format(
            code=code, three_letters=three_letter_code(code), script=script_of(code) or "Latn"
        )
        is_free = own_form not in self.by_code.values() and regex.fullmatch(self._naming.pattern, own_form)
        return own_form if is_free and code.isalpha() and language_tag(code) else f"__{'-'.join(code.split())}__"

    def relatives(self, code: str) -> list[str]:
        """Return the codes of the same language in another script, and then of the same macrolanguage."""
        language = three_letter_code(code)
        family = macrolanguage_of(code) or language_tag(code)
        same = [own for own in self.by_code if three_letter_code(own) == language]
        return same + [own for own in self.by_code if family and family == macrolanguage_of(own) and own not in same]

    def nearest(self, code: str) -> list[str]:
        """Describe the languages that a user may have meant: relatives, and those with a similar code or name."""
        by_text = {text.casefold(): own for own in self.by_code for text in (own.partition("_")[0], _name(own))}
        similar = [
            by_text[text]
            for asked in (_name(code), code)
            for text in difflib.get_close_matches(asked.casefold(), by_text, NEAREST // 2, LEAST_SIMILARITY)
        ]
        codes = list(dict.fromkeys(self.relatives(code) + similar))[:NEAREST]
        return [f"{own} ({_name(own)})" for own in codes]


def _name(code: str) -> str:
    return display_names(code)[0].partition(" (")[0]
