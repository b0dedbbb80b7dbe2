"""The case that a source's words are given, and the closing sign that a translation is given."""

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine, forgetful, word_for_word

from mt.text.case import lower_case_words
from mt.text.closing import Sign, closed_like, closing_sign
from mt.tokenizers.joint import JointTokenizer
from mt.translation.translator import Translator

COMMON = "a the dog cat sees on beach kayak baker new man's t shirt us brown files red"


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("The Dog Sees A Kayak On The Beach", "The dog sees a kayak on the beach"),
        ("The Dog on the Beach", "The dog on the beach"),
        ("The Dog Sees Velkor", "The dog sees Velkor"),
        ("The Man'S T-Shirt", "The man's t-shirt"),
        ("The Red-haired Dog", "The red-haired dog"),
        ("The Dog Sees The US", "The dog sees the US"),
        ("The Dog Sees Mr. Brown", "The dog sees Mr. Brown"),
        ("Kayak", "kayak"),
        ("KAYAK", "kayak"),
        ("Kayak on the beach.", "kayak on the beach."),
        ("Velkor", "Velkor"),
        ("Velkor Baker", "Velkor Baker"),
        ("Kayak Velkor", "Kayak Velkor"),
        ("On the Baker.", "on the Baker."),
        ("The dog sees Baker.", "The dog sees Baker."),
    ],
)
def test_common_words_lose_their_capitals_and_names_keep_theirs(source, seen):
    engine = ScriptedEngine(lower_case_words=COMMON)
    translation = engine.translate(source)
    assert engine.seen == [seen]
    assert translation[0].isupper()


def test_a_heading_is_truecased_around_its_spans_but_not_with_raw():
    engine = ScriptedEngine(lower_case_words=COMMON)
    assert engine.translate("<b>Kayak</b> On The {name} Beach") == "<b>Kayak</b> on der {name} beach"
    assert engine.translate("%d Red Files") == "%d rot Dateien"
    assert engine.translate("The Red Kayak", raw=True) == "Der Rot Kayak"


def test_a_model_without_a_record_of_its_words_goes_by_its_vocabulary():
    engine = ScriptedEngine(lower_case_words=None)
    engine.translate("The Farmer Did Not Cross Xqvel")
    assert engine.seen == ["The farmer did not cross Xqvel"]


def test_other_languages_have_a_capital_on_every_word_of_a_heading():
    engine = ScriptedEngine(languages=("de", "en"), lower_case_words="der ein das ist essen gutes rennt")
    for source in ("Ein Hund Rennt", "Ein Essen", "Ein Essen ist"):
        engine.translate(source)
    assert engine.seen == ["Ein Hund rennt", "Ein Essen", "Ein Essen ist"]


def test_a_capital_that_starts_a_sentence_does_not_count():
    text = " Water is wet.\n Water runs. Water falls, like water on York.\n In York, or york, it is wet.\n A York sky."
    assert lower_case_words(text) == {
        "is": 2, "wet": 2, "runs": 1, "falls": 1, "like": 1, "water": 1, "on": 1, "or": 1, "it": 1, "sky": 1,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("source", "output", "language", "wanted"),
    [
        ("A dog", "Ein Hund.", "de", "Ein Hund"),
        ("A dog?", "Ein Hund.", "de", "Ein Hund?"),
        ("A dog?", "Ein Hund?.", "de", "Ein Hund?"),
        ("A dog!", "Ein Hund", "de", "Ein Hund!"),
        ("A dog…", "Ein Hund.", "de", "Ein Hund…"),
        ("A dog…", "Ein Hund...", "de", "Ein Hund…"),
        ("A dog...", "Ein Hund …", "de", "Ein Hund …"),
        ("Name:", "Name.", "de", "Name:"),
        ("A dog :)", "Ein Hund.", "de", "Ein Hund"),
        ("A dog?", "Gogs ha:.", "ood", "Gogs ha:?"),
        ("Go.", "Geh!", "de", "Geh!"),
        ("How are you", "Wie geht es dir?", "de", "Wie geht es dir?"),
        ('It says "Stop"', "Da steht „Stopp“.", "de", "Da steht „Stopp“"),
        ('It says "Stop."', "Da steht „Stopp“.", "de", "Da steht „Stopp“."),
        ('He asked, "Why?"', "„Warum?“, fragte er.", "de", "„Warum?“, fragte er."),
        ("A dog (a big one)?", "Ein Hund (ein großer)", "de", "Ein Hund (ein großer)?"),
        ("Apples and so on", "Äpfel usw.", "de", "Äpfel usw."),
        ("Apples and so on?", "Äpfel usw.", "de", "Äpfel usw.?"),
        ("In den USA", "In the U.S.", "en", "In the U.S."),
        ("The 3rd", "Der 3.", "de", "Der 3."),
        ("Page 3", "Seite 3.", "de", "Seite 3"),
        ("A dog?", "Un perro.", "es", "¿Un perro?"),
        ("Ann, a dog?", "Ana, ¿un perro.", "es", "Ana, ¿un perro?"),
        ("A dog?", "Un chien.", "fr", "Un chien\u00a0?"),
        ("A dog?", "Un chien ?", "fr", "Un chien ?"),
        ("A dog?", "一只狗。", "zh", "一只狗？"),
        ("A dog?", "一只狗。", "", "一只狗？"),
        ("A dog,", "犬。", "ja", "犬、"),
        ("A dog?", "犬ですか。", "ja", "犬ですか。"),
        ("A dog?", "كلب.", "ar", "كلب؟"),
        ("A dog?", "Ένας σκύλος.", "el", "Ένας σκύλος;"),
        ("Ένας σκύλος;", "A dog.", "en", "A dog?"),
        ("A dog", "एक कुत्ता।", "hi", "एक कुत्ता"),
        ("एक कुत्ता।", "A dog.", "en", "A dog."),
        ("一只狗？", "A dog.", "en", "A dog?"),
        ("A dog?", "Շո՞ւն։", "hy", "Շո՞ւն։"),
        ("A dog?", "หมาหรือ", "th", "หมาหรือ"),
        ("A dog", ".", "de", "."),
    ],
)
def test_a_translation_closes_like_its_source_in_its_own_form(source, output, language, wanted):
    assert closed_like(output, source, language) == wanted


