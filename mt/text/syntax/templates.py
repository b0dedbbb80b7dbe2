"""Placeholders in braces or after a dollar sign, and the statements of template languages."""

import regex

from mt.text.segment import Span, SpanKind
from mt.text.syntax import icu
from mt.text.syntax.scanner import Lookup, Rule, bracketed_rule, delimited_rule, pattern_rule

_UNNUMBERED = regex.compile(r"\{[!:}]")


def _read_braces(lookup: Lookup, opening: regex.Match) -> Span | None:
    brace = opening.end() - 1
    choice = icu.parse_choice(lookup.text, brace)  # its quoted braces need no partner
    closing = choice.end - 1 if choice else lookup.partners.get(brace)
    if closing is None:
        return None
    is_unnumbered = bool(_UNNUMBERED.search(lookup.text, brace, closing + 1))
    return lookup.span(opening.start(), closing + 1, SpanKind.WORD, ordered=is_unnumbered)


RULES = (
    pattern_rule(r"\{\\[^{}]++\}", SpanKind.SYMBOL),  # a subtitle's styling, such as {\an8}
    delimited_rule(r"\{%(?=[-+ ]|\w\w)", r"%\}", SpanKind.SYMBOL),
    delimited_rule("<%[= -]", "%>", SpanKind.WORD),
    Rule(regex.compile(r"[$#%]?\{"), _read_braces),
    bracketed_rule(r"\$t?\(", SpanKind.WORD),  # i18next's nesting, and Xcode's $(PRODUCT_NAME)
    pattern_rule(
        r"\$++(?:[A-Za-z_@][A-Za-z0-9_@]*+\$|[A-Za-z_][A-Za-z0-9_]++)|\$\$++", SpanKind.WORD
    ),  # $N$, $HOME, $$
    pattern_rule(r"\[X\d++X\]", SpanKind.WORD, ordered=True),  # Weblate's, which may stand for a tag or for %s
)
