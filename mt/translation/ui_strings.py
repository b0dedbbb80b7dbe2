"""Syntax of user-interface strings that the model must not see, and that is written again for the target language.

A *menu key* chooses a menu item, and is marked as in `_Open`, `E_xit` or `&Open`.
An *ICU choice*, such as `{n, plural, one {# dog} other {# dogs}}`, has branches that are translated separately.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from mt.errors import MtError
from mt.files import limits
from mt.formats.plurals import hides_number, plural_categories
from mt.text.segment import Segment, Span, SpanKind, cover, join_segments
from mt.text.spans import partners
from mt.text.syntax.directives import DIALECTS
from mt.text.syntax.icu import Branch, Choice

_ICU = (DIALECTS["icu"],)
_LONGEST_LABEL = 10  # words. In a longer text, _ and & mean something else.
_LONGEST_WORD = 40  # characters on each side of the marker
_MARKED_WORD = regex.compile(
    rf"(?<![\w&/.@=-])(?P<before>[\p{{L}}-]{{0,{_LONGEST_WORD}}}+)(?P<marker>[_&])"
    rf"(?P<after>[\p{{L}}\d][\p{{L}}\p{{M}}]{{0,{_LONGEST_WORD}}}+)(?![\w&/=]|\.\p{{L}}|\(\))"
)
_KEY_IN_BRACKETS = regex.compile(r" ?\((?P<marker>[_&])(?P<key>[A-Z\d])\)")  # as in 開く(_O)
_LABEL_ENDING = ".…:： \n"

_TranslatedBranch = tuple[Branch, Segment]  # a branch, and its translation


class MenuKey(NamedTuple):
    """The key that chooses a menu item, and the character that marks it: _ or &."""

    marker: str
    key: str


def take_menu_key(
    label: Segment, spans: Sequence[Span], is_word: Callable[[str], bool], *, is_ui_string: bool
) -> tuple[Segment, MenuKey | None]:
    """Remove the marker of a label's menu key, and return the label and the key.

    `is_word` says whether a string is a word, to tell `win_dow` from `max_size`.
    """
    if ("_" not in label.text and "&" not in label.text) or len(label.text.split()) > _LONGEST_LABEL:
        return label, None
    prose = cover(label.text, spans)
    if bracketed := _KEY_IN_BRACKETS.search(prose):
        return _without(label, *bracketed.span()), MenuKey(bracketed["marker"], bracketed["key"])
    marked = [word for word in _MARKED_WORD.finditer(prose) if _is_key(word, is_word, is_ui_string)]
    is_emphasis = regex.search(r"\w_(?!\w)", prose)
    if len(marked) != 1 or is_emphasis:
        return label, None
    (word,) = marked
    return _without(label, *word.span("marker")), MenuKey(word["marker"], word["after"][0])


def restore_menu_key(translation: Segment, spans: Sequence[Span], menu_key: MenuKey) -> Segment:
    """Mark the same key in the translation. If the translation lacks that letter, mark its first letter."""
    prose = cover(translation.text, spans)
    letter = regex.search(rf"(?i)(?<![%$&\\]){menu_key.key}", prose) or regex.search(r"(?<![%$&\\])\p{LC}", prose)
    if letter:
        place = letter.start()
        added = menu_key.marker
    else:  # in a script without case, such as Japanese, the key is added in brackets
        place = len(prose.rstrip(_LABEL_ENDING))
        added = f"({menu_key.marker}{menu_key.key.upper()})"
    return translation.edited([(place, place, Segment(added))])


def write_choice(source: Segment, choice: Choice, translations: Sequence[Segment], language: str) -> Segment:
    """Write an ICU choice with translated branches, and with the plural categories of the target language.

    `source` is the whole choice, and `translations` has one text for each of its branches.
    """
    branches = list(zip(choice.branches, translations, strict=True))
    if choice.type != "select" and all(map(_is_self_contained, translations)):
        branches = _in_categories_of(language, choice, branches)
    parts = [source.slice(0, choice.header_end)]
    for branch, translation in branches:
        parts += [Segment(f"{branch.before}{branch.selector}{branch.after}{{"), translation, Segment("}")]
    parts.append(source.slice(choice.branches[-1].end + 1, choice.end))
    written = join_segments(parts)
    if len(written.text) > max(limits.LINE, 2 * len(source.text)):
        raise MtError(
            f"With the plural forms of '{language}', the message {source.text[:40]!r} grows past the limit of "
            f"{limits.LINE:,} characters. Nest fewer plurals in it."
        )
    return written


def lacks_a_category(choice: Choice, language: str) -> bool:
    """Return whether the language has a plural category for small numbers that the choice has no branch for."""
    categories = {} if choice.type == "select" else plural_categories(language, ordinal=choice.type == "selectordinal")
    selectors = {branch.selector for branch in choice.branches}
    return any(
        name not in selectors and not {f"={number}" for number in numbers} <= selectors
        for name, numbers in categories.items()
    )


def _is_key(word: regex.Match, is_word: Callable[[str], bool], is_ui_string: bool) -> bool:
    before, marker, after = word["before"], word["marker"], word["after"]
    if not before:  # outside user-interface strings, _start is more likely a name
        return is_ui_string or marker == "&" or after[0].isupper()
    if before.istitle() and after.islower() and (is_ui_string or marker == "&" or len(before) <= 2):
        return True
    return len(before + after) > 2 and is_word(before + after)


def _without(label: Segment, start: int, end: int) -> Segment:
    return label.edited([(start, end, Segment(""))])


def _is_self_contained(translation: Segment) -> bool:
    """Return whether a branch can be repeated or removed: no pair of inline codes continues in another branch."""
    tags = [span for span in translation.spans if span.kind in (SpanKind.OPEN, SpanKind.CLOSE)]
    return len(partners(tags)) == len(tags)


def _in_categories_of(language: str, choice: Choice, branches: list[_TranslatedBranch]) -> list[_TranslatedBranch]:
    """Return the branches for the language's plural categories.

    A category that the source lacks gets the text of `other`. A category that the language lacks is removed.
    """
    categories = plural_categories(language, ordinal=choice.type == "selectordinal")
    given = {branch.selector: (branch, translation) for branch, translation in branches}
    if not categories or "other" not in given:
        return branches
    other, other_text = given["other"]
    exact = [translated for selector, translated in given.items() if selector.startswith("=")]
    if "one" in given and categories.get("one") != {1} and hides_number(given["one"][1].text, other_text.text, _ICU):
        # "A dog" is right for 1, but Russian also uses `one` for 21, and Japanese has no `one`.
        one, one_text = given.pop("one")
        if "=1" not in given and not choice.has_offset:
            exact.append((one._replace(selector="=1"), one_text))
    by_category = [given.get(name, (other._replace(selector=name), other_text)) for name in categories]
    if {branch.selector for branch, _ in exact + by_category} == {branch.selector for branch, _ in branches}:
        return [(branch, text if branch.selector in given else other_text) for branch, text in branches]
    return exact + by_category
