"""Cleaning a chunk of pairs, each by itself. This is what worker processes do, so it imports little."""

import hashlib
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from mt.corpus.cleaning import DropReason, drop_reason, length, normalise
from mt.settings.schema import CleaningSettings

# What becomes of a pair is its fate, in one byte: it is kept, held out for validation, or dropped for a reason.
KEPT = 0
HELD_OUT = 1
FATE_OF_REASON = {reason: fate for fate, reason in enumerate(DropReason, HELD_OUT + 1)}
REASON_OF_FATE = {fate: reason for reason, fate in FATE_OF_REASON.items()}


class CleanedChunk(NamedTuple):
    rows: bytes
    fates: bytes
    source_lengths: array
    target_lengths: array
    source_hashes: bytes
    target_hashes: bytes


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
        fates=bytes(FATE_OF_REASON[reason] if reason else KEPT for reason in reasons),
        source_lengths=source_lengths,
        target_lengths=target_lengths,
        source_hashes=b"".join(map(hash_of, encoded_sources)),
        target_hashes=b"".join(map(hash_of, encoded_targets)),
    )
