"""TSV, CSV, workbooks, JSON and Parquet."""

import csv
import datetime
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.settings.schema import DataSettings

EN_DE = DataSettings(source_lang="en", target_lang="de")


def table(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


def exported(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "header",
    [
        ("en", "de"),
        ("EN ", "DE-de"),
        ("eng_Latn", "deu"),
        ("English", "German"),
        ("Englisch", "Deutsch"),
        ("English (US)", "German translation"),
        ("text_en", "de_sentence"),
        ("source", "target"),
        ("Source text", "Translation"),
        ("src", "tgt"),
        ("Source (en)", "Target (de)"),
        ("Original", "German"),
    ],
)
@pytest.mark.parametrize("separator", "\t;,|")
def test_columns_are_found_by_name_in_any_order(header, separator, write, survey, pairs):
    rows = [("id", header[1], "source_id", header[0]), *(("7", de, "8", en) for en, de in pairs)]
    report = survey(write("c.csv", "Phrases, spring\n\n" + exported(rows, delimiter=separator)))
    assert (report["pairs"], report["notices"]) == (pairs, [])


@pytest.mark.parametrize("name", ["c.csv", "c.txt"])
@pytest.mark.parametrize("separator", "\t;,|")
def test_without_a_header_the_first_two_columns_are_used_with_a_notice(name, separator, write, survey, pairs):
    report = survey(write(name, exported([(*pair, "CC-BY") for pair in pairs], delimiter=separator)))
    assert report["pairs"] == pairs
    assert "no header" in report["notices"][0]


def test_other_layouts(write, survey, pairs):
    assert survey(write("ids.tsv", table(("12", en, "34", de) for en, de in pairs)))["pairs"] == pairs
    assert survey(write("aligner.txt", table(pairs, " ||| ")))["pairs"] == pairs
    assert survey(write("hint.csv", "sep=;\n" + table(pairs, ";")))["pairs"] == pairs
    assert survey(write("joined.tsv", table([("en", "de"), *pairs[:2], ("en", "de"), *pairs[2:]])))["pairs"] == pairs
    assert survey(write("own.tsv", table([("xx2", "xx1"), ("b", "a")])), s="xx1", t="xx2")["pairs"] == [("a", "b")]


@pytest.mark.parametrize("row", [("English", "Englisch"), ("German shepherd", "Schäferhund"), ("Hi", "Hallo")])
@pytest.mark.parametrize("separator", "\t,")
def test_a_word_list_of_one_row_has_no_header(row, separator, write, survey):
    assert survey(write("c.csv", table([row], separator)))["pairs"] == [row]


def test_the_columns_option(write, survey, refusal, pairs):
    write("c.tsv", table([("Nr", "Neu", "Alt"), *(("1", de, en) for en, de in pairs)]))
    assert survey("c.tsv", "--columns", "alt,Neu")["pairs"] == pairs
    assert survey("c.tsv", "--columns", "3,2")["pairs"] == [("Alt", "Neu"), *pairs]
    assert "Nr, Neu, Alt" in refusal("c.tsv", "--columns", "Alt,New")
    assert "no column for 9" in refusal("c.tsv", "--columns", "1,9")
    assert "two columns" in refusal("c.tsv", "--columns", "1")


def test_other_languages_and_two_varieties_are_refused(write, survey, refusal):
    assert "it, pt" in refusal(write("a.csv", "it,pt\nCiao,Olá\n"))
    assert "no column for de" in refusal(write("b.csv", "English,French\nYes,Oui\n"))
    assert "en-US, en-GB" in refusal(write("c.csv", "en-US,en-GB,de\ncolor,colour,Farbe\n"))
    assert survey("c.csv", s="en-GB")["pairs"] == [("colour", "Farbe")]


def test_a_text_in_one_language_is_not_a_table(write, refusal):
    assert "a.txt::b.txt" in refusal(write("c.en", "Yes, please.\nNo, thanks.\nWell, maybe.\n"))


@pytest.mark.parametrize(
    "rows",
    [
        [('"Stop, she said.', '"Halt, sagte sie.'), ("Go.", "Geh.")],
        [('"Stop."', '"Halt."'), ("Go.", "Geh.")],
        [('"Stop.', "Halt."), ('Now."', "Jetzt."), ("Go.", "Geh.")],
        [('A 5" nail', 'Ein ""Nagel""'), ("Go.", "Geh.")],
    ],
)
def test_a_quote_in_a_tsv_is_a_character(rows, write, survey):
    assert survey(write("c.tsv", table(rows)))["pairs"] == rows


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_spreadsheets_tsv_loses_its_quotes(quoting, write):
    rows = [(f"Row {number}", f"Zeile {number}") for number in range(3000)] + [('Say "yes".', "Sag\nja.")]
    write("c.txt", exported(rows, delimiter="\t", quoting=quoting).encode("utf-16"))
    assert [pair[:2] for pair in read_pairs("c.txt", EN_DE)] == rows


def test_an_unclosed_quote_in_a_csv_names_its_line(write, refusal):
    assert "c.csv, line 3" in refusal(write("c.csv", 'en,de\na,b\n"c,d\ne,f\n'))


@pytest.mark.parametrize(("separator", "header"), [("\t", []), (",", []), (",", [("en", "de")])])
def test_a_separator_in_the_text_is_not_misread(separator, header, write, survey):
    good = [("One", "Eins"), ("Two", "Zwei"), ("Three", "Drei")]
    write("c.csv", table([*header, *good, ("Well", " yes", "Na ja")], separator))
    report = survey("c.csv")
    assert (report["pairs"], report["skipped"]) == (good, {"extra_cells": 1})
    assert f"line {4 + len(header)}" in report["warnings"][0]
    with pytest.raises(MtError, match="has 3 cells"):
        list(read_pairs("c.csv", EN_DE, "test"))


def test_cells_stay_text(write, survey):
    rows = [("None", "Nichts"), ("NA", "null"), ("007", "1.50"), ("TRUE", "NaN")]
    assert survey(write("c.csv", table([("en", "de"), *rows], ",")))["pairs"] == rows
    assert survey(write("c.jsonl", '{"en": 1.50, "de": "1,50"}'))["pairs"] == [("1.50", "1,50")]


def test_a_workbook_with_notes_numbers_and_two_sheets(write, survey, pairs):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for part in (pairs[:2], pairs[2:]):
        sheet = book.create_sheet()
        for row in [["Phrases"], [], [None, "German", "English"], *([None, de, en] for en, de in part)]:
            sheet.append(row)
    for row in (["sieben", 7], ["Tag", datetime.datetime(2020, 5, 17)], ["#N/A", "lost"], ["a_x000D_b", 12.0]):
        sheet.append([None, *row])
    sheet["C6"].number_format = "000"
    book.save("c.xlsx")
    assert survey("c.xlsx")["pairs"] == [*pairs, ("007", "sieben"), ("2020-05-17", "Tag"), ("12", "a b")]


JSON_SHAPES = {
    "array": lambda pairs: [{"id": 1, "de": de, "en": en} for en, de in pairs],
    "nested": lambda pairs: [{"translation": {"de": de, "en": en}} for en, de in pairs],
    "roles": lambda pairs: [{"source": {"text": en}, "target": {"text": de}, "source_id": 1} for en, de in pairs],
    "rows": lambda pairs: pairs,
    "wrapped": lambda pairs: {"version": 1, "data": [{"en": en, "de": de} for en, de in pairs]},
    "by-id": lambda pairs: {f"k{number}": {"en": en, "de": de} for number, (en, de) in enumerate(pairs)},
    "lists": lambda pairs: {"de": [de for _, de in pairs], "en": [en for en, _ in pairs]},
    "pandas-split": lambda pairs: {"columns": ["de", "en"], "index": [0], "data": [pair[::-1] for pair in pairs]},
    "pandas-columns": lambda pairs: {code: dict(enumerate(p[n] for p in pairs)) for n, code in enumerate(["en", "de"])},
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", JSON_SHAPES)
def test_json_shapes(shape, indent, write, survey, pairs):
    assert survey(write("c.json", json.dumps(JSON_SHAPES[shape](pairs), indent=indent)))["pairs"] == pairs


def test_a_long_json_array_on_one_line_is_streamed(write):
    rows = [(f"Sentence {number} " * 9, f"Satz {number} ü") for number in range(8000)]
    write("c.json", json.dumps(JSON_SHAPES["array"](rows)))
    assert [pair[:2] for pair in read_pairs("c.json", EN_DE)] == rows


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"en": "a", "de": "b"}\n\n{"en": "c" "de": "d"}\n', "line 3: not valid JSON"),
        ('[{"en": "a", "de": "b"},\n{"en": "c", "de": "d"}', "cut off"),
        ('{"en": "a", "de": "b"}\n{"en": "\\ud83d", "de": "d"}', "line 2"),
        ('{"en": "a", "de": ["b", "c"]}', "a list"),
        ('{"en": ["a"], "de": ["b", "c"]}', "en has 1, de has 2"),
        ('{"question": "a", "answer": "b"}', "question, answer"),
    ],
)
def test_bad_json(content, words, write, refusal):
    assert words in refusal(write("c.jsonl", content))


def test_parquet_with_a_missing_text(write, survey, pairs):
    records = [{"translation": None}, *JSON_SHAPES["nested"](pairs), {"translation": {"en": "Alone", "de": None}}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "c.parquet")
    report = survey("c.parquet")
    assert (report["pairs"], report["dropped"]["empty"]) == (pairs, 2)
