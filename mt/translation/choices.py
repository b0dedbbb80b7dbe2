"""Writing an ICU choice again, with its branches translated and the plural categories of the target language."""

from collections.abc import Sequence

from mt.errors import MtError
from mt.files import limits
from mt.formats.plurals import plural_categories
from mt.text.segment import Segment, SpanKind, join_segments
from mt.text.spans import partners
from mt.text.syntax.icu import Branch, Choice

_Filled = tuple[Branch, Segment]  # a branch, and its translation


def write_choice(source: Segment, choice: Choice, translations: Sequence[Segment], language: str) -> Segment:
    """`source` is the whole choice, and `translations` has a text for each of its branches."""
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
    """Whether the language has a form for small numbers that the choice has no branch for."""
    categories = {} if choice.type == "select" else plural_categories(language, ordinal=choice.type == "selectordinal")
    selectors = {branch.selector for branch in choice.branches}
    return any(
        name not in selectors and not {f"={number}" for number in numbers} <= selectors
        for name, numbers in categories.items()
    )


def _is_self_contained(translation: Segment) -> bool:
    """Whether it can be repeated or left out: no pair of inline codes runs into another branch."""
    tags = [span for span in translation.spans if span.kind in (SpanKind.OPEN, SpanKind.CLOSE)]
    return len(partners(tags)) == len(tags)


def _in_categories_of(language: str, choice: Choice, branches: list[_Filled]) -> list[_Filled]:
    """A category that the source lacks gets the text of `other`, and one that the language lacks is left out."""
    categories = plural_categories(language, ordinal=choice.type == "selectordinal")
    given = {branch.selector: (branch, translation) for branch, translation in branches}
    if not categories or "other" not in given:
        return branches
    other, other_text = given["other"]
    exact = [filled for selector, filled in given.items() if selector.startswith("=")]
    if "one" in given and _hides_number(given["one"][1], other_text) and categories.get("one") != {1}:
        # "A dog" will do for 1, but Russian's `one` also serves 21, and Japanese has none.
        one, one_text = given.pop("one")
        if "=1" not in given and not choice.has_offset:
            exact.append((one._replace(selector="=1"), one_text))
    by_category = [given.get(name, (other._replace(selector=name), other_text)) for name in categories]
    if {branch.selector for branch, _ in exact + by_category} == {branch.selector for branch, _ in branches}:
        return [filled if filled[0].selector in given else (filled[0], other_text) for filled in branches]
    return exact + by_category


def _hides_number(singular: Segment, plural: Segment) -> bool:
    return any(sign in plural.text and sign not in singular.text for sign in "#{")
