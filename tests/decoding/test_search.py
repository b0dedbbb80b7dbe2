import itertools
from collections import Counter

import pytest
import torch
from graphs import CpuGraphs
from helpers import random_model, sample_lines, untrained_model
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.decoding.choice import top_k
from mt.decoding.engine import Sampling, SearchOptions
from mt.decoding.search import Batch, Constraints, Search
from mt.decoding.torch_engine import TorchEngine
from mt.devices import Graphs
from mt.model.folder import load_folder
from mt.model.transformer import Tokens

SOURCE = [2, 3, 1, 3, 0]


@torch.no_grad()
def search(model, sources, limit, options, keys=(0,), **rules):
    pad = model.shape.pad_id
    batch = Batch(Tokens.padded(sources), [limit] * len(sources), keys)
    found = Search(model, batch, limit, options, Constraints(pad, 0, [pad], **rules), fixed=False)
    return found.run(found.step)


@torch.no_grad()
def uncached(model, source, ids):
    """Log-probabilities after the start and after each of `ids`, from one plain pass."""
    return model.logits(model(Tokens.padded([source]), Tokens.padded([[model.shape.pad_id, *ids]])))[0].log_softmax(-1)


def total(model, source, ids):
    return float(uncached(model, source, ids)[range(len(ids) + 1), [*ids, 0]].sum())


@pytest.mark.parametrize("options", [{}, {"norm": "pre"}, {"positions": "learned"}, {"window": 2}])
def test_cached_scores_equal_uncached_ones(options):
    model, sources = random_model(**options), [SOURCE, [7, 0], [9, 8, 7, 0]]
    for source, found in zip(sources, search(model, sources, 9, SearchOptions(beam=4, nbest=4)), strict=True):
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
    assert search(model, [SOURCE], 12, SearchOptions(beam=1))[0][0].ids == ids


@pytest.mark.parametrize(("penalty", "norm"), [(1.0, "power"), (0.0, "power"), (0.6, "gnmt")])
def test_a_wide_beam_equals_exhaustive_search(penalty, norm):
    model = random_model(vocab_size=5)

    def rank(ids):
        length = len(ids) + 1
        return total(model, SOURCE, ids) / (length if norm == "power" else (5 + length) / 6) ** penalty

    every = [list(ids) for length in range(1, 5) for ids in itertools.product([1, 2, 3], repeat=length)]
    options = SearchOptions(beam=128, nbest=10, length_penalty=penalty, length_norm=norm)
    assert [ids for ids, _ in search(model, [SOURCE], 5, options)[0]] == sorted(every, key=rank, reverse=True)[:10]


def test_carried_ids_come_out_as_often_as_they_go_in():
    found = search(random_model(vocab_size=6), [SOURCE], 5, SearchOptions(beam=128, nbest=128), carried=[3, 4])[0]
    counts = [ids.count(3) for ids, _ in found]
    assert counts[0] == 2
    assert counts == sorted(counts, reverse=True)
    assert not any(4 in ids for ids, _ in found)


@pytest.mark.parametrize("sampling", [Sampling(), Sampling(temperature=2), Sampling(top_k=2), Sampling(top_p=0.9)])
def test_samples_follow_the_models_distribution(sampling):
    model = random_model(3, vocab_size=6)
    weights = (uncached(model, SOURCE, [])[0, 1:5] / sampling.temperature).softmax(-1)
    ranked = weights.sort(descending=True).values
    kept = sampling.top_k or int((ranked.cumsum(0) < (sampling.top_p or 0.999999)).sum()) + 1
    weights = weights * (weights >= ranked[min(kept, 4) - 1])
    found = search(model, [SOURCE] * 100, 2, SearchOptions(nbest=30, sampling=sampling), keys=range(100))
    counts = Counter(ids[0] for samples in found for ids, _ in samples)
    assert [counts[token] / 3000 for token in range(1, 5)] == pytest.approx(
        (weights / weights.sum()).tolist(), abs=0.03
    )


@settings(max_examples=30)
@given(st.integers(1, 3000) | st.integers(4, 50).map(lambda blocks: 64 * blocks), st.integers(1, 6))
def test_top_k_equals_that_of_torch(size, k):
    values = torch.randn(2, 3, size, generator=torch.Generator().manual_seed(size))
    values[0, 0, -1] = 9
    assert all(map(torch.equal, top_k(values, k), values.topk(min(k, size))))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    saved = load_folder(untrained_model(tmp_path_factory.mktemp("model")))
    with torch.no_grad():  # so that sentences end at different steps
        saved.model.embeddings[0][0] *= 2.5
    return saved


@pytest.fixture(scope="module")
def sources(saved):
    return [ids[: 1 + number] for number, ids in enumerate(saved.tokenizer.encode_source(sample_lines("test.en")[:19]))]


def assert_same(found, expected):
    assert [[ids for ids, _ in one] for one in found] == [[ids for ids, _ in one] for one in expected]
    assert [one[0].score for one in found] == pytest.approx([one[0].score for one in expected], abs=1e-4)


@pytest.mark.parametrize("options", [{"beam": 1}, {"beam": 3, "nbest": 2}, {"sampling": Sampling(top_k=5), "nbest": 2}])
def test_output_does_not_depend_on_the_batch(saved, sources, options):
    engine = TorchEngine(saved)
    together = engine.search(sources, SearchOptions(**options))
    assert len({len(one[0].ids) for one in together}) > 3
    assert_same(together, engine.search(sources, SearchOptions(batch_size=1, **options)))
    assert_same(together[5:9], engine.search(sources[5:9], SearchOptions(**options), keys=range(5, 9)))


def test_replayed_fixed_shapes_equal_the_plain_search(saved, sources):
    graphs, options = CpuGraphs(), SearchOptions(beam=3, nbest=2, batch_size=3)
    assert_same(TorchEngine(saved, graphs=graphs).search(sources, options), TorchEngine(saved).search(sources, options))
    assert graphs.recorded < 5 < graphs.replayed


@pytest.mark.cuda
def test_cuda_graphs_equal_eager_search(tmp_path, sources):
    saved = load_folder(untrained_model(tmp_path))
    saved.model.cuda()
    options = SearchOptions(beam=3, nbest=2, batch_size=3)
    assert_same(
        TorchEngine(saved, graphs=Graphs()).search(sources, options), TorchEngine(saved).search(sources, options)
    )
