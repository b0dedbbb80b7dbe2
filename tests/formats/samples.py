"""For each format: a strategy that makes files, and a function that reads their structure with another parser."""

import csv
import html
import io
import json
import re
from typing import Any, NamedTuple
from xml.etree import ElementTree

import cmarkgfm
import docx
import html5lib
import openpyxl
import openstep_plist
import webvtt
from hypothesis import strategies as st

WORDS = st.lists(st.sampled_from(["the", "red", "dog", "sees", "a", "cat", "Tom's", "näive"]), min_size=1, max_size=5)
WORDS = WORDS.map(" ".join)
LINE_ENDS = st.sampled_from(["\n", "\r\n"])


def shaped(*shapes, inner=WORDS):
    """Choose one of the shapes, and fill each `{}` with its own text."""

    def fill(shape):
        first, *others = shape.split("{}")
        texts = st.lists(inner, min_size=len(others), max_size=len(others))
        return texts.map(lambda each: first + "".join(map(str.__add__, each, others)))

    return st.sampled_from(shapes).flatmap(fill)


def several(inner, separator, most=4):
    return st.lists(inner, min_size=1, max_size=most).map(separator.join)


def saved(texts, encodings=("utf-8", "utf-8-sig")):
    return st.builds(
        lambda text, end, code: text.replace("\n", end).encode(code), texts, LINE_ENDS, st.sampled_from(encodings)
    )


def decoded(content):
    return content.decode("utf-16" if b"\0" in content else "utf-8-sig")


def numbered(texts):
    """Replace each `KEY` by a different key."""
    return texts.map(lambda text: re.sub("KEY", lambda found: f"k{found.start()}", text))


# HTML

_HTML_INLINE = shaped(
    "{}", "{}.", "{}\n  {}", "<b>{}</b>", '<a href="?a=1&amp;b=2" title="{}">{} <i>{}</i></a>', "{} &amp; {}",
    "{} &lt; 5", "<code>x &lt; y</code>", '<img src=a.png alt="{}">', "<img alt=dog>", "{}<br>{}", "<!-- {} -->",
    '<span translate="no">{}</span>', "<input placeholder='dog'>",
)  # fmt: skip
_HTML_BLOCK = shaped(
    "<p>{}</p>", "<p>{}", "<h1>{}</h1>", "<ul><li>{}<li>{}</ul>", "<table><tr><td>{}<td>{}</table>", "<pre>\n{}</pre>",
    "<div translate=no><p>{}<p translate=yes>{}</div>", "<script>if (a < b) go('<p>dog</p>')</script>",
    inner=several(_HTML_INLINE, " "),
)  # fmt: skip
_PAGE = '<!DOCTYPE html>\n<html lang="de"><meta charset="utf-8"><title>A dog</title>\n{}\n</html>\n'
HTML = saved(several(_HTML_BLOCK, "\n").map(_PAGE.format))


def tree_structure(root):
    shown = ("alt", "title", "placeholder")
    structure = []
    for element in root.iter():
        is_kept = element.tag in ("code", "script", "pre") or element.get("translate") == "no" or callable(element.tag)
        attributes = {name: name in shown or value for name, value in element.items()}
        children = [str(child.tag) for child in element]
        structure.append((str(element.tag), attributes, children, is_kept and (element.text or "").split()))
    return structure


def html_structure(content):
    return tree_structure(html5lib.parse(decoded(content), namespaceHTMLElements=False))


# Markdown

_MARKDOWN_INLINE = shaped(
    "{}", "{}.", "{}\n{}", "*{}*", "**{} _{}_**", "~~{}~~", "`a * b`", '[{}](http://x.org/a_b "{}")', "[the dog]",
    "![{}](a.png)", "<https://x.org>", "{} \\* {}", "<kbd>Esc</kbd> {}", "{}  \n{}", "{} &amp; {}",
)  # fmt: skip
_MARKDOWN_PARAGRAPH = several(_MARKDOWN_INLINE, " ")
_MARKDOWN_LINE = _MARKDOWN_PARAGRAPH.map(lambda text: " ".join(text.split()))
_MARKDOWN_BLOCK = st.one_of(
    _MARKDOWN_PARAGRAPH,
    _MARKDOWN_PARAGRAPH.map(lambda text: "> " + text.replace("\n", "\n> ")),
    _MARKDOWN_PARAGRAPH.map(lambda text: "1. a dog\n   - " + text.replace("\n", "\n     ")),
    shaped("## {} ##", "{}\n===", "| {} | 1 |\n|---|--:|\n| a \\| dog | {} |", "- [x] {}", inner=_MARKDOWN_LINE),
    shaped("```sh\n{}\n```", "<div align=center>\n{}\n</div>", "***"),
)
MARKDOWN = saved(several(_MARKDOWN_BLOCK, "\n\n").map("{}\n\n[the dog]: /dog\n".format))


