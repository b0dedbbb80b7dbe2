"""Every format gives the same sentences, each with its place."""

import io
import json
import textwrap

import docx
import openpyxl
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from mt import MtError
from mt.alignment.reading import read_sentences
from mt.files.inputs import Input
from mt.formats.pdf import from_the_right

TITLE, FIRST, SECOND = "The title", "Run ls to see the files.", "Is it (still) there?"
TEXT = f"{FIRST} {SECOND}"


def read(name, content, language="en", by_lines=False):
    file = Input.of_bytes(name, content.encode() if isinstance(content, str) else content)
    return read_sentences(file, language, encoding=None, by_lines=by_lines)


def saved(document):
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def word_file():
    document = docx.Document()
    document.add_heading(TITLE)
    paragraph = document.add_paragraph("Run ")
    paragraph.add_run("ls").bold = True
    paragraph.add_run(f" to see the files. {SECOND}")
    return saved(document)


def workbook():
    book = openpyxl.Workbook()
    for row in (["de", "English"], ["Titel", TITLE], ["Text", TEXT]):
        book.active.append(row)
    return saved(book)


def pdf(*pages):
    content = io.BytesIO()
    with rc_context({"pdf.use14corefonts": True, "font.weight": "medium"}), PdfPages(content) as document:
        for lines in pages:
            figure = Figure()
            for number, line in enumerate(lines):
                figure.text(0.05, 0.9 - 0.05 * number, line)
            document.savefig(figure)
    return content.getvalue()


def xliff(language, *units):
    body = "".join(f'<trans-unit id="{s}"><source>{s}</source><target>{t}</target></trans-unit>\n' for s, t in units)
    file = f'<file source-language="en" target-language="{language}"><body>{body}</body></file>'
    return f'<xliff version="1.2">{file}</xliff>'


