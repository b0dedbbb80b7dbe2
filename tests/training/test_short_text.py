"""Word alignment, and the words, phrases and signs that are taught from it."""

import re
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.corpus.store import TokenPairs
from mt.text.direction import Direction
from mt.tokenizers.joint import train_tokenizer
from mt.training.batches.alignment import Links, extract_phrases
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.short_text import ShortTextAdder
from mt.training.batches.words import WordFinder, Words

ADJECTIVES = {"red": "rotes", "old": "altes", "big": "großes", "wet": "nasses"}
NOUNS = {"horse": "Pferd", "car": "Auto", "child": "Kind", "sheep": "Schaf", "boat": "Boot"}
VERBS = {"seen": "gesehen", "found": "gefunden", "painted": "gemalt"}
DICTIONARY = {"a": "ein", "has": "hat"} | ADJECTIVES | NOUNS | VERBS


def sentence_pair(random):
    """Return a model-written pair whose German has another word order."""
    adjective, verb = random.choice(list(ADJECTIVES)), random.choice(list(VERBS))
    subject, thing = random.sample(list(NOUNS), 2)
    source = f"A {adjective} {subject} has {verb} a {thing}."
    return source, f"Ein {ADJECTIVES[adjective]} {NOUNS[subject]} hat ein {NOUNS[thing]} {VERBS[verb]}."


def added_to(pairs, direction, share, tag=None):
    tokenizer = train_tokenizer([text for pair in pairs for text in pair], 450).with_markers([tag] if tag else [])
    sources, targets = zip(*pairs, strict=True)
    corpus = TokenPairs.of(tokenizer.encode_source(sources, direction), tokenizer.encode_target(targets), 0)
    adder = ShortTextAdder(Lexicon(corpus, WordFinder(tokenizer)), tokenizer, direction, share, seed=1, max_length=64)
    grown = adder(corpus, np.random.default_rng(0))
    return [tuple(tokenizer.decode(grown.sentence(pair, side)) for side in (0, 1)) for pair in range(len(grown))]


@pytest.fixture(scope="module")
def pairs():
    random = Random(0)
    quoted = [('A "car" has found a boat.', "Ein „Auto“ hat ein Boot gefunden.")]
    return [sentence_pair(random) for _ in range(600)] + quoted


@pytest.fixture(scope="module")
def added(pairs):
    grown = added_to(pairs, Direction("en", "de"), 0.9)
    assert 1.75 < len(grown) / len(pairs) < 2.05
    assert set(pairs) <= set(grown)
    return set(grown) - set(pairs)


def test_each_added_pair_has_the_translations_of_exactly_its_words(added):
    for source, target in added:
        wanted = [DICTIONARY[word].lower() for word in re.findall(r"\w+", source.lower())]
        assert sorted(wanted) == sorted(re.findall(r"\w+", target.lower()))


def test_words_and_phrases_come_in_both_cases_and_end_where_a_clause_can(added):
    assert {("horse", "Pferd"), ("Horse", "Pferd"), ("red", "rotes")} <= added
    assert any(re.fullmatch(r"A \w+ \w+", source) and target.startswith("Ein ") for source, target in added)
    assert any(re.fullmatch(r"a \w+ \w+", source) and target.startswith("ein ") for source, target in added)
    assert any(re.fullmatch(r"(red|old|big|wet) \w+", source) for source, _ in added)
    assert not any(source.endswith((" a", " has", " red")) for source, _ in added)


def test_signs_go_on_both_sides_in_the_form_that_the_corpus_uses(added):
    for source_sign, target_sign in [*zip("([?!:", "([?!:", strict=True), ("...", "..."), ("'", "'"), ('"', "„")]:
        with_sign = [target for source, target in added if source_sign in source]
        assert with_sign
        assert all(target_sign in target for target in with_sign)


def test_added_pairs_keep_their_language_tag(pairs):
    grown = added_to(pairs, Direction("en", "de"), 0.5, tag=">>de<<")
    assert all(source.count(">>de<<") == 1 and source.startswith(">>de<<") for source, _ in grown)
    assert (">>de<< horse", "Pferd") in grown


def test_a_corpus_without_words_gets_nothing():
    pairs = [("...", "!!!"), ("?", "¿")]
    assert sorted(added_to(pairs, Direction("en", "de"), 0.9)) == sorted(pairs)


@settings(max_examples=60)
@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=8))
def test_phrase_extraction_equals_trying_every_pair_of_runs(links):
    words = Words(np.zeros(5, int), np.arange(5), np.ones(5, int), np.arange(5, dtype=np.uint64))
    firsts, lasts = extract_phrases(words, words, Links(*np.array(sorted(links)).T), 3)
    wanted = set()
    for source_first, source_last, target_first, target_last in product(range(5), repeat=4):
        source, target = range(source_first, source_last + 1), range(target_first, target_last + 1)
        touching = [(one, other) for one, other in links if one in source or other in target]
        is_closed = {one for one, _ in touching} == set(source) and {other for _, other in touching} == set(target)
        if is_closed and 1 <= len(source) <= 3 and len(target) <= 4:
            wanted.add((source_first, target_first, source_last, target_last))
    assert set(map(tuple, np.hstack([firsts, lasts]).tolist())) == wanted
