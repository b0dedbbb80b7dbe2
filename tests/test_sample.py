"""The demo corpus is what its grammar gives, and the grammar's German is right."""

from importlib.resources import files

import pytest
from mt.sample import grammar

SAMPLE = files("mt.sample")
NOUNS = {noun.english: noun for noun in grammar.PEOPLE + grammar.ANIMALS + grammar.THINGS + grammar.CROSSINGS}


def lines(name):
    return (SAMPLE / name).read_text(encoding="utf-8").splitlines()


def test_the_files_are_what_the_grammar_writes(tmp_path):
    grammar.write_corpus(tmp_path)
    written = list(tmp_path.iterdir())
    assert len(written) == 6
    for path in written:
        assert path.read_text(encoding="utf-8").splitlines() == lines(path.name)
    assert sum(path.stat().st_size for path in written) < 1_000_000


def test_no_source_appears_twice():
    sources = lines("train.en") + lines("valid.en") + lines("test.en")
    assert len(set(sources)) == len(sources) == 8400


def test_training_has_every_word_of_the_other_splits():
    for language in ("en", "de"):
        known = set(" ".join(lines(f"train.{language}")).split())
        assert set(" ".join(lines(f"valid.{language}") + lines(f"test.{language}")).split()) <= known


@pytest.mark.parametrize(
    ("noun", "case", "determiner", "adjective", "english", "german"),
    [
        ("dog", "nominative", "a", ("old", "alt"), "an old dog", "ein alter Hund"),
        ("dog", "nominative", "the", ("old", "alt"), "the old dog", "der alte Hund"),
        ("dog", "accusative", "my", ("tired", "müde"), "my tired dog", "meinen müden Hund"),
        ("girl", "accusative", "a", ("small", "klein"), "a small girl", "ein kleines Mädchen"),
        ("girl", "dative", "the", ("small", "klein"), "the small girl", "dem kleinen Mädchen"),
        ("cat", "accusative", "a", ("big", "groß"), "a big cat", "eine große Katze"),
        ("cat", "dative", "a", ("big", "groß"), "a big cat", "einer großen Katze"),
        ("boy", "nominative", "the", None, "the boy", "der Junge"),
        ("boy", "dative", "the", None, "the boy", "dem Jungen"),
        ("bear", "accusative", "a", None, "a bear", "einen Bären"),
    ],
)
def test_noun_phrases_decline(noun, case, determiner, adjective, english, german):
    assert grammar.noun_phrase(NOUNS[noun], case, determiner, adjective) == (english, german)


@pytest.mark.parametrize(
    ("english", "german"),
    [
        (
            "The animal did not cross the street because it was too tired.",
            "Das Tier überquerte die Straße nicht, weil es zu müde war.",
        ),
        (
            "The animal did not cross the street because it was too wide.",
            "Das Tier überquerte die Straße nicht, weil sie zu breit war.",
        ),
        (
            "My bag did not fit into the basket because it was too full.",
            "Meine Tasche passte nicht in den Korb, weil er zu voll war.",
        ),
        ("My boy followed the big woman.", "Mein Junge folgte der großen Frau."),
        ("Today the old sheep waits in the park.", "Heute wartet das alte Schaf im Park."),
        ("She says that the mother saw my basket.", "Sie sagt, dass die Mutter meinen Korb sah."),
        ("A king must find an old suitcase.", "Ein König muss einen alten Koffer finden."),
        ("Did the young farmer show the bear a lamp?", "Zeigte der junge Bauer dem Bären eine Lampe?"),
    ],
)
def test_sentences_have_the_right_pronoun_and_word_order(english, german):
    assert dict(zip(lines("test.en"), lines("test.de"), strict=True))[english] == german
