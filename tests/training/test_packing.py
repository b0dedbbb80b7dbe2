from collections import Counter
from random import Random

import numpy as np
import pytest
import torch
from helpers import plan, sample_lines, sample_tokenizer
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.corpus.store import TokenPairs
from mt.text.placeholders import CLOSING, OPENING, PLACEHOLDERS
from mt.training.batches.augmentation import SubwordSampler
from mt.training.batches.loader import DataPosition, Loader
from mt.training.batches.packing import choose_shapes, pack, unpack
from mt.training.batches.placeholders import PlaceholderTeacher

START = 9999
CPU = torch.device("cpu")


def with_lengths(lengths):
    sides = [[[number + 1] * (pair[side] - 1) for number, pair in enumerate(lengths)] for side in (0, 1)]
    return TokenPairs.of(*sides, 0)


def read_back(batches, start=START):
    """The pairs in the batches, checking the positions and the decoder's input of each."""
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
    return Loader(corpus, sample_tokenizer(), shapes, plan(**options), 256)


def test_an_epoch_of_several_windows_holds_every_pair_and_can_be_rejoined(corpus, monkeypatch):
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


def test_subword_sampling_changes_the_pieces_but_not_the_text(corpus):
    tokenizer, longest = sample_tokenizer(), int(corpus.lengths.max())
    sampled = SubwordSampler(tokenizer, 0.3, longest)(corpus, np.random.default_rng(0))
    assert sampled.lengths.sum() > 1.1 * corpus.lengths.sum()
    assert sampled.lengths.max() <= longest
    assert [tuple(map(tokenizer.decode, pair)) for pair in listed(sampled)] == [
        tuple(map(tokenizer.decode, pair)) for pair in listed(corpus)
    ]


def test_placeholders_mark_the_same_word_on_both_sides(corpus):
    tokenizer, random = sample_tokenizer(), Random(0)
    teacher, seen = PlaceholderTeacher(corpus, tokenizer, 0.5, 256), set()
    for pair in range(len(corpus)):
        marked = teacher.mark(corpus.sentence(pair, 0), corpus.sentence(pair, 1), random)
        source, target = ([token for token in side if token in tokenizer.placeholder_ids[:-2]] for side in marked)
        assert source == sorted(set(source)) == sorted(target)
    for _ in range(300):
        sides = tokenizer.encode_untagged(["The cat saw my dog.", "Die Katze sah meinen Hund."])
        seen.add(tuple(map(tokenizer.decode, teacher.mark(*sides, random))))
    first = PLACEHOLDERS[0]
    assert (f"The {first} saw my dog.", f"Die {first} sah meinen Hund.") in seen
    assert (f"The cat saw my {OPENING} dog {CLOSING}.", f"Die Katze sah meinen {OPENING} Hund {CLOSING}.") in seen
