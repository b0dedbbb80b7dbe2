"""TMX, XLIFF and PO."""

from pathlib import Path

import pytest
from translation.scripted import ScriptedEngine

import mt
from mt.errors import MtError
from mt.formats.po.document import PoDocument
from mt.formats.reading import ReadOptions
from mt.formats.unit import Translation
from mt.formats.xml import read_tree
from mt.text.direction import Direction
from mt.text.segment import Segment


def tmx(*units, before=""):
    variants = ("".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in u.items()) for u in units)
    return before + "<tmx><header/><body>\n" + "".join(f"<tu>{unit}</tu>\n" for unit in variants) + "</body></tmx>"


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("UTF-16", "utf-16"), ("UTF-8", "utf-16"), ("UTF-16", "utf-8"), ("ISO-8859-1", "latin-1"), ("UTF-8", "utf-8-sig")],
)
def test_tmx_in_any_encoding_with_regional_codes(declared, encoding, write, survey, pairs):
    start = f'\n<?xml version="1.0" encoding="{declared}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    units = [{"DE_at": de, "fr": "Non", "en-US": en} for en, de in pairs]
    report = survey(write("c.tmx", tmx(*units, {"en-US": "Alone"}, before=start).encode(encoding)))
    assert (report["pairs"], report["skipped"], report["samples"][0]["line"]) == (pairs, {"untranslated": 1}, 5)


def test_inline_codes_do_not_leak(write, survey):
    en = 'A <bpt i="1">&lt;b></bpt>red<ept i="1">&lt;/b></ept> car<ph>&lt;img alt="<sub>x</sub>"></ph>stops<!-- c -->.'
    de = "Ein <hi>rotes <it>{\\b}</it>Auto</hi> <![CDATA[<hält>]]>."
    assert survey(write("c.tmx", tmx({"en": en, "de": de})))["pairs"] == [
        ("A red car stops.", "Ein rotes Auto <hält>.")
    ]


def test_two_varieties_need_a_choice(write, survey, refusal):
    write("one.tmx", tmx({"en-US": "color", "en-GB": "colour", "de": "Farbe"}))
    write("two.tmx", tmx({"en-US": "truck", "de": "Laster"}, {"en-GB": "lorry", "de": "Laster"}))
    assert "en-US, en-GB" in refusal("one.tmx") and "en-US, en-GB" in refusal("two.tmx")
    assert survey("one.tmx", s="en-gb")["pairs"] == [("colour", "Farbe")]
    assert survey("one.tmx", s="en", t="en-GB")["pairs"] == [("color", "colour")]
    assert survey("two.tmx", "--columns", "en-US+en-GB,de")["pairs"] == [("truck", "Laster"), ("lorry", "Laster")]
    assert "no fr text. Its languages are: en-US, en-GB, de" in refusal("one.tmx", s="fr")


def test_a_script_decides_between_varieties(write, survey):
    write("c.tmx", tmx({"en": "Door", "zh-Hant": "門", "zh-Hans": "门"}))
    assert survey("c.tmx", t="zh-CN")["pairs"] == [("Door", "门")]
    assert survey("c.tmx", t="zh-TW")["pairs"] == [("Door", "門")]


def test_an_internal_entity_is_expanded_and_an_external_one_is_not_read(write, survey, refusal):
    secret = Path(write("secret.txt", "hidden words")).resolve().as_uri()
    unit = {"en": "&name; Ltd", "de": "&name; GmbH"}
    write("a.tmx", tmx(unit, before='<!DOCTYPE tmx [<!ENTITY name "Acme">]>'))
    assert survey("a.tmx")["pairs"] == [("Acme Ltd", "Acme GmbH")]
    write("b.tmx", tmx(unit, before=f'<!DOCTYPE tmx [<!ENTITY name SYSTEM "{secret}">]>'))
    assert "line 2" in refusal("b.tmx")
    with pytest.raises(MtError, match="line 2"):
        read_tree(Path("b.tmx").read_text(), "b.tmx")
    write("names.dtd", '<!ENTITY name "hidden words">')
    assert "name" in refusal(write("c.tmx", tmx(unit, before='<!DOCTYPE tmx SYSTEM "names.dtd">')))


