"""Estimating the chrF of a translation that has no reference, with the model's calibration."""

import math
import zlib

from mt.corpus.cleaning import length
from mt.settings.decoding import DecodingOptions
from mt.storage.calibration import Calibration, Features, SearchKind
from mt.storage.model import Model
from mt.text.characters import in_normal_form, words_of
from mt.text.direction import Direction

HASHES = 1 << 20  # Among 30,000 known words, a new word then passes for a known one 3% of the time.


def calibration_for(model: Model, direction: Direction, options: DecodingOptions) -> Calibration | None:
    """Return the calibration for this direction and this kind of search, if the model has one. Sampling has none."""
    calibrations = model.description.calibrations
    if options.sample or not calibrations or not (direction.source and direction.target):
        return None
    own, *_ = model.directions_for(direction.source, direction.target)
    kind: SearchKind = "mbr" if options.mbr else "beam"
    return calibrations.get(str(own), {}).get(kind)


def word_hashes(text: str) -> list[str]:
    """Return a short hash of each word. A model stores these, and not the words, which may be private names."""
    return [f"{zlib.crc32(word.encode()) % HASHES:x}" for word in words_of(in_normal_form("NFC", text))]


def features_of(model: Model, source: str, score: float) -> Features:
    """A model copies a word that it does not know, and is sure of that copy. So such words lower the confidence."""
    words = word_hashes(source)
    known = model.source_word_hashes
    known_share = sum(word in known for word in words) / len(words) if words and known is not None else 1
    return Features(math.exp(score) * known_share, length(source))
