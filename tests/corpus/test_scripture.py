"""USFM and eBible files as a corpus."""

import json
from pathlib import Path

import pytest
from helpers import run_mt
from runs import train

from mt.corpus.ebible import LINES

RUTH_LINE = 7130  # of RUT 1:1 in eBible's vref.txt
MATTHEW_LINE = 23214


def book(code, *chapters):
    """Return a book. Each chapter maps the labels of its verses to their texts."""
    lines = [f"\\id {code}"] if code else []
    for number, verses in enumerate(chapters, 1):
        lines += [f"\\c {number}", "\\p", *(f"\\v {label} {text}" for label, text in verses.items())]
    return "\n".join(lines) + "\n"


def test_a_verse_is_its_words_without_headings_notes_and_markers(write, survey):
    write("a.usfm", (
        "\\id RUT\n\\mt Ruth\n\\c 1\n\\s1 Title\n\\p\n"
        "\\v 1 The \\nd Lord\\nd*\\f + \\ft Note\\f* is~here,\n\\q1 and |there\n"
        "\\esb\n\\p Sidebar\n\\esbe\n"
        '\\s5\n\\s1 Heading\n\\q2 \\w too|lemma="x"\\w*.\\x - \\xt Gen 1:1\\x*\n\\c 2\n\\d Title\n\\v 1 Yes // indeed.'
    ))  # fmt: skip
    write("b.txt", book("rut", {1: "Eins, zwei, drei, vier."}, {1: "Ja."}).encode("utf-16"))
    report = survey("a.usfm::b.txt")
    assert report["pairs"] == [
        ("The Lord is\u00a0here, and |there too.", "Eins, zwei, drei, vier."),
        ("Yes indeed.", "Ja."),
    ]
    assert (report["format"], [sample["verse"] for sample in report["samples"]]) == ("USFM", ["RUT 1:1", "RUT 2:1"])


def test_ranges_collect_the_verses_of_the_other_side_and_missing_verses_shift_nothing(write, survey):
    write(
        "a.usfm", book("RUT", {1: "a", 2: "b", "3-4": "c d", 5: "e", 6: "f", 7: "g", 8: "", 10: "j", 11: "k", 12: "l"})
    )
    write(
        "b.usfm",
        book("RUT", {"1-3": "A B C", 4: "D", 6: "F", "7-8": "G H", 9: "I", "10-11a": "J K", "11b": "K", 12: "L"}),
    )
    report = survey("a.usfm::b.usfm")
    assert report["pairs"] == [("a b c d", "A B C D"), ("f", "F"), ("j k", "J K K"), ("l", "L")]
    assert report["skipped"] == {"untranslated": 3}
    assert [sample["verse"] for sample in report["samples"]] == ["RUT 1:1-4", "RUT 1:6", "RUT 1:10-11", "RUT 1:12"]


def test_verses_with_the_same_number_are_skipped_with_a_warning(write, survey):
    write("a.usfm", book("RUT", {1: "a", 2: "b"}))
    write("b.usfm", book("RUT", {1: "A", 2: "B"}) + "\\v 1 C\n")
    report = survey("a.usfm::b.usfm")
    assert (report["pairs"], report["skipped"]) == ([("b", "B")], {"repeated_verse": 1})
    assert report["warnings"][0].startswith("b.usfm, line 6, has RUT 1:1 for the second time.")


@pytest.mark.parametrize("is_swapped", [False, True])
def test_english_and_original_verse_numbers_are_paired_by_their_text(write, survey, is_swapped):
    def jonah(word, first_chapter):
        texts = (f"{word} {number}" for number in range(27))
        return book(
            "JON", *({verse: next(texts) for verse in range(1, n + 1)} for n in (first_chapter, 27 - first_chapter))
        )

    write("a.usfm", jonah("verse", 16 if is_swapped else 17))
    write("b.usfm", jonah("Vers", 17 if is_swapped else 16))
    assert survey("a.usfm::b.usfm")["pairs"] == [(f"verse {number}", f"Vers {number}") for number in range(27)]


@pytest.fixture
def folders(write):
    for code, name in (("GAL", "49-GAL.usfm"), ("JAS", "james.usfm"), ("RUT", "ruth.usfm")):
        write(f"en/{name}", book(code, {verse: f"{code} one {verse}" for verse in range(1, 21)}))
    write("de/49GALde.SFM", book("", {verse: f"GAL eins {verse}" for verse in range(1, 21)}))
    write("de/49-GAL.usfm", book("JAS", {verse: f"JAS eins {verse}" for verse in range(1, 21)}))
    write("de/Settings.xml", "<ScriptureText/>")
    write("de/FRT.usfm", "\\id FRT\n\\ip Vorwort\n")
    return "en::de"


