import io
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import srt
from babel.messages.pofile import read_po
from helpers import run_mt, untrained_model
from translation.scripted import ScriptedEngine, forgetful, word_for_word

from mt import Translator

POT = r"""# A comment on the file.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: demo 1\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

# A translator's note.
#. A developer's note.
#: main.c:7
#, c-format
msgctxt "status"
msgid "The dog sees %s and %d.\n"
msgstr ""

msgid "A cat"
msgstr "Meine Katze"

#, c-format
msgid "one file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgid "Open the _File"
msgstr ""

msgid "translator-credits"
msgstr ""

#~ msgid "red"
#~ msgstr ""
"""
XLIFF_1 = """<?xml version="1.0" encoding="UTF-8"?>
<!-- kept -->
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
 <file original="a" source-language="en" datatype="plaintext"><body>
  <trans-unit id="codes">
   <source>The <g id="1">red <x id="2"/> dog</g> sees <bpt id="3">&lt;b&gt;</bpt>a cat<ept id="3">&lt;/b&gt;</ept>
      and <mrk mtype="protected">the file</mrk> &amp; %s.</source>
   <note>A note</note>
  </trans-unit>
  <trans-unit id="done"><source>A dog</source><target>Mein Hund</target></trans-unit>
  <trans-unit id="empty"><source>A dog</source><target/></trans-unit>
  <trans-unit id="copy"><source>A cat</source><target state="new">A cat</target></trans-unit>
  <group translate="no"><trans-unit id="locked"><source>A cat</source></trans-unit></group>
 </body></file>
</xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f"><unit id="u">
 <segment id="a"><source><pc id="1">The dog</pc> sees <ph id="2"/>.</source></segment>
 <ignorable><source> </source></ignorable>
 <segment id="b" state="final"><source>A cat.</source><target>Meine Katze.</target></segment>
</unit></file></xliff>
"""
SRT = """1
00:00:01,000 --> 00:00:02,500 X1:10 X2:20 Y1:30 Y2:40
<i>The dog sees
a red cat.</i>

2
00:00:03,000 --> 00:00:04,000
- A dog?
- {\\an8}A cat.

3
00:00:05,000 --> 00:00:06,000

7
00:00:07,000 --> 00:00:08,000
1984
"""


@pytest.fixture
def convert(tmp_path):
    def run(name, content, *options, model="m", encoding="utf-8"):
        source, output = tmp_path / name, tmp_path / f"out-{name}".replace(".pot", ".po")
        source.write_bytes(content.encode(encoding))
        result = run_mt("translate", model, "-i", source, "-o", output, "--overwrite", *options)
        assert result.returncode == 0, result.stderr
        return output

    return run


def catalog(path):
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def test_a_template_becomes_a_catalog(scripted, convert):
    output = convert("a.pot", POT)
    messages = catalog(output)
    status = messages.get("The dog sees %s and %d.\n", "status")
    assert status.string == "Der Hund sieht %s und %d.\n"
    assert {"fuzzy", "c-format"} <= status.flags
    assert (status.user_comments, status.auto_comments) == (["A translator's note."], ["A developer's note."])
    assert status.locations == [("main.c", 7)]
    assert (messages["A cat"].string, messages["A cat"].fuzzy) == ("Meine Katze", False)
    assert messages["one file"].string == ("eine Datei", "%d Dateien")
    assert messages["Open the _File"].string == "Ö_ffnen der Datei"
    assert not messages["translator-credits"].string
    assert (str(messages.locale), messages.num_plurals, len(messages.obsolete)) == ("de", 2, 1)
    assert output.read_text(encoding="utf-8").startswith("# A comment on the file.")


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("ja", ["%d Dateien"]),
        ("ru", ["%d Dateien"] * 3),  # its first form is also used for 21
        ("ar", ["%d Dateien", "eine Datei", *["%d Dateien"] * 4]),
    ],
)
def test_plural_forms_follow_the_language(language, forms):
    content = Translator(ScriptedEngine(languages=("en", language))).translate_document(POT.encode(), "po").content
    assert list(read_po(io.BytesIO(content))["one file"].string) == forms


