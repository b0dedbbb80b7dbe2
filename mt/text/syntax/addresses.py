"""URLs, e-mail addresses, host names, and Windows paths, whose backslashes are no escapes."""

import regex

from mt.text.characters import LETTER, UNSPACED
from mt.text.segment import OBJECT, Span, SpanKind
from mt.text.syntax.scanner import Lookup, Rule, pattern_rule

# Chinese runs up to an address without a space, so it belongs to one only after a separator such as a slash.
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
# Only a folder's name can have spaces, as in Program Files: the backslash after it shows where it ends.
_NAME = rf"[\w.%$~{OBJECT}-]"
_PATH_REST = regex.compile(rf"(?:(?<=\\){_NAME}++(?: [\p{{Lu}}(][\w()]*+){{1,3}}\\|{_NAME}|\\(?![\"']))*(?<!\.)")
_NO_ESCAPE = regex.compile(r"\\(?![nrt]|[abefv]\b|[uUx][{\d]|[ux]\p{AHex}{2})\p{L}|(?P<end>[^\w\\.%-]|\Z)")


def _read_url(lookup: Lookup, scheme: regex.Match) -> Span | None:
    rest = _URL_REST.match(lookup.text, scheme.end())
    return lookup.span(scheme.start(), rest.end(), SpanKind.ADDRESS) if rest else None


def _read_host(lookup: Lookup, host: regex.Match) -> Span:
    path = _URL_REST.match(lookup.text, host.end()) if lookup.text.startswith("/", host.end()) else None
    return lookup.span(host.start(), (path or host).end(), SpanKind.ADDRESS)


def _read_path(lookup: Lookup, start: regex.Match) -> Span | None:
    r"""Without a root, some backslash must be no escape: `new\table\data` is a path, and `runs\nfast` is not."""
    if not start["root"]:
        found = lookup.find(_NO_ESCAPE, start.start())
        if found is None or found["end"] is not None:
            return None
    rest = _PATH_REST.match(lookup.text, start.end())
    return lookup.span(start.start(), rest.end(), SpanKind.ADDRESS)


RULES = (
    Rule(_SCHEME, _read_url),
    pattern_rule(_EMAIL, SpanKind.ADDRESS),
    Rule(_HOST, _read_host),
    Rule(_PATH_START, _read_path),
)
