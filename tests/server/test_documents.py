"""Uploads: their names, messages and limits."""

import gzip
import io
import re
import zipfile

import docx
import openpyxl
import pytest
from helpers import run_mt
from server.serving import refusal, serving, wait_until
from translation.scripted import ScriptedEngine

from mt.server import limits

ENGLISH = "The dog sleeps in the garden with the children."
GERMAN = "Der Hund schläft mit den Kindern im Garten."
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\x06\0\0\0"


def saved(office_file):
    content = io.BytesIO()
    office_file.save(content)
    return content.getvalue()


def word_file(text="The dog.", picture_bytes=0):
    document = docx.Document()
    document.add_paragraph(text)
    content = io.BytesIO(saved(document))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        package.writestr("word/media/picture.bmp", bytes(picture_bytes))
    return content.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


@pytest.mark.parametrize(
    ("name", "content", "new_name", "translated"),
    [
        (
            "C:\\a\\notes.txt",
            "The dog.\r\n\r\nA cat.".encode("utf-16"),
            "notes.de.txt",
            "Der Hund.\r\n\r\nEin Katze.\r\n",
        ),
        ("../news.en.gz", gzip.compress(b"The dog."), "news.de", "Der Hund.\n"),
        ("cells.tsv", b"The dog.\tA cat.\n", "cells.de.tsv", "Der Hund.\tEin Katze.\n"),
        ("é.en.html", b"<p>The dog.</p>", "%C3%A9.de.html", "<p>Der Hund.</p>"),
    ],
    ids=["UTF-16", "compressed", "cells", "page"],
)
def test_a_document_comes_back_as_a_download(client, name, content, new_name, translated):
    response = client.document(name, content)
    assert response.content.decode() == translated
    assert response.headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{new_name}"
    assert response.headers["Content-Type"] == "application/octet-stream"


@pytest.mark.parametrize("source", ["en", "auto"])
@pytest.mark.parametrize(
    ("name", "content", "starts"),
    [
        ("a.txt", ENGLISH, []),
        ("a.txt", f"{ENGLISH} “It’s José’s dog,” she said.\n".encode("cp1252") * 3, ["a.txt is not UTF-8"]),
        ("a.tsv", f"{ENGLISH}\tA cat.\n", ["a.tsv has no header"]),
        ("a.pot", f'msgid "{ENGLISH}"\nmsgid_plural "Dogs"\nmsgstr[0] ""\n', ["Warning: The plural rule"]),
    ],
    ids=["none", "encoding", "header", "plural rule"],
)
def test_an_upload_keeps_each_of_its_messages_once(name, content, starts, source, capfd):
    with serving(*(ScriptedEngine(languages=(code, "bzd")) for code in ("en", "de"))) as client:
        messages = client.report(name, content, source=source, target="bzd")["warnings"]
        assert capfd.readouterr().err == ""
    messages = [message for message in messages if not message.startswith("Texts")]
    assert [message[: len(start)] for message, start in zip(messages, starts, strict=True)] == starts


def test_a_documents_language_is_detected_from_its_text(client):
    page = f"<html><script>// {ENGLISH * 9}</script><p>{GERMAN}</p>"
    assert "Der dog schläft" in client.document("a.html", page, source="auto", target="en").content.decode()
    assert "nothing to translate into German" in refusal(client.upload("a.html", page, source="auto"))[1]


def test_an_upload_takes_the_options_that_messages_name(client):
    table = "one;two\nThe dog, José.;\n".encode("cp850")
    assert "--columns" in refusal(client.upload("a.csv", table, encoding="cp850"))[1]
    assert "Der Hund, José." in client.document("a.csv", table, encoding="cp850", columns="one,two").content.decode()


def test_downloads_are_bounded_and_expire(monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOADS", 2)
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 3)
    with serving() as client:
        urls = [client.upload("a.txt", "The dog.").json()["translatedFileUrl"] for _ in range(2)]
        assert client.upload("a.txt", "The dog.").status_code == 429
        first, second = (url.removeprefix(client.url) for url in urls)
        assert sum(ours != theirs for ours, theirs in zip(first, second, strict=True)) > 20
        assert client.get(first).ok
        assert client.document("a.txt", "The dog.").text == "Der Hund.\n"
        assert client.get(first).status_code == 404
        wait_until(lambda: client.get(second).status_code == 404)


