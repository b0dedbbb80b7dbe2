"""Translating a book of scripture."""

import csv
import json
import re
from pathlib import Path

import pytest
from formats.filling import fill, seen
from formats.samples import WORDS, several, shaped
from helpers import run_mt
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine, forgetful
from usfmtc.usfmparser import USFMParser
from usfmtc.xmlutils import ParentElement

import mt
from mt.formats.usfm.document import DRAFT_REMARK

START = "\\id RUT\n\\c 1\n\\p\n"


def body(text, model=None, **options):
    """Translate verses, and return them without the lines before."""
    written = fill(START + text, "usfm", *[model] * bool(model), **options)
    assert written.startswith(f"\\id RUT\n{DRAFT_REMARK}\n\\c 1\n\\p\n")
    return written.partition("\\p\n")[2]


def test_a_book_keeps_its_markers_and_references_and_says_that_it_is_a_draft():
    book = (
        "\\id RUT the dog\r\n\\usfm 3.0\r\n\\h The dog\r\n\\toc3 the\r\n\\rem the cat\r\n\\mt1 The red dog\r\n"
        "\\c 1\r\n\\s1 The cat\r\n\\r (The 1:2)\r\n\\p\r\n\\v 1-2 The dog runs. \\v 3 \\va 4\\va* The cat sleeps.\r\n"
    )
    assert fill(book, "usfm") == (
        f"\\id RUT the dog\r\n\\usfm 3.0\r\n{DRAFT_REMARK}\r\n\\h Der Hund\r\n\\toc3 the\r\n\\rem the cat\r\n"
        "\\mt1 Der rot Hund\r\n\\c 1\r\n\\s1 Der Katze\r\n\\r (The 1:2)\r\n\\p\r\n"
        "\\v 1-2 Der Hund rennt. \\v 3 \\va 4\\va* Der Katze schläft.\r\n"
    )


@pytest.mark.parametrize(
    ("verse", "expected"),
    [
        (r"The \nd dog\nd* runs.", r"Der \nd Hund\nd* rennt."),
        (r"\wj The \+nd dog\+nd* runs. A cat sleeps.\wj*", r"\wj Der \+nd Hund\+nd* rennt. Ein Katze schläft.\wj*"),
        (r'The \w dog|lemma="dog"\w* runs.', r'Der \w Hund|lemma="dog"\w* rennt.'),
        (r"The dog\f + \fr 1:1 \ft A cat\f* runs.", r"Der Hund\f + \fr 1:1 \ft Ein Katze\f* rennt."),
        (r"The dog runs.\f + A \fqa cat\fqb \f* A cat.", r"Der Hund rennt.\f + Ein \fqa Katze\fqb \f* Ein Katze."),
        (r"The dog,\x - \xo 1:1 \xt The 2:2\x* the cat.", r"Der Hund,\x - \xo 1:1 \xt The 2:2\x* der Katze."),
        (r'\qt-s |who="the"\*The dog runs.\qt-e\*', r'\qt-s |who="the"\*Der Hund rennt.\qt-e\*'),
        (r'The dog.\fig The dog|src="a.png"\fig*', r'Der Hund.\fig The dog|src="a.png"\fig*'),
        ("The dog\nruns.", "Der Hund rennt."),
        ("The dog\n\\s1 A cat\n\\p runs.", "Der Hund\n\\s1 Ein Katze\n\\p rennt."),
        ("A dog.\n\\tr \\tc1 the dog \\tcr2 the cat", "Ein Hund.\n\\tr \\tc1 der Hund \\tcr2 der Katze"),
        ("The dog runs.\n\n\\s5\n\\v 2 A cat.", "Der Hund rennt.\n\n\\s5\n\\v 2 Ein Katze."),
    ],
)
def test_styles_and_notes_stay_in_place(verse, expected):
    assert body(f"\\v 1 {verse}\n") == f"\\v 1 {expected}\n"


def test_a_sentence_is_translated_whole_across_lines_of_poetry_even_if_they_start_with_capitals():
    poem = "\\q1\n\\v 1 The dog sees a cat;\n\\q2 The cat\n\\q2 Runs.\n\\b\n\\q1 A dog sleeps.\n"
    assert seen(START + poem, "usfm") == ["A dog sleeps.", "The dog sees a cat; The cat Runs."]
    assert (
        body(poem)
        == "\\q1\n\\v 1 Der Hund sieht ein Katze;\n\\q2 Der Katze\n\\q2 Rennt.\n\\b\n\\q1 Ein Hund schläft.\n"
    )


def test_a_word_never_becomes_part_of_a_marker():
    written = body("\\v 1¿Dog\n\\q1¿Cat?\n", lambda text: "Ja nein?")
    assert written == "\\v 1 Ja\n\\q1 nein?\n"


