"""Which files `mt translate` takes, and which it refuses."""

import json
import zipfile
from pathlib import Path

import pytest
from helpers import run_mt

from mt.files import limits
from mt.formats.documents import FORMATS

pytestmark = pytest.mark.usefixtures("scripted")
DEEP = limits.NESTING + 1


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_the_format_can_be_named_for_stdin_and_over_a_name(tmp_path):
    assert run_mt("translate", "m", "--format", "json", stdin=b'{"dog": "dog"}').stdout == '{"dog": "Hund"}'
    write(tmp_path, {"a.md": "```\ndog\n", "a.dat": "`dog` dog"})
    assert run_mt("translate", "m", "-i", "a.md", "--format", "text").stdout == "```\nHund\n"
    assert run_mt("translate", "m", "-i", "a.dat", "--format", "markdown").stdout == "`dog` Hund"


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("dev.arb", "dog\n", "Hund\n"),
        ("a.tsv", "1\tA dog runs.\n", "1\tEin Hund rennt.\n"),
        ("a.xml", "<html><p>dog</p></html>", '<html lang="de"><p>Hund</p></html>'),
    ],
)
def test_a_suffix_with_two_meanings(tmp_path, name, text, written):
    write(tmp_path, {name: text})
    assert run_mt("translate", "m", "-i", name).stdout == written


@pytest.mark.parametrize(
    "name", ["a", "a.TXT", "a.en", "a.eng", "a.en-US", "a.de", "a.src", "a.en.tok", "a v1.2", "Dr. Lee"]
)
def test_a_name_may_say_that_a_file_is_lines_of_text(tmp_path, name):
    write(tmp_path, {name: "dog\n"})
    assert run_mt("translate", "m", "-i", name).stdout == "Hund\n"


@pytest.mark.parametrize(
    "name", ["a.ts", "a.py", "a.rst", "a.mo", "a.usx", "a.pl", "a.fr", "a.en.unknown", "a.py copy", "a1.7z"]
)
def test_any_other_file_is_lines_of_text_only_if_the_user_says_so(tmp_path, refused, name):
    write(tmp_path, {name: "dog\n"})
    refused("give --format text", "translate", "m", "-i", name)
    assert run_mt("translate", "m", "-i", name, "--format", "text").stdout == "Hund\n"


@pytest.mark.parametrize("options", [("-o", "b.json", "--json"), ("-o", "b.tsv", "--nbest", 1), ("-o", "b.arb")])
def test_lines_may_go_to_a_name_that_suits_them(tmp_path, options):
    assert run_mt("translate", "m", "dog", *options).returncode == 0
    assert "Hund" in (tmp_path / options[1]).read_text()


@pytest.mark.parametrize(
    ("name", "text", "output", "words"),
    [
        ("a.pdf", "%PDF-1.4", "b", "cannot translate PDF"),
        ("a.pptx", "PK", "b", "cannot translate PPTX"),
        ("a.md", "dog", "b.html", "same kind"),
        ("a.html", "dog", "b.txt", "same kind"),
        ("a.po", 'msgid "dog"\nmsgstr ""\n', "b.txt", "same kind"),
        ("a.txt", "dog", "b.pdf", "same kind"),
        ("a.xml", "<layout/>", "b", "begins with <layout>"),
        ("a.xml", "<resources>\n<string>\n</resources>", "b", "a.xml, line 3: not well-formed"),
        ("a.json", '{\n"a": "dog"\n"b": 1}', "b", "a.json, line 3: not valid JSON"),
        ("a.json", '{\n"a": "\\ud83d"}', "b", "a.json, line 2: half of a"),
        ("a.json", "[" * 100_000, "b", "nested deeper than the limit"),
        ("a.html", "<p>\ndog <!-- cat", "b", "a.html, line 2: a tag, a comment"),
        ("a.html", "<p>\n<script>\ndog", "b", "never ends"),
        ("a.html", "<div>" * DEEP, "b", "nested deeper than the limit"),
        ("a.html", "dog " * (limits.LINE // 3), "b", "longer than the limit"),
        ("a.md", "> " * DEEP + "dog", "b", "nested deeper than the limit"),
        ("a.strings", '"a" = "dog";\n"b" = "cat"\n', "b", "a.strings, line 2: not a valid entry"),
        ("a.vtt", "1\n00:01.000 --> 00:02.000\ndog", "b", "begins with WEBVTT"),
        ("a.vtt", "WEBVTT\n\n00:01.000 -> 00:02.000\ndog", "b", "a.vtt, line "),
        ("a.csv", "id,en\n1,dog\n", "b", "no header with a column for 'en' (English) and one for 'de' (German)"),
        ("a.tsv", "en\tfr\ndog\t\n", "b", "no header with a column for 'en' (English) and one for 'de' (German)"),
        ("a.csv", "en,de\ndog,\na dog, a cat,\n", "b", "a.csv, line 3, has 3 cells"),
        ("a.docx", "dog", "b", "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_cause_and_writes_nothing(tmp_path, refused, name, text, output, words):
    write(tmp_path, {name: text})
    refused(words, "translate", "m", "-i", name, "-o", output)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_package_that_unpacks_too_far_is_refused(refused):
    with zipfile.ZipFile("a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2 * limits.UNPACKED_FREE))
    refused("unpacks to more than the limit", "translate", "m", "-i", "a.docx", "-o", "b.docx")


def test_a_folder(tmp_path):
    files = {
        "a.md": "# dog",
        "b/c.json": '{"k": "cat"}',
        "d.txt": "dog\n",
        "e.pdf": "",
        "f.png": "",
        "g.xml": "<a/>",
        ".h.md": "dog",
    }
    write(tmp_path / "en", files)
    for _ in range(2):  # the second time, the first output lies in the input
        done = run_mt("translate", "m", "-i", "en", "-o", "en/de", "--json", "--overwrite")
        written = {path.relative_to("en/de").as_posix(): path.read_text() for path in Path().glob("en/de/**/*.*")}
        assert written == {"a.md": "# Hund", "b/c.json": '{"k": "Katze"}', "d.txt": "Hund\n"}
    assert [json.loads(line)["file"] for line in done.stdout.splitlines()] == ["a.md", "b/c.json", "d.txt"]
    assert all(name in done.stderr for name in ("e.pdf", "f.png", "g.xml"))


def test_a_folder_with_a_malformed_file_writes_nothing(tmp_path, refused):
    write(tmp_path / "en", {"a.md": "dog", "z.json": "{"})
    refused("z.json, line 1", "translate", "m", "-i", "en", "-o", "de")
    refused("contains the input", "translate", "m", "-i", "en", "-o", ".")
    refused("Give -o the folder", "translate", "m", "-i", "en")
    assert not (tmp_path / "de").exists()


def test_format_text_takes_only_the_text_files_of_a_folder_and_allows_raw(tmp_path, refused):
    write(tmp_path / "en", {"a.md": "dog", "b.txt": "cat\r\n\r\ndog", "LICENSE": "dog"})
    refused("--raw", "translate", "m", "-i", "en", "-o", "de", "--raw")
    run_mt("translate", "m", "-i", "en", "-o", "de", "--format", "text", "--raw")
    assert {path.name: path.read_bytes() for path in Path("de").iterdir()} == {"b.txt": b"Katze\r\n\r\nHund\r\n"}


def test_the_help_names_every_format():
    help_text = run_mt("translate", "--help").stdout.split("--format NAME")[1].partition(".")[0]
    assert {format.name for format in FORMATS} <= set(help_text.replace(",", " ").split())
