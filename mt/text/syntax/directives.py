"""Format directives such as `%s`, in each language that gettext knows.

Where a file names the language, its grammar is followed, so `% d` is a directive in C. Elsewhere only what is unlikely
to be prose counts. A directive that names or numbers its argument, in the group `named`, may move in a translation.
"""

from functools import cache
from typing import NamedTuple

import regex

from mt.text.segment import Span, SpanKind
from mt.text.syntax import icu
from mt.text.syntax.scanner import Lookup, Rule


class Dialect(NamedTuple):
    directive: str
    signs: str = "%"
    """What starts a directive, and so must not be added to a text."""
    quotes_with_apostrophe: bool = False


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
    """`other` is whatever else may follow the percent sign."""
    usual = rf"(?P<named>{named})?(?:{flag}){{0,9}}{amount}?(?:\.{amount}?)?(?:{size})?(?:{conversion})"
    return Dialect(rf"%(?:{other}|{usual})")


_C = _printf(flag=r"[-+ #0'I]", size=_C_SIZE, conversion=_C_CONVERSION)
_PLAIN_PRINTF = _printf()
_BRACES = Dialect(r"\{\{|\}\}|\{(?P<named>\w)?(?:[^{}]|\{[^{}]*+\})*+\}", "{}")
_LISP = Dialect(r"~(?:[-+]?\d{1,9}|'.|[vV#,:@]){0,20}(?:/[\w:-]++/|(?s:.))", "~")
_DIGIT = Dialect(r"%(?:%|(?P<named>[1-9]))")
_KDE = Dialect(r"%(?P<named>[1-9]\d*+)")
# As in browser extensions and MediaWiki. $10, $1.50 and $5 million are prices.
DOLLAR_NUMBER = regex.compile(r"(?P<named>\$[1-9])(?!\d|[.,]\d|(?i:k|m|bn| (?:m|b|tr)illion)\b)")

# By the name in a PO entry's flag, without its "-format". `icu` is for the text in and around a choice, and `dollar`
# for one that has a $1.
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
_GUESSES = (
    "%%",
    r"%(?P<named>[A-Za-z_]{3,40}+)%(?![a-z])",  # a Windows variable
    rf"%(?:{_NUMBERED})?#@(?P<named>\w++)@",  # Apple's reference to a plural
    rf"%(?P<named>\(\w++\)|<\w++>|{_NUMBERED}){_LIKELY}",
    r"(?<!\d)%(?P<named>L?[1-9])(?![\d\p{L}]|[.,]\d)(?:%(?!\w))?",  # Qt's and Boost's
    rf"(?<!\d)%{_LIKELY}",
    rf"%{_LIKELY}(?!\p{{L}})",  # after a digit: 100%sure is prose
    r"(?<!\d)%(?P<named>[1-9])(?!\d|[.,]\d)",
)


def _read(lookup: Lookup, directive: regex.Match) -> Span:
    return lookup.span(
        directive.start(), directive.end(), SpanKind.WORD, ordered=not directive.groupdict().get("named")
    )


@cache
def rule_of(dialect: Dialect) -> Rule:
    return Rule(regex.compile(dialect.directive), _read)


RULES = (Rule(regex.compile("|".join(_GUESSES)), _read),)
