from collections import Counter

import numpy as np
import pytest
import torch
from helpers import plan, sample_lines, sample_tokenizer
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.corpus.store import TokenPairs
from mt.training.batches.loader import DataPosition, Loader, Part
from mt.training.batches.packing import choose_shapes, pack, unpack

START = 9999
CPU = torch.device("cpu")


def with_lengths(lengths):
    sides = [[[number + 1] * (pair[side] - 1) for number, pair in enumerate(lengths)] for side in (0, 1)]
    return TokenPairs.of(*sides, 0)


def read_back(batches, start=START):
    """Yield the pairs in the batches, and check the positions and the decoder's input of each pair."""
    for batch in batches:
        source, target, labels = unpack(torch.from_numpy(batch.rows), batch.shape)
        assert batch.target_tokens == (target.pairs > 0).sum() > 0
        for row in range(batch.shape.rows):
            for pair in range(1, int(target.pairs[row].max()) + 1):
                left, right = source.pairs[row] == pair, target.pairs[row] == pair
                assert source.positions[row, left].tolist() == list(range(left.sum()))
                assert target.positions[row, right].tolist() == list(range(right.sum()))
                assert target.ids[row, right].tolist() == [start, *labels[row, right].tolist()[:-1]]
                assert source.ids[row, left][-1] == labels[row, right][-1] == 0
                yield tuple(source.ids[row, left].tolist()[:-1]), tuple(labels[row, right].tolist()[:-1])


def listed(pairs):
    return [(tuple(pairs.sentence(pair, 0)), tuple(pairs.sentence(pair, 1))) for pair in range(len(pairs))]


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.integers(1, 9) | st.integers(1, 100)] * 2), min_size=1), st.integers(16, 600))
def test_each_pair_is_packed_once_and_whole(lengths, batch_tokens):
    pairs = with_lengths(lengths)
    batches = pack(pairs, choose_shapes(pairs.lengths, batch_tokens, 100, CPU), START)
    assert Counter(read_back(batches)) == Counter(listed(pairs))


def test_rows_are_full_and_a_few_long_pairs_leave_them_short():
    random = np.random.default_rng(0)
    source = random.integers(6, 25, 8000)
    pairs = with_lengths([*zip(source, source + random.integers(-3, 4, 8000), strict=True), (200, 180), (90, 250)])
    batches = pack(pairs, choose_shapes(pairs.lengths, 2048, 256, CPU), START)
    assert sum(batch.shape.target > 64 for batch in batches) == 1
    assert pairs.lengths[:, 1].sum() / sum(batch.shape.rows * batch.shape.target for batch in batches) > 0.95


@pytest.fixture(scope="module")
def corpus():
    sides = (sample_tokenizer().encode_untagged(sample_lines(f"train.{side}")[:400]) for side in ("en", "de"))
    return TokenPairs.of(*sides, 0)


def loader(corpus, **options):
    shapes = choose_shapes(corpus.lengths, 512, 256, CPU)
    return Loader([Part(corpus)], sample_tokenizer(), shapes, plan(**options), 256)


def test_an_epoch_of_several_windows_has_every_pair_and_can_be_rejoined(corpus, monkeypatch):
    monkeypatch.setattr("mt.training.batches.loader.WINDOW_TOKENS", 2000)
    stream, taken = loader(corpus, stand_ins=0).batches(DataPosition()), []
    while not taken or taken[-1][1].epochs < 1:
        taken.append(next(stream))
    assert taken[-1][1].window > 1
    assert Counter(read_back([batch for batch, _ in taken], sample_tokenizer().decoder_start_id)) == Counter(
        listed(corpus)
    )
    for (_, place), (batch, _) in zip(taken, [*taken[1:], next(stream)], strict=True):
        assert np.array_equal(next(loader(corpus, stand_ins=0).batches(place))[0].rows, batch.rows)


def test_both_directions_end_after_their_epochs(corpus):
    source, original = loader(corpus, stand_ins=0, both_directions=1), set(listed(corpus))
    first, second = (set(read_back(source.window(epoch), sample_tokenizer().decoder_start_id)) for epoch in (0, 1))
    assert 150 < len(first - original) < 250
    assert {pair if pair in original else pair[::-1] for pair in first} == second == original


def test_an_epoch_has_each_pair_as_often_as_its_weight_says(corpus):
    parts = [Part(corpus.select(slice(100)), np.repeat([3, 1], 50)), Part(corpus.select(slice(100, None)), 0.5)]
    source = Loader(parts, sample_tokenizer(), choose_shapes(corpus.lengths, 512, 256, CPU), plan(stand_ins=0), 256)
    epochs = [Counter(read_back(source.window(epoch), sample_tokenizer().decoder_start_id)) for epoch in (0, 1)]
    pairs = listed(corpus)
    assert len(set(pairs)) == 400
    for seen in epochs:
        assert [seen[pair] for pair in pairs[:100]] == [3] * 50 + [1] * 50
        assert 120 < sum(seen[pair] for pair in pairs[100:]) < 180
    assert epochs[0] != epochs[1]


def test_every_augmentation_depends_on_the_seed_and_the_window_alone(corpus):
    options = {"copying": 0.4, "joining": 0.3, "stand_ins": 0.3, "subword_sampling": 0.1, "both_directions": 9}

    def rows(source, window):
        return [batch.rows.tolist() for batch in source.window(window)]

    from_start = loader(corpus, **options)
    first, second = rows(from_start, 0), rows(from_start, 1)
    assert rows(loader(corpus, **options), 1) == second != first
    assert rows(loader(corpus, seed=2, **options), 1) != second
