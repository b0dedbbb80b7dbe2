"""The form that text is given, and the rules that judge a pair on its own."""

import re
from enum import StrEnum

import regex

from mt.settings.schema import CleaningSettings
from mt.text.characters import in_normal_form

MAX_LENGTH = 1200  # about what a model's default 256 tokens hold
MAX_RATIO = 4
MAX_DENSE_RATIO = 6  # a title of three Chinese characters can take a line of English
RATIO_SLACK = 20  # "FAQ" may well be "Häufig gestellte Fragen"
DENSE_EXTRA_LENGTH = 1.5  # a Chinese, Japanese or Korean character says as much as 2.5 letters

# Terminal colours, controls that are not spaces, BOMs, and the noncharacters that the tokenizer reserves.
REMOVED = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufdd0-\ufddf]")
SPACES = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]{2,}|[\t-\r\x1c-\x1f\x85\u2028\u2029]")
INVISIBLE = regex.compile(r"[\s\p{Cf}\p{Default_Ignorable_Code_Point}]*")
DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+")  # kana, Han and Hangul


class DropReason(StrEnum):
    """Each is also the name of the setting in `cleaning` that turns its rule off."""

    EMPTY = "empty"
    DUPLICATES = "duplicates"
    COPIES = "copies"
    TOO_LONG = "too_long"
    RATIO = "ratio"
    OVERLAP = "overlap"


def normalise(text: str) -> str:
    """One line in NFC, with single spaces. No-break spaces, joiners and full-width punctuation are kept."""
    if not text.isprintable() or "  " in text:  # most lines are spared the patterns
        text = SPACES.sub(" ", REMOVED.sub("", text))
    return in_normal_form("NFC", text.strip())


def length(text: str) -> int:
    """Characters, with those of Chinese, Japanese and Korean weighing more. Text that shows nothing has none."""
    if text.isascii():
        return len(text)
    if not text[0].isalnum() and INVISIBLE.fullmatch(text):
        return 0
    dense_characters = len(text) - len(DENSE.sub("", text))
    return len(text) + int(DENSE_EXTRA_LENGTH * dense_characters)


def drop_reason(
    source: str, target: str, source_length: int, target_length: int, rules: CleaningSettings
) -> DropReason | None:
    """The first rule that a normalised pair breaks."""
    if source_length <= target_length:
        shorter_text = source
        shorter = source_length
        longer = target_length
    else:
        shorter_text = target
        shorter = target_length
        longer = source_length
    if not shorter and rules.empty:
        return DropReason.EMPTY
    if shorter and source == target and rules.copies:
        return DropReason.COPIES
    if longer > MAX_LENGTH and rules.too_long:
        return DropReason.TOO_LONG
    if shorter and longer > MAX_RATIO * shorter + RATIO_SLACK and rules.ratio:
        if DENSE.search(shorter_text) and longer <= MAX_DENSE_RATIO * shorter + RATIO_SLACK:
            return None
        return DropReason.RATIO
    return None