@pytest.mark.parametrize(
    ("name", "new_name"),
    [
        ("de.po", "de.po"),
        ("en.po", "de.po"),
        ("app.de.po", "app.de.po"),
        ("APP.POT", "APP.de.po"),
        ("notes v1.2", "notes v1.2.de"),
        ("news.eng", "news.de"),
        ("sign_in.txt", "sign_in.de.txt"),
    ],
)
def test_a_translation_is_named_after_its_language_once(client, name, new_name):
    assert client.report(name, 'msgid "The dog."\nmsgstr ""\n')["name"] == new_name


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        *((f"a.{kind}", b"The dog.", f"cannot translate {kind.upper()} files") for kind in ("mo", "py", "rst", "eml")),
        ("a.docm", b"PK", "cannot translate DOCM files. Save it as docx."),
        ("a.png", PNG, "cannot translate PNG files."),
        ("a.zip", b"PK", "Unpack it"),
        ("a.tmx", b"<tmx/>", "Export its texts"),
        ("a.odd", b"The dog.", "add .txt to its name."),
        ("a.xml", b"<layout/>", "a.xml"),
        ("a.xlsx", workbook(["Item", "Price"], ["Dog", 3]), "'de' (German). Write these names above the texts"),
        ("a.csv", b"en,de,de\ndog,,\n", "Keep one of them."),
        ("a.vtt", b"1\n00:00:01,000 --> 00:00:02,000\nThe dog.\n", "end its name with .srt."),
        ("a.txt", "The dog, José.\n".encode() + b"\xff\n", "save the file as UTF-8."),
        ("a.po", b'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "Dog"\nmsgstr ""\n', "meant for 'fr' (French)"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_a_refusal_is_that_of_the_command_and_names_no_option_on_the_page(
    client, tmp_path, monkeypatch, name, content, words
):
    monkeypatch.setattr("mt.translation.translator.start_engine", lambda *_, **__: ScriptedEngine())
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    status, message = refusal(client.upload(name, content))
    assert (status, f"Error: {message}\n") == (400, run_mt("translate", "m", "-i", name).stderr)
    on_page = client.report(name, content)["error"]
    assert words in on_page
    assert not re.search(r" --?[a-z]", on_page)


def test_only_the_source_language_makes_a_suffix_mean_text():
    with serving(ScriptedEngine(languages=("en", "pl")), ScriptedEngine(languages=("ro", "en"))) as client:
        assert [client.upload(name, "dog", target="pl").status_code for name in ("a.pl", "a.mo", "a.en")] == [
            400,
            400,
            200,
        ]


def test_the_page_gets_the_counts_and_warnings_of_the_command(tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\ncat,Mieze\nhorse,Gaul\n")
    (tmp_path / "memory.csv").write_text("en,de\nThe dog.,Der Köter.\n", encoding="utf-8")
    with serving(glossary=str(tmp_path / "terms.csv"), memories=[str(tmp_path / "memory.csv")]) as client:
        report = client.report("a.txt", "The dog.\nA cat sleeps.\nSome words stay unknown.")
    assert report["warnings"] == [
        "Texts translated: 2. Left untranslated, wholly or in part: 1.",
        "Texts to check: 1 of 3.",
    ]
    assert report["notes"] == [
        "Texts from the memory: 1 of 3. With a close match there: 0.",
        "Glossary terms that matched: 1 of 2. Matches: 1.",
    ]
    assert "Some words stay unknown." in report["review"]


def test_a_program_gets_the_warnings_too(client):
    assert client.upload("a.txt", "").json()["warnings"] == ["Nothing in the file needed translating."]
    assert "warnings" not in client.upload("a.txt", "The dog.").json()


def test_each_document_gets_a_warning_that_an_earlier_one_got():
    with serving(ScriptedEngine(lambda text: "Hund und " * 20, max_length=16)) as client:
        for _ in range(2):
            assert "reached the model's limit" in " ".join(client.report("a.txt", "Dog.")["warnings"])


LINE = b"The dog sleeps in the garden with the children.\n"


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("a.txt", lambda: LINE * 21_000, "limit is 1,000,000"),
        ("a.txt", lambda: LINE.decode().encode("utf-16-le") * 21_000, "limit is 1,000,000"),
        ("a.md", lambda: LINE * 370_000, "limit is 1,000,000"),
        ("a.html", lambda: (b"<p>" + LINE) * 23_000, "limit is 1,000,000"),
        ("a.docx", lambda: word_file("dog " * 260_000), "limit is 1,000,000"),
        ("a.json", lambda: b'["%s"]' % (b"dog " * 1_100_000), "limit is 4,000,000"),
        ("a.html", lambda: b"<p %s>" % (b"a=b " * 1_100_000), "limit of 4,000,000"),
        ("a.html", lambda: b"<b>" * 500_001, "lines and tags"),
        ("a.csv", lambda: b"\r" * 500_001, "lines and tags"),
        ("a.docx", lambda: word_file(picture_bytes=21_000_000), "limit of 20 MB"),
        ("a.txt.gz", lambda: gzip.compress(b" " * 21_000_000), "limit of 20 MB"),
        ("a.txt.gz", lambda: gzip.compress(b" " * 60_000_000), "unpacks to more"),
        ("a.txt", lambda: b" " * 21_000_000, "limit of 20 MB"),
    ],
)
def test_an_upload_past_a_limit_is_refused_before_it_is_parsed(client, monkeypatch, name, make, words):
    monkeypatch.delattr("mt.server.uploads.open_document")
    status, message = refusal(client.upload(name, make()))
    assert (status, words in message) == (413, True), message


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.html", lambda: b"<script>%s</script><style>%s</style>\n<p>The dog.</p>" % (b"a<b;" * 300, LINE * 30)),
        ("a.html", lambda: b'<img src="%s">\n%s<p>The dog.</p>' % (b"a" * 2000, b" " * 2000)),
        ("a.md", lambda: b"The dog. ![](data:image/png;base64,%s)" % (b"QUJD" * 500)),
        ("a.txt", lambda: ("The dog. " + "собака " * 130).encode()),
        ("a.txt", lambda: ("The dog. " + "собака " * 130).encode("utf-16")),
        ("a.docx", lambda: word_file(picture_bytes=2_000_000)),
    ],
)
def test_what_is_not_text_does_not_count_toward_the_limit(client, monkeypatch, name, make):
    monkeypatch.setattr(limits, "PROSE_CHARACTERS", 1000)
    assert client.report(name, make())["is_changed"]


def test_text_that_only_parsing_finds_counts_too(client, monkeypatch):
    monkeypatch.setattr(limits, "PROSE_CHARACTERS", 1000)
    assert client.upload("a.html", b'<img alt="%s">' % (b"dog " * 300)).status_code == 413
