import itertools
from collections import Counter

import pytest
import torch
from helpers import random_model

from mt.decoding.cached_decoder import CachedDecoder
from mt.decoding.cpu_decoder import CpuDecoder
from mt.decoding.search import Constraints, Search, SearchSize
from mt.decoding.strategies import Beam, Sampling
from mt.fast.accelerate import accelerate
from mt.fast.cpu_transformer import CpuTransformer
from mt.fast.onednn import PACKED
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions

SOURCE = [2, 3, 1, 3, 0]


@torch.no_grad()
def search(model, sources, limit, options, keys=(0,), on_a_cpu=True, margin=None, **rules):
    pad, source = model.config.pad_id, Tokens.padded(sources)
    if on_a_cpu:
        decoder = CpuDecoder(CpuTransformer(model, PACKED), model.config, len(sources), options.hypotheses, limit)
    else:
        decoder = CachedDecoder(accelerate(model), source.ids.shape, options.hypotheses, limit, static=False)
    strategy = Sampling(0, options, keys, limit, model.device) if options.sample else Beam(0)
    constraints = Constraints([pad], 0, [pad], **rules)
    found = Search(decoder, strategy, constraints, options, SearchSize(len(sources), limit), model.device, margin)
    found.start(source, [limit] * len(sources))
    while not found.is_done():
        found.drop_done()
        found.step()
    return found.results()


@torch.no_grad()
def uncached(model, source, ids):
    """Log-probabilities after the start and after each of `ids`, from one plain pass."""
    return model.logits(model(Tokens.padded([source]), Tokens.padded([[model.config.pad_id, *ids]])))[0].log_softmax(-1)


def total(model, source, ids):
    return float(uncached(model, source, ids)[range(len(ids) + 1), [*ids, 0]].sum())


@pytest.mark.parametrize("on_a_cpu", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"norm": "pre"},
        {"positions": "learned"},
        {"window": 2},
        {"activation": "swish", "output_bias": True, "tied": False},
        {"vocab_size": 4100},  # large enough to be searched in blocks
    ],
)
def test_cached_scores_equal_uncached_ones(options, on_a_cpu):
    model, sources = random_model(**options), [SOURCE, [7, 0], [9, 8, 7, 0]]
    results = search(model, sources, 9, DecodingOptions(beam=4, nbest=4), on_a_cpu=on_a_cpu)
    for source, found in zip(sources, results, strict=True):
        assert len({tuple(ids) for ids, _ in found}) == 4
        for ids, score in found:
            assert score == pytest.approx(total(model, source, ids) / (len(ids) + 1), abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_a_beam_of_one_is_greedy(seed):
    model, ids = random_model(seed, vocab_size=6), []
    while len(ids) < 11:
        first = 0 if ids else 1
        token = int(uncached(model, SOURCE, ids)[-1, first:5].argmax()) + first
        if token == 0:
            break
        ids.append(token)
    assert search(model, [SOURCE], 12, DecodingOptions(beam=1))[0][0].ids == ids


@pytest.mark.parametrize(("penalty", "norm"), [(1.0, "power"), (0.0, "power"), (0.6, "gnmt")])
def test_a_wide_beam_equals_exhaustive_search(penalty, norm):
    model = random_model(vocab_size=5)

    def rank(ids):
        length = len(ids) + 1
        return total(model, SOURCE, ids) / (length if norm == "power" else (5 + length) / 6) ** penalty

    every = [list(ids) for length in range(1, 5) for ids in itertools.product([1, 2, 3], repeat=length)]
    options = DecodingOptions(beam=128, nbest=10, length_penalty=penalty, length_norm=norm)
    assert [ids for ids, _ in search(model, [SOURCE], 5, options)[0]] == sorted(every, key=rank, reverse=True)[:10]


def test_sources_are_encoded_in_parts_and_the_cache_grows(monkeypatch):
    monkeypatch.setattr("mt.decoding.cpu_decoder.ENCODED_TOKENS", 6)
    model, sources = random_model(window=2), [[7, 0], SOURCE, [9, 8, 7, 6, 5, 4, 3, 0], [0], [3, 0], [4, 5, 0]]
    options = DecodingOptions(beam=3, nbest=3)
    found, expected = (search(model, sources, 14, options, on_a_cpu=each) for each in (True, False))
    assert [[ids for ids, _ in one] for one in found] == [[ids for ids, _ in one] for one in expected]
    assert max(len(one[0].ids) for one in found) > 8


@pytest.mark.parametrize("seed", range(4))
def test_a_margin_leads_from_greedy_search_to_the_whole_beam(seed):
    model = random_model(seed, vocab_size=12)
    wide = DecodingOptions(beam=5)
    assert search(model, [SOURCE], 9, wide, margin=1000) == search(model, [SOURCE], 9, wide)
    ((pruned,),) = search(model, [SOURCE], 9, wide, margin=0)
    ((greedy,),) = search(model, [SOURCE], 9, DecodingOptions(beam=1))
    assert pruned.ids == greedy.ids[: len(pruned.ids)]  # It may end where ending was only the second choice.
    assert pruned.score == pytest.approx(total(model, SOURCE, pruned.ids) / (len(pruned.ids) + 1), abs=1e-5)


def test_a_margin_spares_a_sentence_with_carried_ids():
    model, options = random_model(vocab_size=6), DecodingOptions(beam=128)
    (spared,), _ = search(model, [SOURCE, [1, 2, 0]], 5, options, margin=0, carried=[3, 4])
    assert spared.ids.count(3) == 2


def test_carried_ids_come_out_as_often_as_they_go_in():
    found = search(random_model(vocab_size=6), [SOURCE], 5, DecodingOptions(beam=128, nbest=128), carried=[3, 4])[0]
    counts = [ids.count(3) for ids, _ in found]
    assert counts[0] == 2
    assert counts == sorted(counts, reverse=True)
    assert not any(4 in ids for ids, _ in found)


@pytest.mark.parametrize("sampling", [{}, {"temperature": 2}, {"top_k": 2}, {"top_p": 0.9}])
def test_samples_follow_the_models_distribution(sampling):
    model, sampling = random_model(3, vocab_size=6), DecodingOptions(nbest=30, sample=True, **sampling)
    weights = (uncached(model, SOURCE, [])[0, 1:5] / sampling.temperature).softmax(-1)
    ranked = weights.sort(descending=True).values
    kept = sampling.top_k or int((ranked.cumsum(0) < (sampling.top_p or 0.999999)).sum()) + 1
    weights = weights * (weights >= ranked[min(kept, 4) - 1])
    found = search(model, [SOURCE] * 100, 2, sampling, keys=range(100))
    counts = Counter(ids[0] for samples in found for ids, _ in samples)
    assert [counts[token] / 3000 for token in range(1, 5)] == pytest.approx(
        (weights / weights.sum()).tolist(), abs=0.03
    )
