"""Normalising text, and the cleaning rules that judge one pair by itself.

Worker processes import this module, so it must import little.
"""

import hashlib
import re
from array import array
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import regex

from mt.settings.schema import CleaningSettings
from mt.text.characters import in_normal_form

MAX_LENGTH = 1200  # About this many characters fit into a model's default 256 tokens.
MAX_RATIO = 4
MAX_DENSE_RATIO = 6  # A title of three Chinese characters can need a whole line of English.
RATIO_SLACK = 20  # These extra characters allow "FAQ" to be "Häufig gestellte Fragen".
DENSE_EXTRA_LENGTH = 1.5  # A Chinese, Japanese or Korean character says as much as 2.5 letters.

# Terminal colours, control characters that are not spaces, BOMs, and the noncharacters that the tokenizer reserves.
REMOVED = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufdd0-\ufddf]")
SPACES = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]{2,}|[\t-\r\x1c-\x1f\x85\u2028\u2029]")
INVISIBLE = regex.compile(r"[\s\p{Cf}\p{Default_Ignorable_Code_Point}]*")
DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+")  # kana, Han and Hangul


class DropReason(StrEnum):
    """Why a pair is dropped. Each value is also the name of the `cleaning` setting that turns its rule off."""

    EMPTY = "empty"
    DUPLICATES = "duplicates"
    COPIES = "copies"
    TOO_LONG = "too_long"
    RATIO = "ratio"
    OVERLAP = "overlap"


# The status of a pair fits in one byte. The pair is kept, or held out for validation, or it has a drop reason.
KEPT = 0
HELD_OUT = 1
STATUS_OF_REASON = {reason: status for status, reason in enumerate(DropReason, HELD_OUT + 1)}
REASON_OF_STATUS = {status: reason for reason, status in STATUS_OF_REASON.items()}


class CleanedChunk(NamedTuple):
    """A chunk of normalised pairs as the lines that store them, with the numbers that are kept for each pair."""

    rows: bytes
    statuses: bytes
    source_lengths: array
    target_lengths: array
    source_hashes: bytes
    target_hashes: bytes


def normalise(text: str) -> str:
    """Return the text as one NFC line with single spaces. No-break spaces, joiners and full-width punctuation stay."""
    if not text.isprintable() or "  " in text:  # Most lines do not need the slow patterns.
        text = SPACES.sub(" ", REMOVED.sub("", text))
    return in_normal_form("NFC", text.strip())


def length(text: str) -> int:
    """Count the characters. Chinese, Japanese and Korean characters count more, and invisible text counts as 0."""
    if text.isascii():
        return len(text)
    if not text[0].isalnum() and INVISIBLE.fullmatch(text):
        return 0
    dense_characters = len(text) - len(DENSE.sub("", text))
    return len(text) + int(DENSE_EXTRA_LENGTH * dense_characters)


def drop_reason(
    source: str, target: str, source_length: int, target_length: int, rules: CleaningSettings
) -> DropReason | None:
    """Return the first rule that a normalised pair breaks, or None."""
    shorter, longer = source_length, target_length
    if shorter > longer:
        shorter, longer = longer, shorter
    if not shorter and rules.empty:
        return DropReason.EMPTY
    if shorter and source == target and rules.copies:
        return DropReason.COPIES
    if longer > MAX_LENGTH and rules.too_long:
        return DropReason.TOO_LONG
    if shorter and longer > MAX_RATIO * shorter + RATIO_SLACK and rules.ratio:
        shorter_text = source if source_length == shorter else target
        if DENSE.search(shorter_text) and longer <= MAX_DENSE_RATIO * shorter + RATIO_SLACK:
            return None
        return DropReason.RATIO
    return None


def hash_of(text: bytes) -> bytes:
    return hashlib.blake2b(text, digest_size=8).digest()


def clean_chunk(sides: tuple[Sequence[str], Sequence[str]], rules: CleaningSettings) -> CleanedChunk:
    sources, targets = (list(map(normalise, side)) for side in sides)
    source_lengths = array("I", map(length, sources))
    target_lengths = array("I", map(length, targets))
    reasons = (drop_reason(*pair, rules) for pair in zip(sources, targets, source_lengths, target_lengths, strict=True))
    encoded_sources = list(map(str.encode, sources))
    encoded_targets = list(map(str.encode, targets))
    return CleanedChunk(
        rows=b"".join(b"%b\t%b\n" % pair for pair in zip(encoded_sources, encoded_targets, strict=True)),
        statuses=bytes(STATUS_OF_REASON[reason] if reason else KEPT for reason in reasons),
        source_lengths=source_lengths,
        target_lengths=target_lengths,
        source_hashes=b"".join(map(hash_of, encoded_sources)),
        target_hashes=b"".join(map(hash_of, encoded_targets)),
    )
