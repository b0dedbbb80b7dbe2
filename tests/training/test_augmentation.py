"""The ways in which pairs are changed for training."""

import re
from collections import Counter

import numpy as np
import pytest
from helpers import sample_lines, sample_tokenizer
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.corpus.store import TokenPairs
from mt.text.characters import CLOSING, OPENING, PLACEHOLDERS
from mt.tokenizers.joint import train_tokenizer
from mt.training.batches.augmentation import Joiner, Spans, SubwordSampler, reverse_half, splice
from mt.training.batches.copying import FEW_PAIRS, CopyInserter, words_to_copy
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.placeholders import PlaceholderInserter
from mt.training.batches.words import WordFinder

CAT = ("The cat saw my dog.", "Die Katze sah meinen Hund.")


def random():
    return np.random.default_rng(0)


def encoded(pairs, tokenizer=None):
    tokenizer = tokenizer or sample_tokenizer()
    return TokenPairs.of(*(tokenizer.encode_untagged(side) for side in zip(*pairs, strict=True)), 0)


def listed(pairs):
    assert (pairs.tokens[pairs.starts + pairs.lengths - 1] == 0).all()  # EOS
    return [(pairs.sentence(pair, 0), pairs.sentence(pair, 1)) for pair in range(len(pairs))]


def texts(pairs, tokenizer=None):
    return [tuple(map((tokenizer or sample_tokenizer()).decode, pair)) for pair in listed(pairs)]


@pytest.fixture(scope="module")
def corpus():
    return encoded(list(zip(sample_lines("train.en"), sample_lines("train.de"), strict=True))[:400])


@pytest.fixture(scope="module")
def lexicon(corpus):
    return Lexicon(corpus, WordFinder(sample_tokenizer()))


def test_subword_sampling_changes_the_pieces_but_not_the_text(corpus):
    longest = int(corpus.lengths.max())
    sampled = SubwordSampler(sample_tokenizer(), 0.3, longest)(corpus, random())
    assert sampled.lengths.sum() > 1.1 * corpus.lengths.sum()
    assert sampled.lengths.max() <= longest
    assert texts(sampled) == texts(corpus)


def test_words_keep_their_inner_punctuation_and_equal_ones_have_equal_keys():
    text = "The dog's well-fed cat, the dog and 42 cats saw the cat."
    tokenizer = train_tokenizer([text, "Hello."], 300)
    pairs = encoded([("Hello.", "x"), (text, "x")], tokenizer)
    words = WordFinder(tokenizer)(pairs, 0)
    words = words.select(words.pairs == 1)
    ids = pairs.sentence(1, 0)
    found = [tokenizer.decode(ids[start : start + length]) for _, start, length, _ in zip(*words, strict=True)]
    assert found == re.findall(r"[\w'-]+", text)
    assert len(set(words.keys)) == len(set(found)) == len(set(zip(words.keys, found, strict=True)))


TOKENS = st.lists(st.integers(1, 50), max_size=4)
EDITED_SIDE = st.tuples(TOKENS, TOKENS, TOKENS, TOKENS)  # what is before, removed, inserted and after


@settings(max_examples=50)
@given(st.lists(st.tuples(EDITED_SIDE, EDITED_SIDE), min_size=1, max_size=5), st.integers(1, 14))
def test_splicing_equals_editing_lists(edits, max_length):
    def measure(part):
        return np.array([[len(side[part]) for side in pair] for pair in edits])

    originals = [tuple(before + removed + after for before, removed, _, after in pair) for pair in edits]
    edited = [tuple(before + inserted + after for before, _, inserted, after in pair) for pair in edits]
    spans = Spans(np.arange(len(edits)), measure(0), measure(1), np.ones(len(edits)))
    inserted = np.array([token for pair in edits for side in pair for token in side[2]], np.int32)
    pairs = TokenPairs.of(*zip(*originals, strict=True), 0)
    spliced = splice(pairs, spans, TokenPairs.adjoining(inserted, measure(2)), max_length)
    expected = [new if max(map(len, new)) < max_length else old for old, new in zip(originals, edited, strict=True)]
    assert listed(spliced) == expected


def test_placeholders_mark_the_same_word_on_both_sides(corpus, lexicon):
    tokenizer = sample_tokenizer()
    inserter = PlaceholderInserter(lexicon, tokenizer, 0.99, 256)
    counts = Counter()
    for pair in listed(inserter(corpus.select(np.tile(np.arange(400), 5)), random())):
        source, target = ([token for token in side if token in tokenizer.placeholders.ids[:-2]] for side in pair)
        assert source == sorted(set(source)) == sorted(target)
        counts[len(source)] += 1
        for side in pair:
            marks = "".join(character for character in tokenizer.decode(side) if character in PLACEHOLDERS)
            assert re.fullmatch(f"({OPENING}{CLOSING}|[^{OPENING}{CLOSING}])*", marks)
    assert counts[1] > counts[2] > counts[3] > 0
    seen = set(texts(inserter(encoded([CAT] * 300), random())))
    first = PLACEHOLDERS[0]
    assert (f"The {first} saw my dog.", f"Die {first} sah meinen Hund.") in seen
    assert (f"The cat saw my {OPENING} dog {CLOSING}.", f"Die Katze sah meinen {OPENING} Hund {CLOSING}.") in seen


