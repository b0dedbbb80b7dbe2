"""Dividing the validation pairs for `--finish-on-valid`: the run ends on most of them, and the rest validate."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from mt.corpus.corpus import Corpus, Pairs
from mt.corpus.filtering import hashes_of
from mt.errors import MtError

# So many pairs are enough to choose a model and its search. A small set keeps a third, and a large set a tenth.
USUAL_KEPT_PAIRS = 100
MOST_KEPT_SHARE = 1 / 3
LEAST_KEPT_SHARE = 1 / 10


def with_finishing_pairs(corpora: list[Corpus], sides: list[int]) -> list[Corpus]:
    """Return the corpora with most of their validation pairs set aside for training.

    The pairs to keep are chosen by the sentences on each corpus's side in `sides`. No pair is trained on if it shares a
    sentence with a kept pair or with a test pair, in any language.
    """
    unseen = [pair for corpus, side in zip(corpora, sides, strict=True) for pair in _kept(corpus.valid, side)]
    unseen += [pair for corpus in corpora for pair in corpus.test or []]
    barred = hashes_of(text for pair in unseen for text in pair)
    divided = [_divided(corpus, barred) for corpus in corpora]
    if not any(corpus.finishing for corpus in divided):
        raise MtError(
            "--finish-on-valid has no pairs to train on. A few validation pairs must stay unseen, and so must each "
            "that shares a sentence with --test. Give a larger --valid that differs from --test, or remove the option."
        )
    return divided


def _kept(valid: Pairs, side: int) -> Pairs:
    """Return the pairs with the lowest hashes, so that a text in several languages keeps the same sentences in each."""
    count = max(min(USUAL_KEPT_PAIRS, MOST_KEPT_SHARE * len(valid)), LEAST_KEPT_SHARE * len(valid), 1)
    order = np.argsort(hashes_of(pair[side] for pair in valid), kind="stable")
    return [valid[index] for index in order[: round(count)]]


def _divided(corpus: Corpus, barred: np.ndarray) -> Corpus:
    is_barred = np.isin(hashes_of(text for pair in corpus.valid for text in pair), barred)
    is_kept = is_barred[0::2] | is_barred[1::2]
    valid = [pair for pair, stays in zip(corpus.valid, is_kept, strict=True) if stays]
    finishing = [pair for pair, stays in zip(corpus.valid, is_kept, strict=True) if not stays]
    digest = hashlib.sha256(json.dumps([corpus.digest, finishing]).encode()).hexdigest()
    divided = replace(corpus, valid=valid, finishing=finishing, digest=digest)
    divided.save()
    return divided
