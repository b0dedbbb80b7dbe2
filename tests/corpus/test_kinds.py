"""A file that is not a corpus is refused with its kind named, and the usual file names of corpora are accepted."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest

from mt.corpus.prepare import prepare_corpora
from mt.errors import MtError
from mt.settings.schema import CleaningSettings, DataSettings

YES = [("Yes", "Ja")]
PDF = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n"
SRT = "1\n00:00:01,000 --> 00:00:02,000\nYes\n"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", PDF, "is a PDF"),
        ("a.txt", PDF, "is a PDF"),
        ("a.en.gz", gzip.compress(PDF), "is a PDF"),
        ("a.en.srt", SRT, "is a subtitle file"),
        ("a.txt", SRT.encode("utf-16"), "is a subtitle file"),
        ("a", "WEBVTT\n\n00:01.000 --> 00:02.000\nYes\n", "is a subtitle file"),
        ("a.HTML", "<p>Yes</p>\t<p>Ja</p>", "is an HTML page"),
        ("a.txt", "\ufeff<!doctype html>\n<p>Yes", "is an HTML page"),
        ("a.en.md", "# Yes\tJa", "is a Markdown document"),
        ("a.docx", zipped({"[Content_Types].xml": ""}), "is a Word document"),
        ("a.txt", "\\id GEN\n\\v 1 Yes\tJa", "USFM"),
        ("a.py", "yes,\tja = 1, 2", "is source code"),
        ("a.mo", b"\xde\x12\x04\x95\0\0\0\0", "is a compiled gettext file"),
        ("a.ts", '<?xml version="1.0"?>\n<TS/>', "is a Qt translation file"),
        ("a.unheard", "Yes\tJa", "does not know .unheard files"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
def test_another_kind_is_named_alone_and_as_either_side(name, content, words, write, refusal):
    write(name, content), write("text.txt", "Ja")
    for data in (name, f"{name}::text.txt", f"text.txt::{name}"):
        message = refusal(data)
        assert message.startswith(name) and words in message


@pytest.mark.parametrize("suffix", ["po", "tmx", "jsonl", "csv"])
def test_a_file_with_both_languages_cannot_be_one_side(suffix, write, refusal):
    assert "give it alone" in refusal(f"{write(f'en.{suffix}', 'Yes')}::{write(f'de.{suffix}', 'Ja')}")


def test_a_workbook_cannot_be_one_side(write, refusal):
    assert "Give plain text" in refusal(f"{write('a.txt', zipped({'xl/workbook.xml': ''}))}::{write('b.txt', 'Ja')}")


def test_the_members_of_a_zip_are_checked(write, refusal):
    assert "c.zip/c.de is a PDF" in refusal(write("c.zip", zipped({"c.en": "Yes", "c.de": PDF})))


def test_monolingual_text_is_checked(write, pairs):
    train = write("c.tsv", "\n".join(map("\t".join, pairs)))
    data = DataSettings(train=[train], mono=[f"de={write('film.srt', SRT)}"], source_lang="en", target_lang="de")
    with pytest.raises(MtError, match="is a subtitle file"):
        prepare_corpora(data, CleaningSettings(), Path("prepared"))


@pytest.mark.parametrize(
    "data",
    [
        "a::b",
        "c.en.tok::c.de.tok",
        "c.en.filtered::c.de.filtered",
        "c.en.bpe.32000::c.de.bpe.32000",
        "c.eng_Latn::c.deu_Latn",
        "c.in::c.out",
        "c.src::c.ref0",
        "c.l1::c.l2",
        "c.es::c.quy",
    ],
)
def test_names_of_two_text_files(data, write, survey):
    for name, text in zip(data.split("::"), YES[0], strict=True):
        write(name, text)
    assert survey(data)["pairs"] == YES


@pytest.mark.parametrize("name", ["c", "c.txt", "c.tab", "c.en-de", "c.dat", "c.train"])
def test_names_of_a_table(name, write, survey):
    assert survey(write(name, "Yes\tJa"))["pairs"] == YES


def test_a_language_of_the_command_is_no_kind_of_file(write, survey):
    write("c.en", "Yes"), write("c.ts", "Ina")
    assert survey("c", t="ts")["pairs"] == [("Yes", "Ina")]
