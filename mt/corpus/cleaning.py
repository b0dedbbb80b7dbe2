"""The form that text is given, and the rules that judge a pair on its own."""

import re
import unicodedata

import regex

from mt.settings.schema import CleaningSettings

MAX_LENGTH = 1200  # about what a model's default 256 tokens hold
MAX_RATIO = 4
MAX_DENSE_RATIO = 6  # a title of three Chinese characters can take a line of English
RATIO_SLACK = 20  # "FAQ" may well be "Häufig gestellte Fragen"

# Terminal colours, controls that are not spaces, BOMs, and the noncharacters that the tokenizer reserves.
REMOVED = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufdd0-\ufddf]")
SPACES = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]{2,}|[\t-\r\x1c-\x1f\x85\u2028\u2029]")
INVISIBLE = regex.compile(r"[\s\p{Cf}\p{Default_Ignorable_Code_Point}]*")
DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+")  # kana, Han and Hangul


def normalise(text: str) -> str:
    """One line in NFC, with single spaces. No-break spaces, joiners and full-width punctuation are kept."""
    if not text.isprintable() or "  " in text:
        text = SPACES.sub(" ", REMOVED.sub("", text))
    return unicodedata.normalize("NFC", text.strip())


def length(text: str) -> int:
    """Characters, with one of Chinese, Japanese or Korean counted as 2.5. Text that shows nothing has none."""
    if text.isascii():
        return len(text)
    if not text[0].isalnum() and INVISIBLE.fullmatch(text):
        return 0
    return len(text) + (len(text) - len(DENSE.sub("", text))) * 3 // 2


def fault(source: str, target: str, lengths: tuple[int, int], rules: CleaningSettings) -> str | None:
    """The name of the first rule that a normalised pair breaks."""
    shorter, longer = sorted(lengths)
    if not shorter and rules.empty:
        return "empty"
    if shorter and source == target and rules.copies:
        return "copies"
    if longer > MAX_LENGTH and rules.too_long:
        return "too_long"
    if shorter and longer > MAX_RATIO * shorter + RATIO_SLACK and rules.ratio:
        is_dense = DENSE.search(source if lengths[0] == shorter else target)
        return None if is_dense and longer <= MAX_DENSE_RATIO * shorter + RATIO_SLACK else "ratio"
    return None
