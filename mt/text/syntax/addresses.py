"""The grammar of addresses: URLs, e-mail addresses, host names, and Windows paths."""

import regex

from mt.text.characters import LETTER, UNSPACED
from mt.text.segment import OBJECT, Span, SpanKind
from mt.text.syntax.scanner import Rule, ScanContext, pattern_rule

# Chinese text touches an address without a space, so it is part of a URL only after a separator such as a slash.
_URL_PART = rf"""(?:
    [[\p{{L}}\p{{M}}\p{{N}}\-._~:/?\#@!$&*+,;=%']--[{UNSPACED}\p{{Extended_Pictographic}}\ufe0f]]
    | (?<=[/=\#_])[[{UNSPACED}]&&[\p{{L}}\p{{M}}]]++
    | \([^\s()<>]*+\) | \[[^\s\[\]<>]*+\] | \{{{{1,2}}[^\s{{}}<>]*+\}}{{1,2}}
)"""
_URL_REST = regex.compile(rf"{_URL_PART}+(?<![.,;:!?*'])", regex.VERBOSE | regex.V1)
_SCHEME = regex.compile(rf"(?<!{LETTER})(?i:[a-z][a-z0-9+]{{1,20}}+://|www\.|mailto:)", regex.V1)
_HOST = regex.compile(
    rf"(?<!{LETTER})(?:[A-Za-z0-9-]{{1,63}}+\.){{1,8}}(?:com|org|net|edu|gov|io)(?!{LETTER})", regex.V1
)
_MAILBOX = rf"(?:{LETTER}|[_+-])(?:{LETTER}|[._%+'-]){{0,63}}+"
_EMAIL = rf"(?<!{LETTER}){_MAILBOX}@(?:(?:{LETTER}|-){{1,63}}+\.){{1,8}}{LETTER}{{2,63}}+"

_PATH_START = regex.compile(r"(?<![\w\\.%-])(?:(?P<root>[A-Za-z]:\\|\\\\(?=\w[\w.-]*+\\))|[\w.%-]{0,255}+\\(?=\w))")
# Only a folder name may contain spaces, as in Program Files, because the backslash after it shows where it ends.
_NAME = rf"[\w.%$~{OBJECT}-]"
_PATH_REST = regex.compile(rf"(?:(?<=\\){_NAME}++(?: [\p{{Lu}}(][\w()]*+){{1,3}}\\|{_NAME}|\\(?![\"']))*(?<!\.)")
_NOT_AN_ESCAPE = regex.compile(r"\\(?![nrt]|[abefv]\b|[uUx][{\d]|[ux]\p{AHex}{2})\p{L}|(?P<end>[^\w\\.%-]|\Z)")


def _read_url(context: ScanContext, scheme: regex.Match) -> Span | None:
    rest = _URL_REST.match(context.text, scheme.end())
    return context.span(scheme.start(), rest.end(), SpanKind.ADDRESS) if rest else None


def _read_host(context: ScanContext, host: regex.Match) -> Span:
    path = _URL_REST.match(context.text, host.end()) if context.text.startswith("/", host.end()) else None
    return context.span(host.start(), (path or host).end(), SpanKind.ADDRESS)


def _read_path(context: ScanContext, start: regex.Match) -> Span | None:
    r"""Read a Windows path. Without a drive or server, it needs at least one backslash that cannot be an escape.

    So `new\table\data` is a path, and `runs\nfast` is not.
    """
    if not start["root"]:
        found = context.find(_NOT_AN_ESCAPE, start.start())
        if found is None or found["end"] is not None:
            return None
    rest = _PATH_REST.match(context.text, start.end())
    return context.span(start.start(), rest.end(), SpanKind.ADDRESS)


RULES = (
    Rule(_SCHEME, _read_url),
    pattern_rule(_EMAIL, SpanKind.ADDRESS),
    Rule(_HOST, _read_host),
    Rule(_PATH_START, _read_path),
)