def test_damaged_or_foreign_xml(write, refusal):
    assert "c.tmx, line 3" in refusal(write("c.tmx", tmx({"en": "a", "de": "b"}, {"en": "R & D", "de": "c"})))
    assert "not well-formed" in refusal(write("c.tmx", tmx({"en": "a", "de": "b"})[:-9]))
    assert "mt reads TMX, TBX, XLIFF" in refusal(write("c.xml", "<resources><string>a</string></resources>"))


XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en-US" target-language="de"><body><group>
<trans-unit><source>Open <g id="1">all</g><x id="2"/>files</source><target>Alle Dateien öffnen</target>
  <alt-trans><source>Open</source><target>Offen</target></alt-trans><note>Menu</note></trans-unit>
<trans-unit><source>Save</source><target state="needs-review-translation">Sparen</target></trans-unit>
<trans-unit><source>Quit</source><target state="new">Quit</target></trans-unit>
<trans-unit><source>Help</source></trans-unit>
<trans-unit><source>Yes. No.</source>
  <seg-source><mrk mtype="seg" mid="1">Yes.</mrk> <mrk mtype="seg" mid="2">No.</mrk></seg-source>
  <target><mrk mtype="seg" mid="1">Ja.</mrk> <mrk mtype="seg" mid="2">Nein.</mrk></target></trans-unit>
</group></body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de"><file>
<unit><originalData><data id="d">[b]</data></originalData>
  <segment><source>Open <pc id="1">all</pc><ph id="2"/>files</source><target>Alle Dateien öffnen</target></segment>
  <ignorable><source>-</source><target>--</target></ignorable>
  <segment state="initial"><source>Save</source><target>Sparen</target></segment></unit>
<unit><segment><source>Quit</source></segment><segment><source>Help</source><target/></segment></unit>
<unit><segment state="final"><source>Yes.</source><target>Ja.</target></segment>
  <segment><source>No.</source><target><mrk id="m">Nein</mrk>.</target></segment></unit>
</file></xliff>"""


@pytest.mark.parametrize("content", [XLIFF_1, XLIFF_2], ids=["1.2", "2.0"])
def test_xliff(content, write, survey, refusal):
    expected = [("Open all files", "Alle Dateien öffnen"), ("Yes.", "Ja."), ("No.", "Nein.")]
    report = survey(write("c.xlf", content))
    assert (report["pairs"], report["skipped"]) == (expected, {"fuzzy": 1, "untranslated": 2})
    assert survey("c.xlf", s="de", t="en")["pairs"] == [pair[::-1] for pair in expected]
    assert "no fr text" in refusal("c.xlf", t="fr")


CHANGES = [
    ('<mrk mtype="x-mq-tc" mq:tctype="del">{}</mrk>', '<mrk mtype="x-mq-tc" mq:tctype="ins">{}</mrk>'),
    ('<mrk mtype="x-sdl-deleted">{}</mrk>', '<mrk mtype="x-sdl-added">{}</mrk>'),
    ('<mrk mtype="x-sdl-feedback-deleted">{}</mrk>', '<mrk mtype="x-sdl-feedback-added">{}</mrk>'),
    ('<mrk type="tool:deleted">{}</mrk>', '<mrk type="tool:inserted">{}</mrk>'),
]


def xliff(*units):
    body = "".join(f"<trans-unit><source>{en}</source><target>{de}</target></trans-unit>" for en, de in units)
    file = f'<file source-language="en" target-language="de"><body>{body}</body></file>'
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" version="1.2">{file}</xliff>'


@pytest.mark.parametrize(("deleted", "inserted"), CHANGES)
@pytest.mark.parametrize("suffix", ["mqxliff", "tmx"])
def test_a_corpus_and_a_memory_read_tracked_changes_as_accepted(suffix, deleted, inserted, write, survey):
    en = f"A {deleted.format('red ')}dog runs."
    de = deleted.format('Eine <ph id="1"/>Katze') + inserted.format(f"Ein Hund{deleted.format('chen')}") + " flitzt."
    units = [(en, de), ("A cat.", deleted.format("Eine Katze."))]
    memory = tmx(*({"en": en, "de": de} for en, de in units)).replace("<tmx>", '<tmx xmlns:mq="MQXliff">')
    path = write(f"c.{suffix}", memory if suffix == "tmx" else xliff(*units))
    assert survey(path)["pairs"] == [("A dog runs.", "Ein Hund flitzt.")]
    assert mt.Translator(ScriptedEngine()).translate(["A dog runs."], memory=path) == ["Ein Hund flitzt."]


@pytest.mark.parametrize(("deleted", "inserted"), CHANGES)
def test_a_target_that_was_all_deleted_is_filled_and_keeps_its_change(deleted, inserted):
    source = f"A {deleted.format('cat')}{inserted.format('do')}g"
    document = mt.Translator(ScriptedEngine()).translate_document(
        xliff((source, deleted.format("Alt"))).encode(), "xlf"
    )
    assert f">Ein Hund{deleted.format('Alt')}</target>" in document.content.decode()


PO = """msgid ""
msgstr "Language: de_DE\\nContent-Type: text/plain; charset=ISO-8859-1\\n"