def markdown_structure(content):
    options = cmarkgfm.Options.CMARK_OPT_UNSAFE
    page = cmarkgfm.markdown_to_html_with_extensions(decoded(content), options, ["table", "strikethrough", "tasklist"])
    return html_structure(re.sub(r"<(/?)s>", r"<\1del>", page).encode())


# The files of apps

_MESSAGE = shaped("{}", "{}.", '{} "{}"', "{}\n{}", "{} %1$s {}", "{} & {}", " {} ", "{} \\ {}", "{}? 😀")
_JSON_VALUE = st.recursive(
    st.one_of(_MESSAGE, st.integers(), st.none(), shaped("{} {{count}}", "$t(a.b) {}")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
_JSON_FILE = st.fixed_dictionaries({"a": _JSON_VALUE, "@a": st.just({"description": "A dog"}), "b": _MESSAGE})
JSON = saved(st.builds(json.dumps, _JSON_FILE, indent=st.sampled_from([None, 2]), ensure_ascii=st.booleans()))


def json_structure(content):
    def structure(value, key=""):
        if isinstance(value, dict) and not key.startswith("@"):
            return [(name, structure(each, name)) for name, each in value.items()]
        if isinstance(value, list):
            return list(map(structure, value))
        return re.findall(r"%1\$s|\{\{count\}\}|\$t\(a\.b\)", value) if isinstance(value, str) else value

    return structure(json.loads(decoded(content)))


def _backslashed(text, characters):
    return re.sub(f"[{characters}]", r"\\\g<0>", text.replace("\\", "\\\\")).replace("\n", "\\n")


_ANDROID_PLAIN = _MESSAGE.map(lambda text: html.escape(_backslashed(text, "'\""), quote=False))
_ANDROID_TEXT = shaped(
    "{}", '"{}"', "{} <b>{}</b>", '{} <xliff:g id="n">%2$d</xliff:g>', "<![CDATA[A <i>dog</i> runs]]>", "@string/app",
    "\n    {}\n", inner=_ANDROID_PLAIN,
)  # fmt: skip
_ANDROID_ENTRY = shaped(
    '<string name="KEY">{}</string>', "<!-- A dog -->",
    '<string-array name="KEY"><item>{}</item><item>{}</item></string-array>', '<string name="KEY"/>',
    '<plurals name="KEY">\n<item quantity="one">{}</item>\n<item quantity="other">{}</item>\n</plurals>',
    inner=_ANDROID_TEXT,
)  # fmt: skip
_RESOURCES = '<?xml version="1.0" encoding="utf-8"?>\n<resources xmlns:xliff="urn:x">\n{}\n</resources>\n'
ANDROID = saved(numbered(several(_ANDROID_ENTRY, "\n").map(_RESOURCES.format)))


def android_structure(content):
    """List the elements, with what aapt would misread: an unescaped quote, or a text that begins with @ or ?."""
    structure = []
    for element in ElementTree.fromstring(content).iter():
        text = "".join(element.itertext()).strip() if element.tag in ("string", "item") else ""
        bare = re.sub(r"\\.", "x", text)
        is_kept = bare.startswith(("@", "?"))
        errors = ("'" in bare, bare.count('"') % 2, "\\" in bare)
        structure.append((element.tag, element.attrib, is_kept and text, errors, sorted(re.findall(r"%\d\$\w", text))))
    return structure


_APPLE_ENTRY = shaped(
    '/* A "dog" */\n"KEY" = "{}";',
    'KEY="{}"; // a cat',
    '"KEY" = dog;',
    inner=_MESSAGE.map(lambda text: _backslashed(text, '"')),
)
APPLE = saved(numbered(several(_APPLE_ENTRY, "\n")), ("utf-8", "utf-16"))


def apple_structure(content):
    entries = openstep_plist.loads("{" + decoded(content) + "\n}")
    return [(key, text.count("%1$s")) for key, text in entries.items()], re.findall(
        r'/\* A "dog" \*/|// a cat', decoded(content)
    )


# WebVTT

_CUE_TEXT = shaped(
    "{}.", "{}", "<v Ann O'Neil>{}.", "<i>{}</i>\n{}.", "- {}.\n- {}.", "{} &amp; <c.red>{}</c>.", "{} <00:00:01.500>{}"
)
_VTT_BLOCK = shaped(
    "00:01.000 --> 00:02.000\n{}",
    "KEY\n00:00:01.000 --> 00:00:02.000 align:start\n{}",
    "NOTE a dog\nruns",
    inner=_CUE_TEXT,
)
VTT = saved(numbered(several(_VTT_BLOCK, "\n\n").map("WEBVTT - a dog\n\n{}\n".format)))


def vtt_structure(content):
    cues = webvtt.from_string(decoded(content))
    tags = re.findall("<[^>]*>|<", decoded(content))
    return [(cue.identifier, cue.start, cue.end, cue.comments) for cue in cues], tags, decoded(content).count("-->")


# Tables

_ROWS = st.lists(
    st.tuples(st.sampled_from(["007", "a_b"]), _MESSAGE, st.sampled_from(["", "", "Da."]), WORDS),
    min_size=1,
    max_size=4,
)
HEADER = ("id", "en", "de", "note")


def _delimited(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows([HEADER, *rows])
    return text.getvalue()


CSV = saved(st.builds(_delimited, _ROWS, st.sampled_from(",;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])))
TSV = saved(st.builds(_delimited, _ROWS, st.just("\t"), st.just(csv.QUOTE_ALL)), ("utf-8", "utf-16"))


def delimited_rows(content):
    text = decoded(content).replace("\r\n", "\n")
    rows = list(csv.reader(io.StringIO(text), delimiter=re.search("[,;\t]", text)[0], skipinitialspace=True))
    assert not any(row[2].lstrip().startswith(tuple("=+-@")) for row in rows)
    return rows


def workbook(rows):
    book = openpyxl.Workbook()
    for row in [HEADER, *rows]:
        book.active.append([cell or None for cell in row])
    book.create_sheet("Sums").append([1, 2, "=A1+B1"])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


XLSX = _ROWS.map(workbook)


def workbook_rows(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    assert [cell.data_type for sheet in book for row in sheet for cell in row].count("f") == 1
    return [[cell or "" for cell in row] for row in book.active.values]


def table_structure(rows):
    return [(key, source, target in ("de", "Da.") and target, note) for key, source, target, note in rows]


# Word

_RUNS = st.lists(
    st.tuples(shaped("{} ", "{}. ", "{}\t"), st.sampled_from([None, None, "bold", "italic"])), min_size=1, max_size=4
)


def word_file(paragraphs):
    document = docx.Document()
    holders = [
        document.add_paragraph(),
        document.add_table(1, 1).cell(0, 0).paragraphs[0],
        document.sections[0].header.paragraphs[0],
    ]
    for paragraph, runs in zip(holders, paragraphs, strict=False):
        for text, look in runs:
            run = paragraph.add_run(text)
            if look:
                setattr(run, look, True)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


DOCX = st.lists(_RUNS, min_size=1, max_size=3).map(word_file)


def word_structure(content):
    document = docx.Document(io.BytesIO(content))
    paragraphs = [
        *document.paragraphs,
        *document.tables[0].cell(0, 0).paragraphs,
        *document.sections[0].header.paragraphs,
    ]
    return [(each.style.name, bool(each.text), each.text.count("\t")) for each in paragraphs]


class Sample(NamedTuple):
    files: Any
    structure: Any
    rows: Any = None
    """The function that reads the rows, if the format is a table."""


SAMPLES = {
    "html": Sample(HTML, html_structure),
    "markdown": Sample(MARKDOWN, markdown_structure),
    "docx": Sample(DOCX, word_structure),
    "json": Sample(JSON, json_structure),
    "android": Sample(ANDROID, android_structure),
    "strings": Sample(APPLE, apple_structure),
    "vtt": Sample(VTT, vtt_structure),
    "csv": Sample(CSV, lambda content: table_structure(delimited_rows(content)), delimited_rows),
    "tsv": Sample(TSV, lambda content: table_structure(delimited_rows(content)), delimited_rows),
    "xlsx": Sample(XLSX, lambda content: table_structure(workbook_rows(content)), workbook_rows),
}
