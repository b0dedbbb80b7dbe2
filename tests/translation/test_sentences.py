import pytest
from translation.scripted import ScriptedEngine, translate

from mt import Translator


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Smith paid 3.50.", "He left!", "Why?", "I saw the U.S. Army."]),
        ("en", ["Open the notes, e.g. with vi.", '"Is it?" he asked.']),
        ("en", ["The dog's toy broke.", "It's sad."]),
        ("en", ["Ms. Lee left at 5 a.m. ET.", "Well... no."]),
        ("de", ["Der 2. Mann kam z. B. am 3. Oktober.", "Er ging."]),
        ("zh", ["你好。", "他说：“走吧。”", "是吗？", "好"]),
        ("ja", ["こんにちは。", "「元気？」と聞いた。"]),
        ("hi", ["यह है।", "वह है।"]),
        ("ar", ["مرحبا، كيف حالك؟", "أنا بخير."]),
        ("", ["Hello there.", "Bye."]),
    ],
)
def test_the_model_sees_one_sentence_at_a_time(language, sentences):
    engine = ScriptedEngine(lambda text: text, (language, language))
    engine.tokenizer.ids['▁"'] = 300  # A model is shown only the quotes that it knows well.
    line = ("" if language in ("zh", "ja") else " ").join(sentences)
    assert engine.translate(line) == line
    assert sorted(engine.seen) == sorted(sentences)


@pytest.mark.parametrize("placeholders", [True, False])
@pytest.mark.parametrize(
    ("source", "seen", "expected"),
    [
        ("The red dog<br />sees a cat.", "The red dog sees a cat.", "Der rot Hund<br />sieht ein Katze."),
        ("A dog <BR> sees<br>a cat.", "A dog sees a cat.", "Ein Hund <BR> sieht<br>ein Katze."),
        ("A dog sees the<br>Thames.", "A dog sees the Thames.", "Ein Hund sieht der<br>Thames."),
        ("<p>A dog runs<br>and sleeps</p>", "A dog runs and sleeps", "<p>Ein Hund rennt<br>und schläft</p>"),
        ("赤いシャツの男性が<br>登る。", "赤いシャツの男性が登る。", "赤いシャツの男性が<br>登る。"),
    ],
)
def test_a_sentence_over_a_line_break_is_not_split(source, seen, expected, placeholders):
    engine = ScriptedEngine(placeholders=placeholders)
    (result,) = Translator(engine).translate_segments(source)
    assert (result.translation, engine.seen) == (expected, [seen])
    assert not any(flag.startswith("span") for flag in result.flags)


def test_a_sentence_over_an_inline_code_for_a_line_break_is_not_split():
    engine = ScriptedEngine()
    source = b'<resources><string name="a">The red dog<br/>sees a cat.</string></resources>'
    assert b">Der rot Hund<br/>sieht ein Katze.<" in Translator(engine).translate_document(source, "android").content
    assert engine.seen == ["The red dog sees a cat."]


def test_a_line_break_stays_beside_its_comma_and_its_tags():
    assert translate("Hi,<br>we thank you for it.", lambda _: "Guten Tag, danke dafür.") == "Guten Tag,<br>danke dafür."
    assert translate("A <b>dog</b><br>sees <i>a<br>cat</i>.") == "Ein <b>Hund</b><br>sieht <i>ein<br>Katze</i>."


@pytest.mark.parametrize(
    "lines",
    [
        ["Line one.", "Line two."],
        ["Ann Lee", "Red Dog Books,", "High Street", "London"],
        ["How to feed a dog", "Give it meat."],
        ["two red apples", "some green pears"],
        ["Ingredients", "flour", "sugar"],
        ["The red dog", "", "sees a cat."],
        ["東京都千代田区", "丸の内一丁目"],
    ],
)
def test_other_lines_stay_apart(lines):
    engine = ScriptedEngine(lambda text: text)
    assert engine.translate("<br>".join(lines)) == "<br>".join(lines)
    assert sorted(engine.seen) == sorted(filter(None, lines))


def test_a_second_sentence_does_not_vanish():
    def first_only(text):
        return text.partition(".")[0].upper() + "."

    assert translate("A dog runs. A cat sleeps.", first_only) == "A DOG RUNS. A CAT SLEEPS."
    assert translate('"A dog runs. A cat sleeps."', first_only) == '"A DOG RUNS. A CAT SLEEPS."'
    assert translate("A dog runs. A cat sleeps.", first_only, raw=True) == "A DOG RUNS."