#no space after the mark
#,fuzzy
msgid "Save"
msgstr "Sparen"

#~ msgid "Old"
#~ msgstr "Alt"

msgid "Help"
msgstr ""

msgctxt "menu"
msgid "Open \\"all\\""
msgstr ""
"\\"Alle\\" "
"öffnen"

msgid "One file"
msgid_plural "%d files"
msgstr[0] "Eine Datei"
msgstr[1] "%d Dateien"
# the end
"""


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-16"])
def test_po(encoding, write, survey, refusal):
    expected = [('Open "all"', '"Alle" öffnen'), ("One file", "Eine Datei"), ("%d files", "%d Dateien")]
    report = survey(write("c.po", PO.encode(encoding)))
    assert (report["pairs"], report["skipped"]) == (expected, {"fuzzy": 1, "obsolete": 1, "untranslated": 1})
    assert survey("c.po", s="de", t="en")["pairs"] == [pair[::-1] for pair in expected]
    assert "de_DE" in refusal("c.po", t="fr")
    document = PoDocument(PO.encode(encoding), "c.po", ReadOptions(Direction("en", "de")))
    assert b"charset=UTF-8" in document.write([Translation(Segment("Hilfe"), [])])


def test_po_plurals_follow_the_files_rule(write, survey):
    header = 'msgid ""\nmsgstr "Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\\n"\n\n'
    entry = 'msgid "a day"\nmsgid_plural "days"\nmsgstr[0] "nie"\nmsgstr[1] "ein Tag"\nmsgstr[2] "Tage"\n'
    assert survey(write("c.po", header + entry))["pairs"] == [("a day", "ein Tag"), ("days", "Tage")]


@pytest.mark.parametrize("last", ['msgstr "cut of', 'msgid_plural "a"\nmsgid_plural "b"'])
def test_a_damaged_po_names_its_line(last, write, refusal):
    assert f"c.po, line {2 + last.count(chr(10))}" in refusal(write("c.po", f'msgid "a"\n{last}'))


@pytest.mark.parametrize(
    ("memoq", "trados", "kept"),
    [
        ('mq:status="Rejected"', "", 1),
        ('mq:status="PreTranslated" mq:percent="85"', "", 1),
        ('mq:status="PreTranslated" mq:percent="101"', "", 2),
        ('mq:status="ManuallyConfirmed" mq:percent="85"', "", 2),
        ("", 'conf="RejectedTranslation"', 1),
        ("", 'conf="Draft" origin="tm" percent="85"', 1),
        ("", 'conf="Translated" origin="tm" percent="85"', 2),
    ],
)
def test_rejected_targets_and_unconfirmed_close_matches_are_no_pairs(memoq, trados, kept, write, survey):
    source, target = (f'<mrk mtype="seg" mid="1">{text}</mrk>' for text in ("A cat.", "Ein Hund."))
    content = (
        '<xliff xmlns:mq="MQXliff" xmlns:sdl="sdl"><file source-language="en" target-language="de"><body>'
        '<trans-unit id="1"><source>A man.</source><target>Ein Mann.</target></trans-unit>'
        f'<trans-unit id="2" {memoq}><source>A cat.</source><seg-source>{source}</seg-source><target>{target}</target>'
        f'<sdl:seg-defs><sdl:seg id="1" {trados}/></sdl:seg-defs></trans-unit></body></file></xliff>'
    )
    assert survey(write("c.xlf", content))["kept"] == kept