FILES = {
    "a.txt": (f"{TITLE}\r\n\r\n{TEXT}\r\n".encode("utf-16"), [1, 3, 3]),
    "a.en": (f"{TITLE}\n- {FIRST}\n- {SECOND}", [1, 2, 3]),
    "a.md": (f"# {TITLE}\n\n```\nNo text.\n```\nRun `ls` to [see](http://a.b) the\nfiles. *{SECOND}*\n", [1, 6, 6]),
    "a.html": (f"<script>No.</script><h1>{TITLE}</h1>\n<p>Run <code>ls</code> to see the files. {SECOND}", [1, 2, 2]),
    "a.docx": (word_file(), [1, 2, 2]),
    "a.pdf": (pdf([TITLE], [TEXT]), [1, 2, 2]),
    "a.srt": (
        f"1\n0:00:01,0 --> 0:00:02,0\n{TITLE}\n\n2\n0:00:05,0 --> 0:00:06,0\n<i>Run ls to...</i>\n\n"
        "3\n0:00:06,0 --> 0:00:08,0\n...see the files. Is\nit (still) there?\n",
        [3, 7, 11],
    ),
    "a.vtt": (f"WEBVTT\n\n00:01.000 --> 00:02.000\n{TITLE}\n\n00:05.000 --> 00:06.000\n<v Ann>{TEXT}\n", [4, 7, 7]),
    "a.json": (json.dumps({"a": TITLE, "b": TEXT}, indent=1), [2, 3, 3]),
    "a.xml": (f'<resources><string name="a">{TITLE}</string>\n<string name="b">{TEXT}</string></resources>', [1, 2, 2]),
    "a.strings": (f'"a" = "{TITLE}";\n"b" = "{TEXT}";\n', [1, 2, 2]),
    "a.pot": (f'msgid "{TITLE}"\nmsgstr ""\n\nmsgid "{TEXT}"\nmsgstr ""\n', [1, 4, 4]),
    "a.po": (f'msgid "Titel"\nmsgstr "{TITLE}"\n\nmsgid "Text"\nmsgstr "{TEXT}"\n', [1, 4, 4]),
    "a.xlf": (xliff("de", (TITLE, "Titel"), (TEXT, "Text")), [1, 2, 2]),
    "a.csv": (f'"{TITLE}"\n{TEXT}\n', [1, 2, 2]),
    "a.tsv": (f"id\ten\nx\t{TITLE}\ny\t{TEXT}\n", [2, 3, 3]),
    "a.xlsx": (workbook(), [2, 3, 3]),
    "a.usfm": (f"\\id RUT\n\\c 1\n\\s {TITLE}\n\\p\n\\v 1 Run \\nd ls\\nd* to\n\\q see the files. {SECOND}", [3, 5, 5]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_its_sentences_without_markup(name):
    content, lines = FILES[name]
    sentences = read(name, content)
    assert [sentence.text for sentence in sentences] == [TITLE, FIRST, SECOND]
    assert [sentence.lines[0] for sentence in sentences] == lines


LONG = [
    "The ferry leaves the harbour at noon on every day of the week except for Sunday, when it stays.",
    "Ask Mr. Smith about it.",
    "If it rains on the island then the people of North Haven stay in their houses until the evening.",
]


def test_wrapped_lines_are_joined_but_headings_and_list_items_are_not():
    text = "\n".join(
        [
            "Ferries",
            *textwrap.wrap(" ".join(LONG), 50),
            "- one thing that is on the list and is rather long",
            "- another",
        ]
    )
    sentences = read("a.txt", text)
    assert [each.text for each in sentences] == [
        "Ferries",
        *LONG,
        "one thing that is on the list and is rather long",
        "another",
    ]
    assert [each.lines for each in sentences[1:4]] == [(2, 3), (3, 4), (4, 5, 6)]


def test_lines_of_uneven_length_are_not_joined_even_without_capitals_and_full_stops():
    lines = [line.lower().rstrip(".").replace("mr. ", "")[:size] for line in LONG for size in (20, 45, 99)]
    assert [each.text for each in read("a.txt", "\n".join(lines))] == [line.strip() for line in lines]


def test_with_lines_nothing_is_split_or_joined_and_blank_lines_keep_their_numbers():
    assert [each[:2] for each in read("a.txt", f"- {TEXT}\n\n12\n", by_lines=True)] == [
        (f"- {TEXT}", (1,)),
        ("12", (3,)),
    ]


def test_a_sentence_in_a_pdf_continues_past_the_footer_and_the_header():
    lines = textwrap.wrap(" ".join(LONG), 50)
    sentences = read("a", pdf(["Island News", *lines[:3], "Page 1 of 2"], ["Island News", *lines[3:], "Page 2 of 2"]))
    assert [each[:2] for each in sentences] == [(LONG[0], (1,)), (LONG[1], (1,)), (LONG[2], (1, 2))]


@pytest.mark.parametrize(
    ("other", "word"), [("ferryman", "ferryman"), ("ferry-man", "ferry-man"), ("pilot", "ferry-man")]
)
def test_a_word_divided_in_a_pdf_is_spelt_as_elsewhere(other, word):
    sentences = read(
        "a.pdf", pdf(["We have to wait a long time for the old ferry-", f"man today. The {other} is never on time."])
    )
    assert [each.text for each in sentences] == [
        f"We have to wait a long time for the old {word} today.",
        f"The {other} is never on time.",
    ]


@pytest.mark.parametrize(
    ("given", "places"),
    [("طفلاً", [30, 20, 10, 10, 9]), ("ًالفط", [9, 10, 10, 20, 30]), ("الفطً", [10, 10, 20, 30, 9])],
    ids=["in order", "backwards", "with its mark at the end"],
)
def test_a_right_to_left_word_in_a_pdf_is_read_by_the_places_of_its_letters(given, places):
    assert sorted(from_the_right(given, places)) == sorted(given)
    assert from_the_right(given, places).replace("ً", "") == "طفلا"


def test_a_sentence_in_the_middle_of_a_cue_gets_its_share_of_the_time():
    sentences = read("a.srt", "1\n00:00:10,000 --> 00:00:19,000\nOne. Two.\n")
    assert [each.times for each in sentences] == [(10, 14), (15, 19)]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", pdf([], ["12"]), "a.pdf has no text. It may be a scan"),
        ("a.pdf", pdf([TEXT])[:300], "a.pdf is not a readable PDF"),
        ("a.odt", b"PK", "mt cannot align ODT files"),
        ("a.srt", "Yes", "a.srt, line 1"),
    ],
    ids=["scan", "damaged", "odt", "srt"],
)
def test_a_file_that_cannot_be_read_is_refused(name, content, words):
    with pytest.raises(MtError, match=words):
        read(name, content)


def test_too_many_sentences_are_refused(monkeypatch):
    monkeypatch.setattr("mt.files.limits.SENTENCES_TO_ALIGN", 2)
    with pytest.raises(MtError, match="more than the limit of 2 sentences"):
        read("a.txt", "One. Two. Three.")