@pytest.mark.parametrize(
    "layout", ["\t  {} ", "- {}", "  1. {}", "## {}", "{0}  {0}", "{0}\n\n  {0}\r\n", "7\t{0}\t{0}", "| {0} |{0}"]
)
def test_layout_is_kept(layout):
    engine = ScriptedEngine()
    assert engine.translate(layout.format("A dog runs.")) == layout.format("Ein Hund rennt.")
    assert engine.seen == ["A dog runs."]


@pytest.mark.parametrize(
    ("source", "language", "sentence", "expected"),
    [
        ("One. Two.", "zh", "好。", "好。好。"),
        ("One. Two.", "", "好。", "好。好。"),
        ("<i>One.</i> <i>Two.</i>", "ja", "はい。", "<i>はい。</i><i>はい。</i>"),
        ("One. Two.", "th", "ดี", "ดี ดี"),
        ("一。二。", "en", "Yes.", "Yes. Yes."),
        ("<b>一。</b>二。", "ko", "네.", "<b>네.</b> 네."),
    ],
)
def test_sentences_are_spaced_for_the_target_script(source, language, sentence, expected):
    assert ScriptedEngine(lambda _: sentence, ("", language)).translate(source) == expected


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("text", [" ".join(f"w{n}" for n in range(300)), "我们" * 200, "x" * 700, "é\u0301" * 99])
def test_an_over_long_line_is_translated_in_parts(text, raw):
    engine = ScriptedEngine(lambda part: part, ("en", "zh"), max_length=32)
    assert engine.translate(text, raw=raw).replace(" ", "") == text.replace(" ", "")
    assert len(engine.seen) > 1 or text.count(engine.seen[0]) > 1


def test_a_sentence_far_longer_than_the_training_data_is_cut_at_its_commas():
    engine = ScriptedEngine(lambda part: part.rstrip(",.").replace("dog", "Hund") + ".", source_length=10)
    clauses = [f"the dog sees {number} cats" for number in range(8)]
    assert engine.translate(", ".join(clauses) + ".") == ", ".join(clauses).replace("dog", "Hund") + "."
    assert len(engine.seen) > 1


def test_a_translation_that_runs_into_the_limit_is_reported(capsys):
    ScriptedEngine(lambda _: "Hund " * 40, max_length=32).translate("A dog.")
    assert "may be unfinished" in capsys.readouterr().err


@pytest.mark.parametrize("raw", [False, True])
def test_blank_stays_blank_and_nothing_else_does(raw):
    for blank in ("", "  \t", "\u200b\u00a0", "\u2028", "\x00\ufeff"):
        assert translate(blank, lambda _: "Wort", raw=raw) == ""
    for output in ("", "\u200b"):
        assert translate("A dog.", lambda _, output=output: output, raw=raw) == "A dog."


def test_text_without_letters_is_copied():
    for text in ("42", "---", "3.50 + 2", "{a}: %s", "😀"):
        assert translate(text, lambda _: "Wort") == text


def test_capitals_get_the_translation_of_the_normal_form():
    engine = ScriptedEngine()
    assert engine.translate("THE DOG SLEEPS. I SEE <b>{name}</b> AND A CAT.") == (
        "DER HUND SCHLÄFT. I SEE <b>{name}</b> UND EIN KATZE."
    )
    assert sorted(engine.seen) == ["I see \ufdd0 and a cat.", "The dog sleeps."]


def test_cherokee_is_not_text_in_capitals():
    assert translate("ᎣᏏᏲ ᏙᎯᏧ.", lambda text: "Hello there.") == "Hello there."


def test_german_nouns_get_their_capitals_back():
    engine = ScriptedEngine(languages=("de", "en"))
    engine.translate("DER KÖNIG UND DIE FRAU")
    assert engine.seen == ["Der König und die Frau"]


def test_capitals_keep_the_german_sharp_s():
    assert translate("THE STREET", lambda _: "Die Straße") == "DIE STRAẞE"


def test_turkish_capitals_keep_their_dots():
    engine = ScriptedEngine(lambda text: text, ("tr", "tr"))
    assert engine.translate("IŞIK İYİ") == "IŞIK İYİ"
    assert engine.seen == ["Işık iyi"]


@pytest.mark.parametrize("text", ["The USB dog", "这是USB。", "I"])
def test_some_capitals_do_not_make_a_line_all_caps(text):
    assert translate(text, lambda _: "Wort") == "Wort"


def test_a_language_tag_goes_with_every_sentence():
    engine = ScriptedEngine(lambda text: text.removeprefix(">>de<< "), ("en", "nl"))
    engine.add_tag("de")
    engine.add_tag("nl")
    assert engine.translate(">>de<< One dog. Two.") == "One dog. Two."
    assert sorted(engine.seen) == [">>de<< One dog.", ">>de<< Two."]
