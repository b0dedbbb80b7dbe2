"""Any text comes back from any format, and any bytes give pairs or a clear error."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import polib
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mt.corpus.cleaning import normalise
from mt.corpus.reader import read_pairs
from mt.corpus.report import report_corpus
from mt.errors import MtError
from mt.settings.schema import CleaningSettings, DataSettings

EN_DE = DataSettings(source_lang="en", target_lang="de")


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([("en", "de"), *rows])
    return text.getvalue().encode()


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("en", "de"), *rows]:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row):
        cell.data_type = "s"
    book.save(content)
    return content.getvalue()


def parquet(rows):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records(rows)), content)
    return content.getvalue()


def records(rows):
    return [{"en": en, "de": de} for en, de in rows]


def markup(outer, unit, rows):
    return (outer % "".join(unit % (escape(en), escape(de)) for en, de in rows)).encode()


def catalogue(rows):
    return "".join(f'msgid "{polib.escape(en)}"\nmsgstr "{polib.escape(de)}"\n\n' for en, de in rows).encode()


def parallel_zip(rows):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for side, name in enumerate(["c.en", "c.de"]):
            archive.writestr(zipfile.ZipInfo(name), "".join(row[side] + "\n" for row in rows))
    return content.getvalue()


TMX_UNIT = '<tu><tuv xml:lang="en"><seg>%s</seg></tuv><tuv xml:lang="de"><seg>%s</seg></tuv></tu>'
SIDES = "<source>%s</source><target>%s</target>"
# Each format's writer, and the characters that it cannot contain.
FORMATS = {
    "parallel.zip": (parallel_zip, "\n"),
    "plain.tsv": (lambda rows: "".join(f"{en}\t{de}\n" for en, de in [("en", "de"), *rows]).encode(), '\t\n"'),
    "quoted.tsv": (lambda rows: delimited(rows, delimiter="\t", quoting=csv.QUOTE_ALL), ""),
    "c.csv": (delimited, ""),
    "semicolons.csv.gz": (lambda rows: gzip.compress(delimited(rows, delimiter=";"), mtime=0), ""),
    "c.xlsx": (workbook, ""),
    "c.json": (lambda rows: json.dumps(records(rows), indent=1).encode(), ""),
    "c.jsonl": (lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in records(rows)).encode(), ""),
    "c.parquet": (parquet, ""),
    "c.tmx": (lambda rows: markup("<tmx><body>%s</body></tmx>", TMX_UNIT, rows), ""),
    "one.xlf": (lambda rows: markup("<xliff><file>%s</file></xliff>", f"<trans-unit>{SIDES}</trans-unit>", rows), ""),
    "two.xlf": (lambda rows: markup("<xliff><unit>%s</unit></xliff>", f"<segment>{SIDES}</segment>", rows), ""),
    "c.po": (catalogue, ""),
}
TRICKY = st.sampled_from([*"\"',;|\t\n\\<>&#=\u2028\x85\xa0 ", '""', "None", "007", "]]>", "German", "msgid "])
LETTERS = st.characters(exclude_categories=["Cs", "Cc", "Cn"], exclude_characters="\ufeff")
TEXTS = st.lists(TRICKY | LETTERS, min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=25)
@given(rows=st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
def test_any_text_comes_back(name, rows, write):
    writer, impossible = FORMATS[name]
    replaced = dict.fromkeys(map(ord, impossible), "x")
    rows = [(en.translate(replaced), de.translate(replaced)) for en, de in rows]
    assert [pair[:2] for pair in read_pairs(write(name, writer(rows)), EN_DE)] == rows


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=30)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=3))
def test_a_damaged_file_gives_pairs_or_an_error(name, edits, write, pairs):
    content = bytearray(FORMATS[name][0](pairs))
    assert pairs_or_none(write(name, bytes(content))) == pairs
    for place, removed, inserted in edits:
        start = int(place * len(content))
        content[start : start + removed] = inserted
    assert pairs_or_none(write(name, bytes(content))) != []


BYTES = st.binary(max_size=60) | st.lists(TRICKY | st.sampled_from([*"[]{}:a1\r\0", "en", "de"])).map("".join).map(
    str.encode
)
# No file in these formats is as simple as BYTES, so the only right answer is an error.
NEVER_VALID = ("parallel.zip", "c.xlsx", "c.parquet", "c.tmx", "one.xlf", "two.xlf", "c.po")


@settings(max_examples=150)
@given(st.sampled_from([*FORMATS, "c.txt"]), BYTES)
def test_any_bytes_give_pairs_or_an_error(write, name, content):
    found = pairs_or_none(write(name, content))
    assert found is None if name in NEVER_VALID else found != []


@settings(max_examples=150)
@given(BYTES | TEXTS.map(str.encode))
@example(b"Ja")
@example(b"\\x")
@example(b"\xff")
def test_any_bytes_in_a_record_are_read_if_and_only_if_they_are_valid(write, pairs, text):
    """The standard library decides what is valid JSON in UTF-8."""
    record = b'{"en": "Yes, it is.", "de": "So %b"}' % text
    try:
        expected = [*pairs, ("Yes, it is.", normalise(json.loads(record.decode())["de"]))]
    except ValueError:
        expected = None
    assert pairs_or_none(write("c.jsonl", FORMATS["c.jsonl"][0](pairs) + b"\n" + record)) == expected


def pairs_or_none(name):
    """Return the pairs that `mt data` keeps, or None if it refuses with a message that names the file."""
    try:
        report_corpus(name, EN_DE, CleaningSettings(ratio=False), Path("kept.jsonl"))
    except MtError as error:
        assert name in str(error)
        return None
    return [tuple(json.loads(line).values()) for line in Path("kept.jsonl").read_bytes().splitlines()]


@given(st.text(st.characters() | st.sampled_from("\ufdd0\ufeff\t\r\n\x85\u2028\u0308 a")))
def test_normalised_text_is_one_stable_line(text):
    clean = normalise(text)
    assert normalise(clean) == clean
    assert len(clean.splitlines()) <= 1 and not {*"\t\ufdd0\ufeff"} & {*clean} and "  " not in clean


def test_normalising_keeps_what_languages_need():
    text = "Oui\xa0! می\u200cخواهم （你好）， ２² … 👩\u200d🔬"
    assert normalise(f"\x1b[32m {text}\0\r\n") == text
