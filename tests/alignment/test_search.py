"""The search and the lexicon against plain versions, and the aligner on documents whose links are known."""

import math
from functools import cache
from itertools import product

import numpy as np
import pytest
from alignment.made_up import damaged, found_links, sentence_pairs, share_found, sides_of
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.alignment import lexicon
from mt.alignment.evidence import Evidence
from mt.alignment.lattice import Band, Gaps, Link, Region, search
from mt.alignment.sentence import Sentence
from mt.alignment.side import Side, new_vocabulary, stems

SHAPES = [(1, 1), (1, 2), (2, 1), (3, 2)]
GAPS = Gaps(source_alone=-2, target_alone=-2.5, passage=-3, two_passages=-4, passage_continues=-0.2)


def total_of_all_paths(band, scores, through=None):
    """Add up the probabilities of the paths, step by step. With `through`, take only the paths that have that link."""
    cells = {cell: number for number, cell in enumerate(zip(band.rows.tolist(), band.columns.tolist(), strict=True))}

    def step(start, end):
        a, b = end[0] - start[0], end[1] - start[1]
        link = math.exp(scores[SHAPES.index((a, b)), cells[end]]) if (a, b) in SHAPES else 0
        if through and start[0] <= through[0][0] < end[0]:
            return link * ((start, end) == through)
        passages = math.exp((GAPS.two_passages if b else GAPS.passage) + (a + b) * GAPS.passage_continues)
        return link + passages + math.exp(GAPS.source_alone) * ((a, b) == (1, 0))

    @cache
    def entering(cell):
        earlier = (start for start in cells if start[0] < cell[0] and start[1] <= cell[1])
        return (cell == (0, 0)) + sum(leaving(start) * step(start, cell) for start in earlier)

    @cache
    def leaving(cell):
        skips = [(start, cell[1] - start[1]) for start in cells if start[0] == cell[0] and start[1] < cell[1]]
        costs = [
            math.exp(k * GAPS.target_alone) + math.exp(GAPS.passage + k * GAPS.passage_continues) for _, k in skips
        ]
        return entering(cell) + sum(entering(start) * cost for (start, _), cost in zip(skips, costs, strict=True))

    return leaving((band.sources, band.targets))


@settings(max_examples=25)
@given(st.integers(1, 7), st.integers(1, 7), st.integers(1, 3), st.integers(0, 1000))
def test_the_probability_of_a_link_is_the_share_of_the_paths_that_have_it(sources, targets, radius, seed):
    diagonal = [Link(range(i, i + 1), range(i, i + 1), 1) for i in range(min(sources, targets))]
    band = Band.around(Region(range(sources), range(targets)), diagonal, radius)
    scores = np.random.default_rng(seed).normal(1, 2, (len(SHAPES), band.size))
    found = search(band, SHAPES, scores, GAPS)
    total = total_of_all_paths(band, scores)
    assert found.evidence == pytest.approx(math.log(total))
    for source, target, probability in found.pairs:
        link = ((source.start, target.start), (source.stop, target.stop))
        assert probability == pytest.approx(total_of_all_paths(band, scores, link) / total)


