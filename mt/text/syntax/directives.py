"""The grammars of placeholders that a program fills in: format directives (`%s`) and templates (`{name}`, `$HOME`).

If a file declares the programming language of its directives, the grammar of that language is used, so `% d` is a
directive in C. In other text, only directives that are unlikely to be prose are recognised.
"""

from functools import cache
from typing import NamedTuple

import regex

from mt.text.segment import Span, SpanKind
from mt.text.syntax import icu
from mt.text.syntax.scanner import Rule, ScanContext, bracketed_rule, delimited_rule, pattern_rule

# Format directives


class Dialect(NamedTuple):
    """The format directives of one programming language."""

    directive: str
    """A pattern for one directive. If its group `named` matches, the directive may move in a translation."""
    special_characters: str = "%"
    """The characters that start a directive, which a translation must not add."""
    quotes_with_apostrophe: bool = False
    """Whether a straight apostrophe starts quoted text, as in ICU and Java."""


_NUMBERED = r"\d{1,9}\$"
_AMOUNT = rf"(?:\d{{1,9}}|\*(?:{_NUMBERED})?)"
_C_SIZE = r"hh|ll|[hlLqjzZt]|wf?\d\d?"
_C_CONVERSION = r"[A-Za-z@]|<PRI\w{1,20}>"


def _printf(
    *,
    named: str = _NUMBERED,
    flag: str = r"[-+ #0']",
    amount: str = _AMOUNT,
    size: str = "",
    conversion: str = "[A-Za-z]",
    other: str = "%",
) -> Dialect:
    """Build a dialect that is like C's printf. `other` matches anything else that may follow the percent sign."""
    usual = rf"(?P<named>{named})?(?:{flag}){{0,9}}{amount}?(?:\.{amount}?)?(?:{size})?(?:{conversion})"
    return Dialect(rf"%(?:{other}|{usual})")


_C = _printf(flag=r"[-+ #0'I]", size=_C_SIZE, conversion=_C_CONVERSION)
_PLAIN_PRINTF = _printf()
_BRACES = Dialect(r"\{\{|\}\}|\{(?P<named>\w)?(?:[^{}]|\{[^{}]*+\})*+\}", "{}")
_LISP = Dialect(r"~(?:[-+]?\d{1,9}|'.|[vV#,:@]){0,20}(?:/[\w:-]++/|(?s:.))", "~")
_DIGIT = Dialect(r"%(?:%|(?P<named>[1-9]))")
_KDE = Dialect(r"%(?P<named>[1-9]\d*+)")
# $1 to $9, as in browser extensions and MediaWiki. $10, $1.50 and $5 million are prices.
DOLLAR_NUMBER = regex.compile(r"(?P<named>\$[1-9])(?!\d|[.,]\d|(?i:k|m|bn| (?:m|b|tr)illion)\b)")

# The keys are the flags of a PO entry, without "-format". Two more are ours: `icu` is for the text in and around a
# choice, and `dollar` for a text that contains $1.
DIALECTS = {
    "awk": _PLAIN_PRINTF,
    "boost": _printf(flag=r"[-+ #0'_=hl]", size="[hlL]+", other=r"%|(?P<named>\d{1,9})%|\|[^|]{1,40}\|"),
    "c": _C,
    "c++": _BRACES,
    "csharp": _BRACES,
    "d": _printf(named=r"\d{1,9}(?::\d{0,9})?\$", flag="[-+ #0=]", size=r",[\d*]?\??", other=r"[%|)]|-?\("),
    "dollar": Dialect(DOLLAR_NUMBER.pattern, "$"),
    "elisp": _PLAIN_PRINTF,
    "gcc-internal": _printf(flag="[q+#]", size="ll|[lwzt]", conversion="[A-Za-z@]", other="[%<>'{}]"),
    "gfc-internal": _printf(size="l"),
    "go": _printf(named=r"\[\d{1,9}\]", amount=r"(?:\d{1,9}|(?:\[\d{1,9}\])?\*)", size=r"\[\d{1,9}\]"),
    "icu": Dialect(rf"(?P<named>#)|(?<!')(?:'')*+{icu.QUOTED}", "#{}", quotes_with_apostrophe=True),
    "java": Dialect(r"(?<!')(?:'')*+'[{}][^']*+'", "{}", quotes_with_apostrophe=True),
    "java-printf": _printf(flag=r"[-+ #0,(<]", size="[tT]"),
    "javascript": _printf(flag="[-+ 0I]"),
    "kde": _KDE,
    "kde-kuit": _KDE,
    "librep": _printf(flag=r"[-+ 0^]"),
    "lisp": _LISP,
    "lua": _PLAIN_PRINTF,
    "modula2": _PLAIN_PRINTF,
    "objc": _C,
    "object-pascal": _printf(named=r"\d{1,9}:", flag=r"-|\*?:"),
    "ocaml": _printf(size="[lnL](?=[diuxXo])", other="[%!@,{}()]"),
    "perl": _printf(flag=rf"[-+ #0]|(?:\*(?:{_NUMBERED})?)?v", size=r"ll|I32|I64|[hlLqVI]"),
    "perl-brace": Dialect(r"\{(?P<named>[A-Za-z_]\w*+)\}", "{}"),
    "php": _printf(flag="[-+ 0]|'.", size="l"),
    "python": _printf(named=r"\((?:[^()]|\([^()]*+\))*+\)", size="[hlL]"),
    "python-brace": _BRACES,
    "qt": Dialect(r"%L?(?P<named>\d\d?)"),
    "qt-plural": Dialect(r"%L?(?P<named>n)"),
    "ruby": _printf(named=rf"{_NUMBERED}|<\w++>", size=r"<\w++>", conversion=r"[A-Za-z]|\{(?P<named>\w++)\}"),
    "rust": _BRACES,
    "scheme": _LISP,
    "sh": Dialect(r"\$(?P<named>[A-Za-z_][A-Za-z0-9_]*+|\{\w++\})", "$"),
    "sh-printf": _PLAIN_PRINTF,
    "smalltalk": _DIGIT,
    "tcl": _printf(size="ll|[hl]"),
    "ycp": _DIGIT,
}

