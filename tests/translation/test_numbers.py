"""Numbers keep their digits, and words in letters that the model never saw are copied."""

import re
import string
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine, translate, word_for_word

from mt import Translator
from mt.text.characters import CLOSING, OPENING, WORD_PLACEHOLDERS
from mt.text.direction import Direction
from mt.text.numbers import changed_numbers


@pytest.mark.parametrize(
    ("source", "language", "translation"),
    [
        ("1,234.5 m", "de", "1.234,5 m"),
        (".25 or -.5", "de", "0,25 oder -0,5"),
        ("10000", "de", "10 000"),
        ("1,234,567", "hi", "12,34,567"),
        ("on 12/31/2024", "de", "am 31.12.2024"),
        ("on 2024-12-31", "de", "am 31.12.2024"),
        ("in May 2020", "zh", "2020年5月"),
        ("25", "ar", "٢٥"),
        ("at 7 pm", "de", "um 19 Uhr"),
        ("at 7 p.m. or 7:30 am", "de", "um 19:00 oder 07.30 Uhr"),
        ("at 12 am", "de", "um 0 Uhr"),
        ("3-5 pm", "de", "15 bis 17 Uhr"),
        ("at 7 pm", "de", "um 7 am Abend"),
        ("-5 and +3", "de", "−5 und +3"),
        ("-5", "de", "minus 5"),
        ("-5 degrees", "zh", "零下5度"),
        ("-$5", "de", "–5 $"),
        ("3 to 5", "de", "3-5"),
        ("20%-30%", "de", "20 bis 30 %"),
        ("COVID-19", "de", "Covid 19"),
        ("from 3 to 5", "ja", "3時-5時"),
        ("5 million", "zh", "500万"),
        ("5 million", "de", "5.000.000"),
        ("$5m", "de", "5 Mio. $"),
        ("1.5 billion", "de", "1,5 Milliarden"),
        ("1.234 billion", "zh", "12.34亿"),
        ("2 billion", "es", "2 mil millones"),
        ("2 billion", "es", "2000 millones"),
        ("5 million", "ru", "5 миллионам"),
        ("5 million", "hi", "50 लाख"),
        ("5 lakh", "de", "500.000"),
        ("5 million", "sw", "milioni 5"),
        ("5 million", "hch", "5 miyunixi"),
        ("3 to 5 million", "zh", "300万到500万"),
        ("125 million", "ja", "1億2千5百万"),
        ("35,000 or 120 million", "ko", "3만5000 또는 1억 2000만"),
        ("as millions came in 2020", "de", "weil 2020 Millionen kamen"),
        ("as COVID-19 hit millions", "de", "weil COVID-19 Millionen traf"),
        ("5 km", "zh", "5千米"),
    ],
)
def test_a_number_may_be_written_as_the_language_does(source, language, translation):
    assert changed_numbers(source, translation, Direction("en", language)) == ([], [])
    assert changed_numbers(translation, source, Direction(language, "en")) == ([], [])


@pytest.mark.parametrize(
    ("source", "language", "translation", "changes"),
    [
        ("5508", "de", "5 5", (["5508"], ["5"])),
        ("1.5", "de", "15", (["1.5"], ["15"])),
        ("2 and 2", "de", "2", (["2"], [])),
        ("at −5", "de", "bei 5", (["-5"], ["5"])),
        ("at 5", "de", "bei -5", (["5"], ["-5"])),
        ("at -5", "zh", "是5度", (["-5"], [])),
        ("+15551234", "de", "15551234", (["+15551234"], ["15551234"])),
        ("number 15", "de", "Nummer 3 am Strand", (["15"], ["3"])),
        ("15 dogs at 7 pm", "de", "3 Hunde um 19 Uhr", (["15"], ["3"])),
        ("at 7 am", "de", "um 19 Uhr", (["7 am"], ["19"])),
        ("at 7 pm", "es", "a las 7 a. m.", (["7 pm"], ["7 a. m"])),
        ("300 hats and 5 million", "zh", "3顶帽子和500万", (["300"], [])),
        ("5 million", "zh", "5万", (["5 million"], ["5万"])),
        ("5 million", "de", "5 Vögel", (["5 million"], ["5"])),
        ("5 billion", "de", "5 Billionen", (["5 billion"], ["5 Billionen"])),
        ("5 million", "hi", "5 लाख", (["5 million"], ["5 लाख"])),
        ("5 birds", "de", "5 Millionen Vögel", (["5"], ["5 Millionen"])),
    ],
)
def test_any_other_change_is_seen(source, language, translation, changes):
    assert changed_numbers(source, translation, Direction("en", language)) == changes


