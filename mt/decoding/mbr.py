"""Minimum Bayes risk: of a sentence's samples, the best is the one with the highest chrF against all of them.

The samples' n-gram counts are averaged into one reference (Vamvas and Sennrich, 2024), so the time is linear in them.
"""

from collections.abc import Sequence

import numpy as np

# These are the longest character n-gram and the weight of recall in sacreBLEU's chrF.
ORDERS = 6
BETA = 2
HASH_BASE = np.uint64(0x9E3779B97F4A7C15)  # It must be odd.


def consensus(samples: Sequence[str]) -> np.ndarray:
    """Return each sample's chrF from 0 to 1 against the mean n-gram counts of all."""
    texts = ["".join(sample.split()) for sample in samples]
    lengths = np.array([len(text) for text in texts])
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(texts)), lengths)

    precision = np.zeros(len(texts))
    recall = np.zeros(len(texts))
    counted_orders = np.zeros(len(texts))
    hashes = np.zeros(len(characters) + 1, np.uint64)
    for order in range(1, ORDERS + 1):
        hashes = hashes[:-1] * HASH_BASE + characters[order - 1 :]  # of the n-gram that starts at each character
        starts_in = owners[: len(hashes)]
        is_whole = starts_in == owners[order - 1 :]
        if not is_whole.any():
            break
        matches = _matches(hashes[is_whole], starts_in[is_whole], len(texts))
        counts = np.maximum(lengths - order + 1, 0)
        precision += matches / np.maximum(counts, 1)
        recall += matches / counts.mean()
        counted_orders += counts > 0
    f_score = (1 + BETA**2) * precision * recall / np.maximum(BETA**2 * precision + recall, np.finfo(float).tiny)
    return f_score / np.maximum(counted_orders, 1)


def _matches(ngrams: np.ndarray, owners: np.ndarray, samples: int) -> np.ndarray:
    """Count, for each sample, the n-grams that it shares with the mean of all samples."""
    _, kinds, totals = np.unique(ngrams, return_inverse=True, return_counts=True)
    cells, own_counts = np.unique(kinds * samples + owners, return_counts=True)
    kinds, owners = np.divmod(cells, samples)
    return np.bincount(owners, np.minimum(own_counts, totals[kinds] / samples), samples)
