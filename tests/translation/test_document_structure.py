"""What a document says about its own text: segments, locks, languages, wrapped lines and cues."""

import re

import polib
import pytest
import srt
from translation.scripted import ScriptedEngine, word_for_word

from mt import Translator


def fill(content, kind, model=word_for_word, **languages):
    engine = ScriptedEngine(model)
    return Translator(engine, **languages).translate_document(content.encode(), kind).content.decode(), engine.seen


def xliff_1(unit, attributes=""):
    return f'<xliff version="1.2"><file {attributes}><body>{unit}</body></file></xliff>'


def targets(text):
    return re.findall("<target[^>]*>(.*?)</target>", text)


def marked(*sentences):
    return " ".join(f'<mrk mtype="seg" mid="{number}">{text}</mrk>' for number, text in enumerate(sentences, 1))


def test_each_marked_sentence_is_a_unit_and_a_translated_one_is_kept():
    source = f"<source/><seg-source>{marked('The dog', 'a cat', 'a file')}</seg-source>"
    text, seen = fill(xliff_1(f"<trans-unit>{source}<target>{marked('', 'meine', '')}</target></trans-unit>"), "xliff")
    assert (targets(text), sorted(seen)) == ([marked("Der Hund", "meine", "ein Datei")], ["The dog", "a file"])


def test_a_locked_sentence_is_not_translated():
    locks = (
        '<sdl:seg-defs xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"><sdl:seg id="1" locked="true"/></sdl:seg-defs>'
    )
    unit = f"<trans-unit><source/><seg-source>{marked('The dog', 'a cat')}</seg-source>{locks}</trans-unit>"
    assert targets(fill(xliff_1(unit), "xliff")[0]) == [marked("The dog", "ein Katze")]


def test_a_range_that_is_not_to_be_translated_may_run_over_segments():
    first = '<segment><source>A dog <sm id="m" translate="no"/>the cat</source></segment>'
    second = '<segment><source>a file<em startRef="m"/> and one</source></segment>'
    text, _ = fill(f'<xliff version="2.0"><file><unit>{first}{second}</unit></file></xliff>', "xliff")
    assert targets(text) == ['Ein Hund <sm id="m" translate="no"/>the cat', 'a file<em startRef="m"/> und eine']


def test_a_template_gets_the_language_of_the_model_and_a_translated_file_keeps_its_own():
    empty = "<trans-unit><source>A dog</source></trans-unit>"
    done = "<trans-unit><source>A cat</source><target>Eine Katze</target></trans-unit>"
    assert 'target-language="de"' in fill(xliff_1(empty, 'target-language="en"'), "xliff")[0]
    assert 'target-language="de-AT"' in fill(xliff_1(empty + done, 'target-language="de-AT"'), "xliff")[0]
    template = 'msgid ""\nmsgstr "Language: en\\n"\n\nmsgid "A dog"\nmsgstr ""\n'
    assert polib.pofile(fill(template, "po")[0]).metadata["Language"] == "de"


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_again():
    msgid = r"The red dog sees a cat and the red cat sees a\ndog and the dog runs and the cat sleeps."
    msgid += r"\n\n- a file\n- a dog\n"
    text, seen = fill(f'msgid "{msgid}"\nmsgstr ""\n', "po")
    assert "The red dog sees a cat and the red cat sees a dog and the dog runs and the cat sleeps." in seen
    first, second, *others = polib.pofile(text)[0].msgstr.split("\n")
    assert f"{first} {second}" == word_for_word(max(seen, key=len))
    assert others == ["", "- ein Datei", "- ein Hund", ""]


def test_a_sentence_may_be_wrapped_after_an_arabic_comma():
    lines = ["الكلب الأحمر يرى قطة في الحديقة،", "والقطة الحمراء ترى الكلب."]
    _, seen = fill('msgid "{}\\n{}"\nmsgstr ""\n'.format(*lines), "po")
    assert seen == [" ".join(lines)]


def subtitles(*texts, seconds_apart=1):
    times = (f"00:00:{number * seconds_apart:02}" for number in range(len(texts)))
    return "".join(f"1\n{time},000 --> {time},900\n{text}\n\n" for time, text in zip(times, texts, strict=True))


def cues(*texts, model=word_for_word, **timing):
    text, seen = fill(subtitles(*texts, **timing), "srt", model)
    return [cue.content for cue in srt.parse(text)], seen


def test_a_sentence_over_several_cues_is_translated_whole_and_divided_again():
    filled, seen = cues("<i>The red dog sees...</i>", "<i>...a cat and a file.</i>", "A cat sleeps.")
    assert sorted(seen) == ["A cat sleeps.", "The red dog sees a cat and a file."]
    assert filled == ["<i>Der rot Hund sieht ein...</i>", "<i>...Katze und ein Datei.</i>", "Ein Katze schläft."]


def test_a_long_pause_ends_a_sentence():
    assert len(cues("The red dog sees", "a cat.", seconds_apart=10)[1]) == 2


@pytest.mark.parametrize(
    "frame", ["- {}\n- {}", "♪ {} ♪", "[{}]", "({}) {}", "\u202b{}\u202c", "ANN: {}", ">> {}", "{{\\an8}}– {}"]
)
def test_dashes_notes_sound_cues_and_direction_marks_stay(frame):
    assert cues(frame.format("A dog", "A cat"), model=lambda _: "Ein Wort")[0] == [frame.format("Ein Wort", "Ein Wort")]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("po", '# A note\nmsgid "A dog\\nA cat"\nmsgstr ""\n'),
        ("xliff", xliff_1("\n<trans-unit>\n<source>A dog</source>\n</trans-unit>\n")),
        ("srt", subtitles("A dog runs.", "The cat\nsleeps.")),
    ],
)
def test_line_ends_stay(kind, content, line_end):
    assert fill(content.replace("\n", line_end), kind)[0] == fill(content, kind)[0].replace("\n", line_end)
