"""Numbers keep their digits, and words in letters that the model never saw are carried over."""

import re
import string
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine, translate, word_for_word

from mt import Translator
from mt.text.numbers import changed_numbers


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("1,234.5 m", "1.234,5 m"),
        ("10000", "10 000"),
        ("on 12/31/2024", "am 31.12.2024"),
        ("at 7 pm", "um 19 Uhr"),
        ("5 million", "500万"),
        ("in May 2020", "2020年5月"),
        ("25", "٢٥"),
    ],
)
def test_a_number_may_be_written_as_the_language_does(source, translation):
    assert changed_numbers(source, translation) == ([], [])


@pytest.mark.parametrize(
    ("source", "translation", "changes"),
    [("5508", "5 5", (["5508"], ["5"])), ("1.5", "15", (["1.5"], ["15"])), ("2 and 2", "2", (["2"], []))],
)
def test_any_other_change_is_seen(source, translation, changes):
    assert changed_numbers(source, translation) == changes


def test_the_model_is_shown_a_number_and_only_if_it_fails_a_placeholder():
    good = ScriptedEngine(lambda text: word_for_word(text).replace("1,500.5", "1.500,5"))
    assert (good.translate("The dog sees 1,500.5 files."), len(good.seen)) == ("Der Hund sieht 1.500,5 Dateien.", 1)
    bad = ScriptedEngine(lambda text: word_for_word(text).replace("5508", "5 5"))
    assert bad.translate("The dog sees 5508 files.") == "Der Hund sieht 5508 Dateien."
    assert bad.translate("The dog sees 5508 files.", raw=True) == "Der Hund sieht 5 5 Dateien."


def test_a_runner_up_with_the_right_number_is_preferred_to_a_placeholder():
    assert translate("3 dogs run", lambda _: [("Drei Hunde", -0.1), ("3 Hunde rennen", -0.2)]) == "3 Hunde rennen"


def test_numbers_that_are_put_back_keep_their_order_and_stay_apart():
    assert translate("The dog sees 2 and 100 files.", lambda _: "Wort") == "Wort 2, 100"


numbers = st.integers(0, 10**12).map(str) | st.from_regex(r"[1-9][0-9]?\.[0-9]{1,2}|A[0-9]|[0-9]{4}", fullmatch=True)
sentences = st.lists(numbers, min_size=1, max_size=4).map(lambda some: f"The dog sees {' and '.join(some)} files.")


def assert_same_digits(source, translation):
    def count(text):
        return Counter(re.sub(r"\D", "", number) for number in re.findall(r"\d+(?:[.,:]\d+| \d{3}\b)*", text))

    assert count(translation) == count(source)


@settings(max_examples=200)
@given(sentences, st.text("0123 .,ab", max_size=12), st.booleans())
def test_no_digit_is_lost_or_added_whatever_the_model_writes(source, junk, placeholders):
    translation = ScriptedEngine(lambda _: f"Wort {junk}", placeholders=placeholders).translate(source)
    assert_same_digits(source, translation)
    assert "Wort" in translation


@settings(max_examples=10)
@given(st.lists(sentences, min_size=3, max_size=3), st.sampled_from([{"beam": 2}, {"sample": True, "temperature": 5}]))
def test_no_digit_is_lost_or_added_by_an_untrained_model(untrained, sources, options):
    for source, translation in zip(sources, Translator.load(untrained).translate(sources, **options), strict=True):
        assert_same_digits(source, translation)


@pytest.mark.parametrize("word", ["Москва", "北京", "Łódź", "मुंबई"])
def test_a_word_in_unknown_letters_is_carried_over(word):
    engine = ScriptedEngine(characters=string.printable)
    assert engine.translate(f"The dog sees {word} and a cat.") == f"Der Hund sieht {word} und ein Katze."
    assert word not in engine.seen[0]
