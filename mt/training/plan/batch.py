"""How many target tokens go into one update."""

from math import sqrt

from mt.training.distributed import Ranks

MULTIPLE = 128
FEWEST_STEPS_IN_AN_EPOCH = 8  # a larger batch would only average over the same small corpus

SMALLEST_ON_A_CPU = 256
SMALLEST_ON_A_GPU = 2048  # fewer tokens take it hardly less time
MUON_REPAID = 4  # tokens for each unit of d_model. Muon itself costs as much as training on 2 of them.
LARGEST = 32_768

SMALLEST_FOR_STEPS = 1024
LARGEST_FOR_STEPS = 25_000  # the paper's


def batch_for_tokens(total_tokens: float, corpus_tokens: int, d_model: int, ranks: Ranks) -> int:
    """About as many tokens in an update as there are updates: a longer run can afford less noisy gradients."""
    if ranks.device.type == "cuda":
        smallest = SMALLEST_ON_A_GPU * ranks.size
    else:
        smallest = max(SMALLEST_ON_A_CPU, MUON_REPAID * d_model)
    return _fitted(max(sqrt(total_tokens), smallest), corpus_tokens, LARGEST)


def batch_for_steps(steps: int, corpus_tokens: int) -> int:
    """The same rule, when it is the number of updates that is given."""
    return _fitted(max(steps, SMALLEST_FOR_STEPS), corpus_tokens, LARGEST_FOR_STEPS)


def _fitted(tokens: float, corpus_tokens: int, largest: int) -> int:
    tokens = min(tokens, corpus_tokens / FEWEST_STEPS_IN_AN_EPOCH, largest)
    return MULTIPLE * max(1, round(tokens / MULTIPLE))