@pytest.mark.parametrize("placeholders", [True, False])
@pytest.mark.parametrize(
    ("number", "written", "corrected"),
    [
        ("-5", "5", "-5"),
        ("−5", "5", "−5"),
        ("-$5", "$5", "-$5"),
        ("+15551234", "15551234", "+15551234"),
        ("5", "-5", "5"),
        (".5", "5", ".5"),
        ("3–5", "3", "3–5"),
        ("1.5 billion", "1,5 Billionen", "1.500.000.000"),
        ("7:30 pm", "8:30 Uhr", "19:30"),
    ],
)
def test_a_second_try_restores_the_sign_and_the_magnitude(number, written, corrected, placeholders):
    def model(text):
        return word_for_word(text.replace(number, written))

    translator = Translator(ScriptedEngine(model, placeholders=placeholders))
    (result,) = translator.translate_segments(f"The dog sees {number} and <b>{{a}}</b>.")
    assert result.translation == f"Der Hund sieht {corrected} und <b>{{a}}</b>."
    assert not any(flag.startswith("number") for flag in result.flags)


def test_a_magnitude_that_the_second_try_gets_wrong_too_is_flagged():
    translator = Translator(ScriptedEngine(lambda text: word_for_word(text).replace("billion", "Billionen")))
    (result,) = translator.translate_segments("The dog sees 3 to 5 billion files.")
    assert "number: 5 billion is missing" in result.flags


def test_a_number_is_masked_only_after_the_model_has_changed_it():
    good = ScriptedEngine(lambda text: word_for_word(text).replace("1,500.5", "1.500,5"))
    assert (good.translate("The dog sees 1,500.5 files."), len(good.seen)) == ("Der Hund sieht 1.500,5 Dateien.", 1)
    bad = ScriptedEngine(lambda text: word_for_word(text).replace("5508", "5 5"))
    assert bad.translate("The dog sees 5508 files.") == "Der Hund sieht 5508 Dateien."
    assert bad.translate("The dog sees 5508 files.", raw=True) == "Der Hund sieht 5 5 Dateien."


def test_the_worked_example_of_the_package():
    def tokens(text):
        return text.translate(str.maketrans("①②⟦⟧", WORD_PLACEHOLDERS[:2] + OPENING + CLOSING))

    outputs = {
        tokens("The ⟦ dog ⟧ gives 25 balls to ①."): tokens("Der ⟦ Hund ⟧ gibt ① 2 Bälle."),
        tokens("The ⟦ dog ⟧ gives ① balls to ②."): tokens("Der ⟦ Hund ⟧ gibt ② ① Bälle."),
    }
    translation = translate("<p>The <b>dog</b> gives 25 balls to {name}.</p>", outputs.__getitem__)
    assert translation == "<p>Der <b>Hund</b> gibt {name} 25 Bälle.</p>"


def test_another_hypothesis_with_the_right_number_is_preferred_to_a_placeholder():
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
def test_a_word_in_unknown_letters_is_copied(word):
    engine = ScriptedEngine(characters=string.printable)
    assert engine.translate(f"The dog sees {word} and a cat.") == f"Der Hund sieht {word} und ein Katze."
    assert word not in engine.seen[0]