def test_a_word_aligned_edition_gives_plain_words():
    word = '\\zaln-s |x-strong="G1"\\*\\w {}|x-occurrence="1"\\w*\\zaln-e\\*'
    verse = "\n".join(map(word.format, ["The", "dog", "runs"])) + "."
    assert body("".join(f"\\v {number} {verse}\n" for number in range(1, 9))).startswith("\\v 1 Der Hund rennt.\n\\v 2")


def test_a_legacy_encoding_is_no_longer_declared():
    content = "\\id RUT\n\\ide CP-1252\n\\c 1\n\\p\n\\v 1 The café.\n".encode("cp1252")
    written = mt.Translator(ScriptedEngine()).translate_document(content, "usfm", encoding="cp1252").content.decode()
    assert written == f"\\id RUT\n\\ide UTF-8\n{DRAFT_REMARK}\n\\c 1\n\\p\n\\v 1 Der café.\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\\v The dog", "line 4 (near RUT 1): \\v has no valid verse number"),
        ("\\v 5-3 The dog", "line 4 (near RUT 1): \\v has no valid verse number"),
        ("\\v 1-99999 The dog", "line 4 (near RUT 1): \\v has no valid verse number"),
        ("\\v 1 The dog\n\\c\n", "line 5 (near RUT 1:1): \\c has no chapter number"),
        ("\\v 1 A\n\\v2 dog", "line 5 (near RUT 1:1): \\v2 lacks a space. Write it as \\v 2"),
        ("\\v 1 A\\f + \\ft dog\n\\v 2 A cat\\f + b\\f*", "line 4 (near RUT 1:1): \\f is never closed"),
        ("\\v 1 A dog\\nd*", "line 4 (near RUT 1:1): \\nd* closes nothing"),
        ("\\v 1 A \\ dog", "line 4 (near RUT 1:1): a backslash starts no marker"),
        ("\\id JON\n\\v 1 A dog", "line 5: a verse comes before any chapter"),
    ],
)
def test_malformed_usfm_gets_its_line_and_cause(text, words):
    with pytest.raises(mt.MtError, match=re.escape(f"file, {words}")):
        body(text)


@pytest.mark.parametrize("text", ["", "The dog\n\\v 1 runs"])
def test_text_without_a_first_marker_is_refused(text):
    with pytest.raises(mt.MtError, match="line 1: USFM starts with a marker"):
        fill(text, "usfm")


@pytest.mark.parametrize("name", ["08-RUT.usfm", "08RUTamo.SFM", "rut.txt"])
def test_the_command_names_verses_by_the_book_in_the_files_name(scripted, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text("\\c 2\n\\s A cat\n\\p\n\\v 4 The dog runs.\\f + A cat.\\f*\n\\v 5-6 Left as it is here.\n")
    done = run_mt("translate", "m", "-i", name, "-o", "draft.usfm", "--json", "--review", "check.csv")
    ids = [json.loads(line)["id"] for line in done.stdout.splitlines()]
    assert ids == ["RUT 2 \\s", "RUT 2:4", "RUT 2:4 \\f", "RUT 2:5-6"]
    assert Path("draft.usfm").read_text().startswith(f"\\id RUT\n{DRAFT_REMARK}\n\\c 2\n")
    assert [row["id"] for row in csv.DictReader(Path("check.csv").read_text("utf-8-sig").splitlines())] == ["RUT 2:5-6"]


INLINE = shaped(
    "{}", "{}.", "{},\n\\q2 {}", "{}!\n\\b\n\\q1 {}", "\\nd {}\\nd*", "\\wj {} \\+it {}\\+it*. {}\\wj*",
    "{}\\f + \\fr 1:1 \\ft {} \\fq {}\\f*", "{}.\\x - \\xo 1:1 \\xt {}\\x*", '\\w {}|lemma="a"\\w*',
    "{}\n\\s1 {}\n\\p {}", "“{}”", inner=WORDS,
)  # fmt: skip
VERSES = st.lists(several(INLINE, " "), min_size=1, max_size=3).map(
    lambda verses: "".join(f"\\v {number} {verse}\n" for number, verse in enumerate(verses, 1))
)


def structure(text):
    """Read the book with the parser of USFM's committee, which must find no error."""
    parser = USFMParser(text, factory=ParentElement)
    elements = [(element.tag, element.attrib) for element in parser.parse().iter() if element.get("style") != "rem"]
    assert not parser.errors
    return elements


@settings(max_examples=60)
@given(VERSES, st.sampled_from(["\\", "\\v 9", "|", "//", "*", "\\nd*", "~", "\n"]), st.booleans())
def test_whatever_the_model_writes_the_book_stays_valid_with_the_same_markers(verses, syntax, forgets):
    def model(text):
        return f" {syntax}".join(reversed((forgetful(text) if forgets else text).split())) + syntax

    assert structure(fill(START + verses, "usfm", model)) == structure(START + verses)
