"""Finding the styles that a corpus mixes, and weighting its pairs toward those of the validation text.

A small corpus is often made of all that could be found: scripture, stories and a dictionary, each in its own spelling.
A model mixes them at random. So the targets are clustered into a few styles, by a mixture of unigram models over their
pieces. The validation text only chooses a weight for each style, as a person might choose `data.weights`.
"""

import numpy as np

from mt.corpus.store import TokenPairs
from mt.text.direction import TARGET

STYLES = 8
ITERATIONS = 15
SMOOTHING = 30  # The corpus's counts, divided by this, are added to each style's, so one rare piece decides nothing.
SCORED_AT_ONCE = 50_000  # pairs
PRIOR_PAIRS = 50  # The corpus's own shares count as this many validation pairs, so a few pairs change little.
LEAST_DIFFERENCE = 0.15  # the share of the pairs that would have to change style. Two parts of one corpus have 0.03.
MOST_WEIGHT = 4  # A small style that is repeated more often is only memorised.


class Styles:
    """The styles of the targets in a sample of a corpus."""

    def __init__(self, sample: TokenPairs, vocab_size: int) -> None:
        tokens = sample.side(TARGET)
        owners = np.repeat(np.arange(len(sample)), sample.lengths[:, TARGET])
        background = (np.bincount(tokens, minlength=vocab_size) + 1) / SMOOTHING
        memberships = np.random.default_rng(0).dirichlet(np.ones(STYLES), len(sample))  # [pairs, styles]
        for _ in range(ITERATIONS):
            counts = np.stack([np.bincount(tokens, each[owners], vocab_size) for each in memberships.T], axis=1)
            smoothed = counts + background[:, None]
            self._log_probs = np.log(smoothed / smoothed.sum(axis=0)).astype(np.float32)  # [pieces, styles]
            memberships = self.memberships(sample)

    def memberships(self, pairs: TokenPairs) -> np.ndarray:
        """Return how likely each target is to be in each style: [pairs, styles]."""
        lengths = pairs.lengths[:, TARGET]
        scores = np.add.reduceat(self._log_probs[pairs.side(TARGET)], np.cumsum(lengths) - lengths)
        likelihoods = np.exp(scores - scores.max(axis=1, keepdims=True))
        return likelihoods / likelihoods.sum(axis=1, keepdims=True)


def style_weights(pairs: TokenPairs, sample: TokenPairs, valid: TokenPairs, vocab_size: int) -> np.ndarray | None:
    """Return a weight for each pair that keeps their tokens' total, or None if the styles have their shares already."""
    styles = Styles(sample, vocab_size)
    shares = styles.memberships(sample).mean(axis=0)
    wanted = (styles.memberships(valid).sum(axis=0) + PRIOR_PAIRS * shares) / (len(valid) + PRIOR_PAIRS)
    if np.abs(wanted - shares).sum() / 2 < LEAST_DIFFERENCE:
        return None
    factors = np.minimum(wanted / np.maximum(shares, 1e-9), MOST_WEIGHT).astype(np.float32)
    chunks = (pairs.select(slice(start, start + SCORED_AT_ONCE)) for start in range(0, len(pairs), SCORED_AT_ONCE))
    weights = np.concatenate([styles.memberships(chunk) @ factors for chunk in chunks])
    return weights / np.average(weights, weights=pairs.lengths[:, TARGET])
