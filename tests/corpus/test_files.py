"""Finding the files, archives, and the limits."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import pytest
from helpers import run_mt

from mt.errors import MtError
from mt.files import limits
from mt.formats.xml import read_tree

YES = [("Yes", "Ja")]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("data", "source", "target"),
    [
        ("d/c", "d/c.en", "d/c.de.gz"),
        ("d/c.", "d/c.EN", "d/c.de-DE"),
        ("d/c.de-en", "d/c.de-en.eng.txt", "d/c.de-en.deu.txt"),
        ("d/c", "d/c.src", "d/c.tgt"),
        ("d", "d/train.en", "d/train.de"),
        ("a b.txt::ü.txt", "a b.txt", "ü.txt"),
    ],
)
def test_ways_to_name_two_files(data, source, target, write, survey):
    for name, text in {source: "Yes", target: "Ja", "d/test.en": "No", "d/test.de": "Nein", "d/c.fr": "Oui"}.items():
        write(name, text)
    assert survey(data)["pairs"] == YES


def test_missing_and_ambiguous_files(write, refusal):
    for name in ("c.en", "c.fr", "c.pt-BR", "c.pt-PT"):
        write(name, "a")
    assert "c.en and c.de. There is: c.en, c.fr" in refusal("c")
    assert "c.pt-BR, c.pt-PT" in refusal("c", t="pt")
    assert "lost.txt does not exist" in refusal("c.en::lost.txt")


@pytest.mark.parametrize("data", ["c.jsonl", "."])
@pytest.mark.parametrize("output", ["c.jsonl", "soft", "hard", "absent/../c.jsonl"])
def test_the_output_never_replaces_the_input(data, output, write):
    write("c.jsonl", '{"en": "Yes", "de": "Ja", "id": 1}')
    Path("soft").symlink_to("c.jsonl"), Path("hard").hardlink_to("c.jsonl")
    assert "also an input" in run_mt("data", data, "-s", "en", "-t", "de", "-o", output).stderr
    assert "id" in Path("c.jsonl").read_text()


@pytest.mark.parametrize(("name", "packer"), [("o.jsonl.gz", gzip), ("o.jsonl.bz2", bz2), ("o.jsonl.XZ", lzma)])
def test_the_output_is_compressed_as_its_name_says(name, packer, write):
    assert run_mt("data", write("c.tsv", "Yes\tJa"), "-s", "en", "-t", "de", "-o", name).returncode == 0
    assert packer.decompress(Path(name).read_bytes()) == b'{"en": "Yes", "de": "Ja"}\n'


@pytest.mark.parametrize(
    "files",
    [
        {"README": "About", "LICENSE": "CC", "Books.de-en.de": "Ja", "Books.de-en.en": "Yes", "Books.de-en.ids": "1"},
        {"_about.txt": "About\tthis", "deu.txt": "Yes\tJa\tCC-BY\n", "__MACOSX/._deu.txt": "\0\5"},
        {"d/train.tsv.gz": gzip.compress(b"Yes\tJa"), "d/test.tsv": "No\tNein"},
    ],
    ids=["opus", "tatoeba", "splits"],
)
def test_zips(files, write, survey):
    assert survey(write("c.zip", zipped(files)))["pairs"] == YES


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("c.zip", zipped({"a.tsv": "a\tb", "b.tsv": "c\td"}), "several corpora: a.tsv, b.tsv"),
        ("c.zip", zipped({"c.fr": "a", "c.en": "b"}), "c.en, c.fr"),
        ("c.zip", zipped({"a.tsv": "a\tb"})[:-9], "damaged or cut off"),
        ("c.tsv.gz", gzip.compress(b"a\tb\n" * 9)[:-9], "c.tsv.gz is damaged or cut off"),
        ("c.xlsx", zipped({"xl/workbook.xml": "<a"}), "not a readable workbook"),
        ("c.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as xlsx"),
        ("c.parquet", b"PAR1\x15\x04", "not readable Parquet"),
        ("c.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1", "not a text file"),
        ("c.tsv", b"", "empty"),
        ("c.tmx", b"\xef\xbb\xbf\r\n", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files(name, content, words, write, refusal):
    assert words in refusal(write(name, content))


def test_bombs_are_refused_before_they_are_parsed(write, refusal):
    bomb = gzip.compress(b"a\tb\n" * 2_000_000, 6) * 200
    assert "unpacks to more than the limit" in refusal(write("c.tsv.gz", bomb))
    assert "unpacks to more than the limit" in refusal(write("c.zip", zipped({"c.tsv": b"a\tb\n" * 12_000_000})))


@pytest.mark.parametrize("form", ["a\tb\nc\t%s", '["a", "b"]\n["c", "%s"]', 'a,b\nc,"%s"'], ids=["tsv", "json", "csv"])
def test_a_line_past_the_limit(form, write, refusal):
    assert "line 2: longer than the limit" in refusal(write("c.txt", form % ("x" * (limits.LINE + 1))))


def test_a_table_past_the_limit(write, refusal):
    assert "2,000 columns" in refusal(write("c.csv", "a," * (limits.COLUMNS + 1)))


LAUGHS = "".join(f'<!ENTITY e{number + 1} "{f"&e{number};" * 10}">' for number in range(10))


@pytest.mark.parametrize(
    "content",
    [
        f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{LAUGHS}]><tmx><tu>&e10;</tu></tmx>',
        "<tmx><tu>" + "<hi>" * 5000 + "</hi>" * 5000 + "</tu></tmx>",
        "<tmx><tu>" + "<x/>" * limits.XML_TAGS + "</tu></tmx>",
    ],
    ids=["entities", "depth", "tags"],
)
def test_xml_past_a_limit(content, write, refusal):
    assert "limit" in refusal(write("c.tmx", content))
    with pytest.raises(MtError, match="limit"):
        read_tree(Path("c.tmx").read_text(), "c.tmx")


def test_json_past_a_limit(write, refusal, monkeypatch):
    assert "nested too deeply" in refusal(write("c.json", "[" * 100_000))
    monkeypatch.setattr(limits, "DOCUMENT", 300_000)
    assert "larger than the limit" in refusal(write("c.json", '{"en": [' + '"a", ' * 200_000 + '"a"]}'))