@settings(max_examples=60)
@given(st.sampled_from([sign for sign in Sign if sign != "."]), st.sampled_from([".", ""]), st.data())
def test_any_sign_survives_in_any_language_and_mending_twice_changes_nothing(sign, stop, data):
    language, words = data.draw(
        st.sampled_from([("de", "Hund"), ("es", "perro"), ("fr", "chien"), ("ar", "كلب"), ("zh", "狗")])
    )
    mended = closed_like(words + stop, f"A dog{sign}", language)
    assert closing_sign(mended) is sign
    assert words in mended
    assert closed_like(mended, f"A dog{sign}", language) == mended


def with_full_stop(text):
    return word_for_word(text).rstrip("?.…!") + "."


def test_each_sentence_of_plain_text_keeps_its_sign_but_a_sign_inside_a_span_is_not_one():
    engine = ScriptedEngine(with_full_stop)
    assert engine.translate("The dog runs? The cat sleeps") == "Der Hund rennt? Der Katze schläft"
    assert engine.translate("The <b>dog runs!</b>") == "Der <b>Hund rennt!</b>"
    assert engine.translate("The dog sees &copy;") == "Der Hund sieht &copy;"
    assert engine.translate("The dog runs?", raw=True) == "Der Hund rennt."


def test_a_language_without_full_stops_may_gain_one():
    assert ScriptedEngine(lambda text: "A dog runs.", languages=("th", "en")).translate("หมาวิ่ง") == "A dog runs."
    never_saw_one = ScriptedEngine(with_full_stop, characters="abcdefghijklmnopqrstuvwxyz?")
    assert never_saw_one.translate("the dog runs") == "der Hund rennt."
    assert never_saw_one.translate("the dog runs?") == "der Hund rennt?"


@pytest.mark.parametrize(
    ("source", "language", "wanted"),
    [
        ("The (red) dog runs.", "de", "Der (rot) Hund rennt."),
        ('The "red dog" sees the [cat].', "de", "Der „rot Hund“ sieht der [Katze]."),
        ("The 'dog's cat' runs.", "de", "Der 'Hund's Katze' rennt."),
        ('"The dog runs."', "pl", "„Der Hund rennt.”"),
        ('"The dog runs."', "fr", '"Der Hund rennt."'),
        ('The dog ("the cat") runs.', "sw", 'Der Hund ("der Katze") rennt.'),
    ],
)
def test_rare_brackets_and_quotes_are_carried_like_tags_even_if_the_model_loses_them(
    source, language, wanted, monkeypatch
):
    monkeypatch.setattr(JointTokenizer, "has_piece", lambda _, character: character != "«")
    engine = ScriptedEngine(languages=("en", language))
    (result,) = Translator(engine).translate_segments([source])
    assert (result.translation, result.flags) == (wanted, [])
    assert not regex.search(r"""[()\[\]"]| '""", engine.seen[0])
    signs = regex.compile(r"[^\w\s.]")
    assert signs.findall(ScriptedEngine(forgetful, ("en", language)).translate(source)) == signs.findall(wanted)


def test_the_model_sees_signs_that_it_knows_well_and_signs_that_enclose_nothing():
    engine = ScriptedEngine()
    engine.translate("The dogs' file(s) runs :) and ( sleeps.")
    engine.tokenizer.ids["▁("] = 300
    engine.translate("The (red) dog runs.")
    assert engine.seen == ["The dogs' file(s) runs :) and ( sleeps.", "The (red) dog runs."]