def test_copied_words_are_on_both_sides_instead_of_a_word_and_its_translation(corpus, lexicon):
    inserter = CopyInserter(lexicon, ["Qwix", "4711"], sample_tokenizer(), 0.5, 256)
    changed = 0
    for before, after in zip(texts(corpus), texts(inserter(corpus, random())), strict=True):
        source, target = (sorted(re.findall(r"\b(?:Qwix|4711)\b", side)) for side in after)
        assert source == target
        assert bool(source) == (before != after)
        changed += bool(source)
    assert 160 < changed < 240
    seen = set(texts(inserter(encoded([CAT] * 200), random())))
    assert ("The Qwix saw my dog.", "Die Qwix sah meinen Hund.") in seen
    assert ("The Qwix saw my dog.", "Die Katze sah meinen Qwix.") not in seen


def test_without_a_known_word_a_copy_goes_to_the_same_relative_place(lexicon):
    inserter = CopyInserter(lexicon, ["7"], sample_tokenizer(), 0.9, 256)
    seen = set(texts(inserter(encoded([("aa bb cc dd", "xx yy")] * 200), random())))
    assert {("7 aa bb cc dd", "7 xx yy"), ("aa bb 7 cc dd", "xx 7 yy")} <= seen
    assert ("7 aa bb cc dd", "xx 7 yy") not in seen


def test_across_scripts_no_source_word_is_copied_and_chinese_gets_no_spaces():
    pairs = [(f"Я вижу {animal}.", f"我看见{word}。") for animal, word in [("кошку", "猫"), ("собаку", "狗")] * 100]
    pairs.append(("Я вижу жирафа.", "我看见一只很高的长颈鹿在草原上慢慢地走。"))
    tokenizer = train_tokenizer([text for pair in pairs for text in pair], 300)
    corpus = encoded(pairs, tokenizer)
    lexicon = Lexicon(corpus, WordFinder(tokenizer))
    words = words_to_copy(lexicon, tokenizer, len(corpus), 1)
    assert all(word.isascii() for word in words)
    assert any(word.isdigit() for word in words)
    changed = texts(
        CopyInserter(lexicon, ["42"], tokenizer, 0.9, 256)(encoded(pairs[-1:] * 50, tokenizer), random()), tokenizer
    )
    assert any(re.search(r"\w42", target) and " 42" in source for source, target in changed)
    assert not any(" 42" in target for _, target in changed)


def test_only_a_small_corpus_has_its_rare_words_copied():
    pairs = [("I see a dog.", "Ich sehe einen Hund.")] * 100 + [("I see a giraffe.", "Ich sehe eine Giraffe.")]
    tokenizer = train_tokenizer([text for pair in pairs for text in pair], 300)
    lexicon = Lexicon(encoded(pairs, tokenizer), WordFinder(tokenizer))
    assert "giraffe" in words_to_copy(lexicon, tokenizer, FEW_PAIRS - 1, 1)
    assert not any(word.islower() for word in words_to_copy(lexicon, tokenizer, FEW_PAIRS, 1))


@pytest.fixture(scope="module")
def tagged(corpus):
    tokenizer = sample_tokenizer().with_markers([">>de<<", "<synthetic>"])
    sources, targets = zip(*listed(corpus), strict=True)
    return tokenizer, TokenPairs.of([[*tokenizer.marker_ids, *source] for source in sources], targets, 0)


def test_joining_keeps_every_sentence_in_order_behind_one_tag(corpus, tagged):
    tokenizer, pairs = tagged
    joined = listed(Joiner(tokenizer, 0.3, 60)(pairs, random()))
    assert 260 < len(joined) < 340
    assert max(len(side) for pair in joined for side in pair) < 60
    originals = iter(listed(corpus))
    for source, target in joined:
        expected = (list(tokenizer.marker_ids), [])
        while len(expected[1]) < len(target):
            expected = tuple(so_far + more for so_far, more in zip(expected, next(originals), strict=True))
        assert (source, target) == expected
    assert next(originals, None) is None


def test_a_reversed_pair_loses_its_tag(corpus, tagged):
    tokenizer, pairs = tagged
    mixed = zip(listed(reverse_half(pairs, tokenizer.marker_ids, random())), listed(pairs), listed(corpus), strict=True)
    kinds = Counter([with_tag, plain[::-1]].index(pair) for pair, with_tag, plain in mixed)
    assert 150 < kinds[1] < 250
