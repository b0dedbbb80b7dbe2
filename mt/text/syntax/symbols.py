"""Emoji and their codes, musical notes, direction marks, and characters that look like placeholder tokens."""

from mt.text.characters import DIRECTION_MARKS, LETTER, NOTES, PLACEHOLDERS
from mt.text.segment import SpanKind
from mt.text.syntax.scanner import pattern_rule

_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Presentation}][\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
_FLAG = r"\p{Regional_Indicator}{2}"
_KEYCAP = r"[0-9#*]\ufe0f?\u20e3"
_CODE = r":(?:[+-]1|100|1234|\d{0,2}[a-z][a-z\d_+-]{0,60}+):"  # such as :smile:, but not the :30: of a time

RULES = (
    pattern_rule(rf"(?<!{LETTER}|:)(?:{_CODE})++(?!{LETTER}|:)", SpanKind.SYMBOL),
    pattern_rule(rf"{_FLAG}|{_KEYCAP}|{_PICTURE}(?:\u200d{_PICTURE})*+|[{NOTES}{PLACEHOLDERS}]", SpanKind.SYMBOL),
    pattern_rule(f"[{DIRECTION_MARKS}]", SpanKind.MARK, ordered=True),
)