def test_only_the_filled_lines_of_a_catalog_change(scripted, convert):
    header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'
    entry = (
        f'#. {"A long comment. " * 9}\n#: a.c:1\n#: b.c:2\n#| msgid "Dog"\nmsgid ""\n"A dog"\nmsgstr ""\n# The end\n'
    )
    filled = entry.replace("#|", "#, fuzzy\n#|").replace('msgstr ""', 'msgstr "Ein Hund"')
    assert convert("a.po", header + entry).read_text(encoding="utf-8") == header + filled


@pytest.mark.parametrize("header", ["", 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-2\\n"\n\n'])
def test_a_catalog_comes_back_as_utf8_and_says_so(scripted, convert, header):
    word = "Łódź" if header else "Lodz"
    messages = catalog(convert("a.po", f'{header}msgid "{word} sleeps"\nmsgstr ""\n', encoding="iso-8859-2"))
    assert (messages[f"{word} sleeps"].string, messages.charset) == (f"{word} schläft", "utf-8")


def test_only_the_empty_plural_forms_are_filled(scripted, convert):
    output = convert("a.po", POT.replace('msgstr[0] ""', 'msgstr[0] "meine"'))
    assert catalog(output)["one file"].string == ("meine", "%d Dateien")


@pytest.mark.skipif(not shutil.which("msgfmt") and not os.environ.get("CI"), reason="needs gettext")
@pytest.mark.parametrize("language", ["de", "ru", "ar", "zh-CN", "xx"])
def test_msgfmt_accepts_what_an_untrained_model_writes(convert, tmp_path, language):
    output = convert("a.pot", POT, "--sample", model=untrained_model(tmp_path, target_lang=language, max_length=48))
    subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", tmp_path / "a.mo", output], check=True)


def test_xliff_1(scripted, convert):
    text = convert("a.xlf", XLIFF_1).read_text(encoding="utf-8")
    review = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
    assert text == (
        XLIFF_1.replace('"plaintext"', '"plaintext" target-language="de"')
        .replace("<target/>", f"{review}Ein Hund</target>")
        .replace('<target state="new">A cat', f"{review}Ein Katze")
        .replace(
            "<note>",
            f'{review}Der <g id="1">rot <x id="2"/> Hund</g> sieht <bpt id="3">&lt;b&gt;</bpt>ein Katze<ept id="3">'
            '&lt;/b&gt;</ept> und <mrk mtype="protected">the file</mrk> &amp; %s.</target>\n   <note>',
        )
    )


def test_xliff_2(scripted, convert):
    text = convert("a.xliff", XLIFF_2, encoding="utf-16").read_text(encoding="utf-8")
    assert text.partition("\n")[2] == (
        XLIFF_2.replace('srcLang="en"', 'srcLang="en" trgLang="de"')
        .replace('id="a"', 'id="a" state="translated" subState="mt:needs-review"')
        .replace("/>.</source>", '/>.</source><target><pc id="1">Der Hund</pc> sieht <ph id="2"/>.</target>')
    )


def translated_target(source, model=word_for_word):
    """Return the target that is written for one XLIFF source, and the sentences that the model was given."""
    engine = ScriptedEngine(model)
    content = f'<xliff version="1.2"><file><trans-unit><source>{source}</source></trans-unit></file></xliff>'
    document = Translator(engine).translate_document(content.encode(), "xliff")
    return re.search("<target[^>]*>(.*)</target>", document.content.decode())[1], engine.seen


def test_text_that_a_tracked_change_deleted_is_not_translated():
    source = 'The <mrk mtype="x-sdl-deleted">red </mrk>dog'
    assert translated_target(source) == ("Der Hund", ["The dog"])


@pytest.mark.parametrize(
    "kept",
    [
        '&lt;c0-0/&gt; <x id="1"/>',  # text that looks like the label of a code
        '&lt;img src="<x id="1"/>"&gt;',
    ],
)
@pytest.mark.parametrize("model", [word_for_word, forgetful])
def test_codes_stay_codes_beside_and_inside_other_spans(kept, model):
    assert translated_target(f"The dog sees {kept} and a cat.", model)[0] == f"Der Hund sieht {kept} und ein Katze."


def test_codes_stay_codes_in_the_branches_of_a_choice():
    frame = '{{n, plural, one {{{} <x id="1"/> {}}} other {{<g id="2">{}</g> {}}}}}'
    translated, _ = translated_target(frame.format("a", "file", "the", "files"))
    assert translated == frame.format("ein", "Datei", "der", "Dateien")


def test_codes_stay_with_their_sentences():
    source = '<g id="1">A dog runs.</g> <x id="2"/> sees a <g id="3">cat</g>. <x id="4"/>'
    expected = '<g id="1">Ein Hund rennt.</g> <x id="2"/> sieht ein <g id="3">Katze</g>. <x id="4"/>'
    assert translated_target(source)[0] == expected


def test_an_untrained_model_keeps_xliff_codes_nested(untrained, convert):
    unit = ElementTree.parse(convert("a.xlf", XLIFF_1, model=untrained)).find(".//{*}trans-unit")

    def codes(parent):
        return [(child.tag, child.attrib, codes(child)) for child in parent]

    assert codes(unit.find("{*}target")) == codes(unit.find("{*}source"))


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\r")])
def test_subtitles(scripted, convert, encoding, line_end):
    text = convert("a.SRT", SRT.replace("\n", line_end), encoding=encoding).read_text(encoding="utf-8")
    before, after = list(srt.parse(SRT)), list(srt.parse(text))
    assert [(cue.index, cue.start, cue.end, cue.proprietary) for cue in after] == [
        (cue.index, cue.start, cue.end, cue.proprietary) for cue in before
    ]
    expected = ["<i>Der Hund sieht\nein rot Katze.</i>", "- Ein Hund?\n- {\\an8}Ein Katze.", "", "1984"]
    assert [cue.content for cue in after] == expected
    assert "The dog sees a red cat." in scripted.seen


@pytest.mark.parametrize(("name", "content"), [("a.pot", POT), ("a.xlf", XLIFF_1), ("b.xlf", XLIFF_2)])
def test_a_second_pass_changes_nothing(scripted, convert, name, content):
    once = convert(name, content).read_text(encoding="utf-8")
    assert convert(name, once).read_text(encoding="utf-8") == once


def test_scores_of_a_document_go_to_stdout(scripted, tmp_path):
    (tmp_path / "a.xlf").write_text(XLIFF_2)
    result = run_mt("translate", "m", "-i", tmp_path / "a.xlf", "-o", tmp_path / "b.xlf", "--json")
    assert json.loads(result.stdout)["score"] == -0.5


@pytest.mark.parametrize(
    ("name", "content", "output", "options", "message"),
    [
        ("a.srt", "Hello\n", "b.srt", [], "a.srt, line 1"),
        ("a.srt", SRT.replace("00:00:04,000", "soon"), "b.srt", [], "a.srt, line 7"),
        ("a.srt", "\n", "b.srt", [], "no subtitles"),
        ("a.po", "", "b.po", [], "is empty"),
        ("a.xlf", "<html/>", "b.xlf", [], "not an XLIFF file"),
        ("a.xlf", XLIFF_1[:-20], "b.xlf", [], "a.xlf"),
        ("a.po", POT.replace("INTEGER", "2").replace("EXPRESSION", "n/0"), "b.po", [], "Plural-Forms"),
        ("a.po", POT, "b.xlf", [], "same kind"),
        ("a.txt", "A dog", "b.po", [], "same kind"),
        ("a.po", POT, "b.po", ["--raw"], "--raw"),
        ("a.po", POT, "b.po", ["--nbest", "2"], "--json"),
        ("a.po", POT, "a.po", [], "also an input"),
    ],
)
def test_refusals_write_nothing(scripted, tmp_path, name, content, output, options, message):
    (tmp_path / name).write_text(content)
    result = run_mt("translate", "m", "-i", tmp_path / name, "-o", tmp_path / output, *options)
    assert result.returncode == 1
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_text() == content
