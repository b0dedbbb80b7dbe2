from collections import Counter
from statistics import fmean

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from mt.decoding.mbr import consensus


def ngrams(text, order):
    text = "".join(text.split())
    return Counter(text[start : start + order] for start in range(len(text) - order + 1))


def by_the_definition(sample, samples):
    precisions, recalls = [], []
    for order in range(1, 7):
        own = ngrams(sample, order)
        total = sum((ngrams(other, order) for other in samples), Counter())
        matches = sum(min(count, total[ngram] / len(samples)) for ngram, count in own.items())
        if own:
            precisions.append(matches / own.total())
            recalls.append(matches / (total.total() / len(samples)))
    if not precisions:
        return 0
    precision, recall = fmean(precisions), fmean(recalls)
    return 5 * precision * recall / (4 * precision + recall)


@given(st.lists(st.text("ab ü🙂", max_size=14), min_size=1, max_size=6))
def test_consensus_is_chrf_against_the_mean_counts(samples):
    assert consensus(samples).tolist() == pytest.approx([by_the_definition(sample, samples) for sample in samples])


def test_against_samples_that_all_agree_it_is_sacrebleus_chrf():
    hypothesis, reference = "Der Hund läuft am Strand.", "Ein Hund rennt über den Strand."
    expected = sacrebleu.sentence_chrf(hypothesis, [reference]).score
    assert 100 * consensus([hypothesis] + [reference] * 5000)[0] == pytest.approx(expected, abs=0.05)


def test_a_loop_and_a_fragment_lose():
    samples = ["Santententententententenra", "Santo", "Santo Domingo riki", "Santo Domingo iki", "Santa Domingo riki"]
    assert consensus(samples).argmax() == 2