def test_books_are_known_by_their_id_or_else_by_their_name_and_can_be_chosen(folders, survey):
    report = survey(folders)
    assert len(report["pairs"]) == 40
    assert all(source.replace("one", "eins") == target for source, target in report["pairs"])
    assert report["notices"] == ["en::de: these books are on one side only, and are left out: RUT."]
    assert {source[:3] for source, _ in survey(f"{folders}#jas")["pairs"]} == {"JAS"}
    assert survey(f"{folders}#GAL,JAS")["pairs"] == report["pairs"]


def test_a_chosen_book_is_held_out_of_training_and_reports_name_its_verses(folders):
    log = train(folders, "run", "--valid", f"{folders}#GAL", "--steps", 1)
    assert "Training on 20 pairs, and validating on 20." in log
    dropped = [json.loads(line) for line in Path("run/dropped.jsonl").read_text().splitlines()]
    assert [(each["reason"], each["verse"]) for each in dropped] == [("overlap", f"GAL 1:{n}") for n in range(1, 21)]
    assert run_mt("score", "run", f"{folders}#JAS").stdout.split("\t")[1] == "JAS 1:1"
    run_mt("evaluate", "run", "--test", f"{folders}#JAS", "--report", "report.html", "--beam", 1)
    assert "JAS 1:20: chrF" in Path("report.html").read_text()


def test_a_machine_draft_is_not_a_translation_until_its_remark_is_deleted(folders, write, survey):
    write("de/ruth.usfm", book("RUT", {1: "RUT eins"}).replace("\\c", "\\rem Machine draft by mt.\n\\c"))
    assert survey(folders)["skipped"] == {"unreviewed": 20}


@pytest.mark.parametrize(
    ("files", "data", "words"),
    [
        ({}, "en::de#RUT", "does not have RUT on both sides. Choose from: GAL, JAS."),
        ({}, "en/ruth.usfm::de", "has no book on both sides"),
        ({"de/copy.usfm": book("GAL", {1: "a"})}, "en::de", "both have GAL"),
        ({"de/Judges.usfm": book("", {1: "a"})}, "en::de", "de/Judges.usfm does not say which book it is"),
        ({"de/a.usfm": book("RUT", {"x": "a"})}, "en::de", "de/a.usfm, line 4 (near RUT 1): \\v has no valid"),
        ({"docs/a.md": "Yes"}, "en::docs", "docs is a folder with no USFM files"),
        ({"a.txt": "Ja"}, "en::a.txt", "is scripture in USFM"),
        (
            {"a.txt": "Yes", "b.txt": "Ja"},
            "a.txt::b.txt#GAL",
            "books can be chosen only in USFM, or in files of the eBible",
        ),
    ],
)
def test_what_cannot_be_paired_is_refused(folders, write, refusal, files, data, words):
    for name, content in files.items():
        write(name, content)
    assert words in refusal(data)


def test_a_range_in_ebible_files_joins_the_lines_of_the_other_side(write, survey):
    write("a.txt", "a\nb\nc\n<range>\ne\nf\n\nh\n")
    write("b.txt", "A B C\n<range>\n<range>\nD\nE\nF G\n<range>\nH\n")
    assert survey("a.txt::b.txt")["pairs"] == [("a b c", "A B C D"), ("e", "E"), ("h", "H")]


def test_books_of_ebible_files_can_be_chosen(write, survey):
    for name, verses in {"a.txt": ["a", "b", "c", "d"], "b.txt": ["A B", "<range>", "", "D"]}.items():
        lines = [""] * LINES
        lines[RUTH_LINE - 1 : RUTH_LINE + 3] = verses
        lines[MATTHEW_LINE - 1] = name
        write(name, "\n".join(lines) + "\n")
    report = survey("a.txt::b.txt#RUT")
    assert report["pairs"] == [("a b", "A B"), ("d", "D")]
    assert [sample["verse"] for sample in report["samples"]] == ["RUT 1:1", "RUT 1:4"]
    assert survey("a.txt::b.txt#MAT")["samples"][0]["verse"] == "MAT 1:1"
