"""Review flags: which lines get them, and where they are reported."""

import csv
import json
from xml.etree import ElementTree

import polib
import pytest
from helpers import run_mt
from translation.scripted import ScriptedEngine, forgetful, word_for_word

from mt import Translator

SOURCE = "The dog sees a red cat."


def flags(source, model, **options):
    (result,) = Translator(ScriptedEngine(model)).translate_segments(source, options=options)
    return [flag.partition(":")[0] for flag in result.flags]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        (SOURCE, "Der Hund sieht eine rote Katze.", []),
        (SOURCE, "Der bogenbogenbogenbogen Hund.", ["loop"]),
        (SOURCE, SOURCE, ["copy"]),
        (SOURCE, "Der Hund sieht 7 rote Katzen.", ["number"]),
        (SOURCE, "Hund", ["length"]),
        (SOURCE, "Der Hund sieht eine rote Katze, die auf einem Dach in der Sonne liegt.", ["length"]),
        (SOURCE, [("Der Hund sieht eine rote Katze.", -2.0)], ["score"]),
        (SOURCE, "Der Hund sieht keine rote Katze.", ["negation"]),
        ("The dog doesn't see a cat.", "Der Hund sieht keine Katze.", []),
        (SOURCE, "Der Hund sieht (eine rote Katze.", ["bracket"]),
        ("The dog sees {name} there.", "Der Hund sieht dort.", ["span"]),
        ("No, no, no, no!", "Nein, nein, nein, nein, nein!", []),
        ("{name}: 42", "", []),
    ],
)
def test_each_kind_of_error_has_its_flag(source, output, expected):
    assert flags(source, lambda _: output) == expected


def test_a_loop_is_reduced_to_one_copy_unless_the_source_repeats_itself():
    assert ScriptedEngine(lambda _: "Ein Regen" + "bogen" * 6 + " da").translate("A rainbow") == "Ein Regenbogen da"
    assert ScriptedEngine().translate("dog dog dog dog dog") == "Hund Hund Hund Hund Hund"


def test_raw_output_is_flagged_and_left_alone():
    assert flags("The dog sees 25 files.", lambda _: "Der Hund sieht 2 Dateien.", raw=True) == ["number"]


def test_flags_are_in_json_and_in_the_final_count(scripted):
    result = run_mt("translate", "m", "--json", "The dog runs.", "Nothing here is known to it.")
    assert [json.loads(line)["flags"][:1] for line in result.stdout.splitlines()] == [
        [],
        ["copy: the text was left untranslated"],
    ]
    assert "Lines to check: 1 of 2 (copy: 1" in result.stderr
    assert run_mt("translate", "m", "The dog runs.").stderr == ""


def test_the_review_table_has_the_worst_first_and_only_text_in_its_cells(scripted, tmp_path):
    scripted.script = forgetful
    lines = ["The dog runs.", "The dog sees {a} and a cat.", "=cmd|' /C calc'!A0", "@SUM here it stays"]
    run_mt("translate", "m", "--review", tmp_path / "check.csv", stdin="\n".join(lines).encode())
    assert (tmp_path / "check.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "check.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["line"] for row in rows) == ["2", "3", "4"]
    assert (rows[-1]["source"], rows[-1]["flags"][:24]) == (lines[1], "span: the model lost {a}")
    assert {row[side][0] for row in rows[:2] for side in ("source", "translation")} == {"'"}


def document(content, kind):
    return Translator(ScriptedEngine(word_for_word)).translate_document(content.encode(), kind).content.decode()


def test_a_catalog_has_flags_as_comments_and_an_old_flag_is_replaced():
    entries = '# mt: loop: old\n# Mine\nmsgid "Unknown words"\nmsgstr ""\n\nmsgid "A dog"\nmsgstr ""\n'
    comments = [entry.tcomment for entry in polib.pofile(document(entries, "po"))]
    assert comments == ["mt: copy: the text was left untranslated\nMine", ""]


@pytest.mark.parametrize(
    "content",
    [
        '<xliff version="1.2"><file><trans-unit><source>Unknown words</source></trans-unit></file></xliff>',
        '<xliff version="2.0"><file><unit><segment><source>Unknown words</source></segment></unit></file></xliff>',
    ],
)
def test_xliff_has_flags_as_notes(content):
    notes = ElementTree.fromstring(document(content, "xliff")).iter("note")
    assert [note.text for note in notes] == ["copy: the text was left untranslated"]
