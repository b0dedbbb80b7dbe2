"""Deciding whether a restored span gets a space before it and after it.

The model sees a space before every placeholder token, so its output cannot decide this. The source and the script do.
"""

import regex

from mt.text.characters import WORD, is_unspaced, is_wide, starts_with_letter
from mt.text.segment import SpanKind
from mt.translation.masking import MaskedSpan

_ENDS_WITH_OPENER = regex.compile(r"(?:^|\s)[\"'“‘„‚»¿¡\p{Ps}]+$|\p{Ps}$")
_STARTS_WITH_CLOSER = regex.compile(r"[.,;:!?…\"'\p{Pe}\p{Pi}\p{Pf}]*(?:\s|$)|[。，、；：！？）」』]")
_LOOK_BEHIND = 10  # characters. Opening punctuation is never longer, and searching a whole line would be slow.
_JOINERS = ("-", "/", "'", "’")


def space_before(span: MaskedSpan, line: str, adjacent: MaskedSpan | None) -> str:
    """Return the text to put before the span: a space, nothing, or a comma between two numbers.

    `line` is the translation so far, without spaces at its end. `adjacent` is the span that it ends with, if any.
    """
    if span.kind is SpanKind.LINE_BREAK:
        return " " if span.before == " " else ""
    if span.kind is SpanKind.CLOSE and span.before != " ":
        return ""
    if adjacent and line[-1:].isdigit() and span.content.text[0].isdigit():
        return ", "  # 2 and 100 must not be read as 2 100
    if span.kind is not SpanKind.ADDRESS and is_unspaced(line[-1:]):
        return ""
    if adjacent:
        return "" if _touches_span(span, adjacent) else " "
    return "" if _touches_text(span, line) else " "


def space_after(span: MaskedSpan, following: str) -> str:
    """Return the space, if any, to put after the span. `following` is what the model wrote after its placeholder."""
    has_space = following.startswith(" ")
    if span.kind is SpanKind.ADDRESS:  # anything but final punctuation would become part of the address
        return "" if _STARTS_WITH_CLOSER.match(following) and not has_space else " "
    if span.kind is SpanKind.LINE_BREAK:
        return " " if span.after == " " else ""
    if span.kind is SpanKind.OPEN and span.after != " ":
        return ""
    text = following.lstrip(" ")
    if is_unspaced(text[:1]) or _keeps_its_unit(span, text):
        return ""
    return " " if has_space or starts_with_letter(following) else ""


def _touches_span(span: MaskedSpan, adjacent: MaskedSpan) -> bool:
    if adjacent.kind in (SpanKind.OPEN, SpanKind.LINE_BREAK):
        return adjacent.after != " "
    if adjacent.kind is SpanKind.CLOSE and span.kind is SpanKind.OPEN and not span.before:
        return " " in (adjacent.before, span.after)  # the space is inside a pair: <b>a </b><i>b</i>
    are_terms = adjacent.kind is SpanKind.TERM and span.kind is SpanKind.TERM
    return are_terms and is_wide(span.content.text[0])


def _touches_text(span: MaskedSpan, line: str) -> bool:
    last = line[-1:]
    closes_quotation = last == "»" and span.before == " "  # » opens one in German, and closes one in French
    if _ENDS_WITH_OPENER.search(line[-_LOOK_BEHIND:]) and not closes_quotation:
        return True
    last_word = line.rpartition(" ")[2]
    if span.before and last_word == span.before and not is_unspaced(last):  # as in v{version}
        return True
    return last in _JOINERS and span.before.endswith(last)


def _keeps_its_unit(span: MaskedSpan, text: str) -> bool:
    """Return whether the word that touched the span in the source follows it again, as in {width}px."""
    if not starts_with_letter(span.after):
        return False
    word = WORD.match(text)
    return word is not None and word[0] == WORD.match(span.after)[0]
