"""No row is lost or misread unnoticed."""

import io
import random
import zipfile

import pytest
from helpers import sample_lines


def table(*rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


def test_rows_above_a_late_header_are_counted(write, survey, pairs):
    report = survey(write("c.tsv", table(*pairs[:2], ("en", "de"), *pairs[2:])))
    assert (report["pairs"], report["skipped"]) == (pairs[2:], {"above_header": 2})
    assert "header on line 3" in report["warnings"][0]


@pytest.mark.parametrize("names", [("de", "en"), ("German", "English")])
def test_a_second_header_orders_the_rows_below_it(write, survey, pairs, names):
    assert survey(write("c.tsv", table(("en", "de"), *pairs[:2], names, pairs[2][::-1])))["pairs"] == pairs[:3]


def test_a_second_header_for_other_languages_gives_a_warning(write, survey, pairs):
    report = survey(write("c.tsv", table(("en", "de"), *pairs, ("en", "fr"), ("Good day.", "Bonjour."))))
    assert "line 6, looks like a header for other languages" in report["warnings"][0]


def test_stray_quotes_do_not_make_one_cell_of_several_rows(write, survey):
    rows = [
        ("en", "de"),
        ("Yes", "Ja"),
        ('"Stop', "Halt"),
        ("Two", "Zwei"),
        ('Five inch"', "Fünf Zoll"),
        ("No", "Nein"),
    ]
    report = survey(write("c.csv", table(*rows, separator=",")))
    assert (report["pairs"], report["skipped"]) == ([("Yes", "Ja"), ("No", "Nein")], {"stray_quote": 1})
    assert "line 3" in report["warnings"][0]


def test_stray_tabs_in_many_rows_are_not_taken_for_a_column(write, survey, pairs):
    broken = [("The dog", "runs.", "Der Hund rennt."), ("The cat", "sleeps.", "Die Katze schläft.")]
    report = survey(write("c.tsv", table(("en", "de"), *pairs, *broken)))
    assert (report["pairs"], report["skipped"]) == (pairs, {"extra_cells": 2})
    assert "rows of 2 and of 3 cells" in survey(write("d.tsv", table(*pairs, *broken)))["warnings"][0]


def test_the_other_files_of_a_zip_are_named(write, survey, pairs):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("train.tsv", "more.tsv", "test.tsv"):
            archive.writestr(name, table(("en", "de"), *pairs))
    (warning,) = survey(write("c.zip", packed.getvalue()))["warnings"]
    assert "only train.tsv is read, and not more.tsv." in warning


@pytest.mark.parametrize(
    ("charset", "escaped"), [("UTF-8", r"T\303\274r"), ("UTF-8", r"T\xc3\xbcr"), ("ISO-8859-1", r"T\374r")]
)
def test_octal_and_hex_escapes_are_decoded(write, survey, charset, escaped):
    header = f'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset={charset}\\n"\n\n'
    entry = f'msgid "\\101 door \\\\101"\nmsgstr "{escaped}"\n'
    assert survey(write("de.po", header + entry))["pairs"] == [("A door \\101", "Tür")]


def unit(english, german, attributes=""):
    sides = f'<tuv xml:lang="en"><seg>{english}</seg></tuv><tuv xml:lang="de"><seg>{german}</seg></tuv>'
    return f"<tu {attributes}>{sides}</tu>"


@pytest.mark.parametrize("control", ["\x02", "&#x1F;", "&#2;"])
def test_a_control_character_does_not_cost_a_whole_memory(write, survey, control):
    report = survey(write("c.tmx", f"<tmx><body>{unit(f'Ye{control}s', 'Ja')}{unit('No', 'Nein')}</body></tmx>"))
    assert report["pairs"] == [("Yes", "Ja"), ("No", "Nein")]
    assert "control characters" in report["notices"][0]


def xliff_1(attributes):
    return f"<trans-unit><source>Yes</source><target {attributes}>Ja</target></trans-unit>"


@pytest.mark.parametrize(
    "content",
    [
        f"""<tmx>{unit("No", "Nein", 'creationid="MT!"')}{unit("Yes", "Ja", 'creationid="MT!" changeid="7"')}</tmx>""",
        '<xliff version="1.2"><file source-language="en" target-language="de">'
        + xliff_1('state-qualifier="leveraged-mt"')
        + xliff_1('state="signed-off" state-qualifier="leveraged-mt"')
        + "</file></xliff>",
        '<xliff version="2.0" srcLang="en" trgLang="de"><file><unit>'
        '<segment state="translated" subState="mt:needs-review"><source>No</source><target>Nein</target></segment>'
        '<segment state="reviewed"><source>Yes</source><target>Ja</target></segment></unit></file></xliff>',
    ],
)
def test_unreviewed_machine_output_is_not_training_data(write, survey, content):
    report = survey(write("c.xml", content))
    assert (report["pairs"], sum(report["skipped"].values())) == ([("Yes", "Ja")], 1)


def test_a_dictionary_gives_no_warning_of_misalignment(write, survey):
    """The lengths of phrases agree between the languages, but the lengths of single words do not."""
    draw = random.Random(0)
    phrases = list(zip(sample_lines("train.en")[:600], sample_lines("train.de"), strict=False))
    words = [tuple("".join(draw.choices("abcdefg", k=draw.randint(3, 12))) for _ in "st") for _ in range(600)]
    assert survey(write("c.tsv", table(("en", "de"), *phrases, *words)))["warnings"] == []