def test_the_lexicon_scores_a_link_as_ibm_model_1_does_without_the_links_nearby(monkeypatch):
    monkeypatch.setattr(lexicon, "BLOCK_SENTENCES", 3)
    vocabulary = new_vocabulary()
    pairs = [(f"{source} Paris", f"{target} Paris") for source, target in sentence_pairs(8, lengths=(2, 5))]
    source, target = (Side([Sentence(text, ()) for text in texts], vocabulary) for texts in zip(*pairs, strict=True))
    model = lexicon.Lexicon(source, target, len(vocabulary))
    model.learn([Link(range(i, i + 1), range(i, i + 1), 1) for i in range(8)])
    band = Band.whole(Region(range(1, 8), range(2, 8)))
    scores = model.scores(band, SHAPES)

    def words(side, start, stop):
        return side.words[side.word_offsets[start] : side.word_offsets[stop]].tolist()

    def probability(word, given, sentence):
        link, of_given, predicted, count = model._counts
        counts = count * (abs(link - sentence) > lexicon.BLIND_RADIUS) * (of_given == given)
        uses = sorted([np.sum(source.words == given), np.sum(target.words == given)])
        copied = lexicon.COPIED_SHARE * uses[0] / uses[1]
        prior = copied * (word == given) + (1 - copied) * np.mean(target.words == word)
        return (counts[predicted == word].sum() + lexicon.PRIOR_WEIGHT * prior) / (counts.sum() + lexicon.PRIOR_WEIGHT)

    for (index, (a, b)), cell in product(enumerate(SHAPES), range(0, band.size, 3)):
        i, j = band.source_stops[cell], band.target_stops[cell]
        if band.rows[cell] >= a and band.columns[cell] >= b:
            given = [(each, sentence) for sentence in range(i - a, i) for each in words(source, sentence, sentence + 1)]
            ratios = [
                np.mean([probability(word, *each) for each in given]) / np.mean(target.words == word)
                for word in words(target, j - b, j)
            ]
            expected = np.log(1 - lexicon.TRANSLATED_SHARE + lexicon.TRANSLATED_SHARE * np.array(ratios)).sum()
            assert scores[index, cell] == pytest.approx(expected, abs=1e-3)


def test_words_are_compared_by_their_starts_without_case_accents_and_the_script_of_digits():
    assert stems("L'Himálaya: «٢٠٢٤» 東京") == ["l", "hima", ":", '"', "2024", '"', "東", "京"]


def test_joined_and_missing_sentences_are_found_in_languages_that_share_no_word():
    assert share_found(damaged(sentence_pairs(120))) > 0.97


def test_words_find_the_gaps_where_lengths_cannot():
    pairs = [(source.ljust(70, "'"), target.ljust(70, "'")) for source, target in sentence_pairs(60, lengths=(7, 7))]
    assert share_found(damaged(sentence_pairs(140, seed=1) + pairs, every=7)) > 0.97


@pytest.mark.parametrize("side", [0, 1])
def test_a_passage_at_the_start_may_be_longer_than_the_text(side):
    preface = [
        ([text], []) if side == 0 else ([], [text]) for (*texts,) in sentence_pairs(500, 1) for text in [texts[side]]
    ]
    assert share_found(preface + damaged(sentence_pairs(260))) > 0.97


def test_a_long_text_whose_lengths_say_little_is_cut_again_by_its_words():
    pairs = sentence_pairs(800, lengths=(6, 8))
    only_sources = [([source], []) for source, _ in pairs[300:420]]
    only_targets = [([], [target]) for _, target in pairs[680:]]
    assert share_found(damaged(pairs[:300]) + only_sources + damaged(pairs[420:680]) + only_targets) > 0.97


def test_one_list_of_short_lines_is_not_taken_for_the_translation_of_another():
    sources, targets = (
        [Sentence(pair[side], ()) for pair in sentence_pairs(400, side, (2, 3)) + sentence_pairs(600, side, (20, 30))]
        for side in (0, 1)
    )
    lengths = Evidence(sources, targets, []).lengths
    lines = np.arange(1, 300)
    assert lengths.scores((1, 1), lines, lines).mean() < 0


def test_different_prefaces_are_not_paired():
    prefaces = [([source], []) for source, _ in sentence_pairs(40, 1)] + [([], [t]) for _, t in sentence_pairs(50, 2)]
    text = damaged(sentence_pairs(100))
    first_source = text[0][0]
    assert next(link for link in found_links(*sides_of(prefaces + text)) if all(link))[0] == first_source


@pytest.mark.parametrize("count", [30, 250])
def test_unrelated_documents_give_no_pair(count):
    sources = [source for source, _ in sentence_pairs(count, 1)]
    targets = [target for _, target in sentence_pairs(count, 2)]
    assert not any(all(link) for link in found_links(sources, targets))


TEXTS = st.lists(st.sampled_from(["a", "?", "Two words.", "7", "東京。", "x " * 300, "\u200b"]), min_size=1, max_size=9)


@settings(max_examples=30)
@given(TEXTS, TEXTS)
def test_each_sentence_is_in_exactly_one_link_and_in_order(sources, targets):
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        assert sides_of(found_links(sources, targets)) == [sources, targets]