_LIKELY = rf"[-+#0']{{0,3}}{_AMOUNT}?(?:\.{_AMOUNT})?(?:(?:hh|ll|[hlLzjtqI])(?=[diouxXfegsc]))?(?:{_C_CONVERSION})"
# The directives that are recognised in any text, because they are unlikely to be prose.
_GUESSES = (
    "%%",
    r"%(?P<named>[A-Za-z_]{3,40}+)%(?![a-z])",  # a Windows variable
    rf"%(?:{_NUMBERED})?#@(?P<named>\w++)@",  # Apple's reference to a plural
    rf"%(?P<named>\(\w++\)|<\w++>|{_NUMBERED}){_LIKELY}",
    r"(?<!\d)%(?P<named>L?[1-9])(?![\d\p{L}]|[.,]\d)(?:%(?!\w))?",  # Qt and Boost
    rf"(?<!\d)%{_LIKELY}",
    rf"%{_LIKELY}(?!\p{{L}})",  # after a digit: 100%sure is prose
    r"(?<!\d)%(?P<named>[1-9])(?!\d|[.,]\d)",
)


def _read_directive(context: ScanContext, directive: regex.Match) -> Span:
    may_move = bool(directive.groupdict().get("named"))
    return context.span(directive.start(), directive.end(), SpanKind.WORD, ordered=not may_move)


@cache
def rule_of(dialect: Dialect) -> Rule:
    return Rule(regex.compile(dialect.directive), _read_directive)


LIKELY_DIRECTIVE = Rule(regex.compile("|".join(_GUESSES)), _read_directive)

# Templates

_UNNUMBERED = regex.compile(r"\{[!:}]")
_DOLLAR_VARIABLE = r"\$++(?:[A-Za-z_@][A-Za-z0-9_@]*+\$|[A-Za-z_][A-Za-z0-9_]++)|\$\$++"  # $N$, $HOME, $$


def _read_braces(context: ScanContext, opening: regex.Match) -> Span | None:
    brace = opening.end() - 1
    choice = icu.parse_choice(context.text, brace)  # a quoted brace in it needs no matching brace
    closing = choice.end - 1 if choice else context.closing_brackets.get(brace)
    if closing is None:
        return None
    is_unnumbered = bool(_UNNUMBERED.search(context.text, brace, closing + 1))
    return context.span(opening.start(), closing + 1, SpanKind.WORD, ordered=is_unnumbered)


TEMPLATE_RULES = (
    pattern_rule(r"\{\\[^{}]++\}", SpanKind.SYMBOL),  # a subtitle's styling, such as {\an8}
    delimited_rule(r"\{%(?=[-+ ]|\w\w)", r"%\}", SpanKind.SYMBOL),
    delimited_rule("<%[= -]", "%>", SpanKind.WORD),
    Rule(regex.compile(r"[$#%]?\{"), _read_braces),
    bracketed_rule(r"\$t?\(", SpanKind.WORD),  # i18next's nesting, and Xcode's $(PRODUCT_NAME)
    pattern_rule(_DOLLAR_VARIABLE, SpanKind.WORD),
    pattern_rule(r"\[X\d++X\]", SpanKind.WORD, ordered=True),  # Weblate's code for a tag or for %s
)
