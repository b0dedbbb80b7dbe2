"""Text that a program reads is kept: directives, escapes, Markdown, names, paths and menu keys."""

import os
import shutil
import subprocess

import polib
import pytest
from helpers import run_mt
from translation.scripted import ScriptedEngine, forgetful, translate

from mt import MtError, Translator

LITERALS = [
    "notes.txt", "README.md", "*.tar.gz", ".gitignore", "/usr/share/dog", "~/cat/file", "../dog", "src/dog",
    r"C:\Program Files\dog\new.txt", r"\\server\dog", "--red", "--file=dog", "-rf", "max_file", "open()", "dog::cat",
    "Ctrl+Shift+A", "Alt + F4", "⌘K", "@dog", "#cat", "dog=red",
    "%#@files@", "%1$#@files@", "%lu", "%<PRIu64>", "%'d", "%*.*f", r"\(dog.name)", "$t(dog.cat)", "{{dog, number}}",
    r"\x1b[31m", r"\u2026", ":file:`the dog`", ":py:func:`open`", "`the dog`_", "|dog|", "[^dog]", r"\emph{the dog}",
    "{" + "the dog " * 400 + "}", "<!-- the\ndog -->", "```\nthe dog\n\nruns\n```", '<a\n  title="the dog">',
]  # fmt: skip


def destroy(text):
    """Ignore the input completely."""
    return "Ein Wort hier"


@pytest.mark.parametrize("literal", LITERALS, ids=lambda literal: literal[:30])
def test_a_literal_is_kept_whatever_the_model_does(literal):
    source = f"The cat sees {literal} and a file."
    assert translate(source) == f"Der Katze sieht {literal} und ein Datei."
    assert translate(source, destroy).count(literal) == 1


@pytest.mark.parametrize("text", ["the dog and/or a cat", "a red-dog file", "-The dog.", "the dog, e.g. a cat"])
def test_prose_that_looks_like_a_literal_is_translated(text):
    assert "Hund" in translate(text)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('See [the dog](a_(b).md "a cat").', 'See [der Hund](a_(b).md "a cat").'),
        ("See ![a dog](cat.png) and [the cat][dog].", "See ![ein Hund](cat.png) und [der Katze][dog]."),
        ("See :ref:`the dog <red-dog>` and a cat.", "See :ref:`der Hund <red-dog>` und ein Katze."),
        ("See `the dog <https://a.org/dog>`_.", "See `der Hund <https://a.org/dog>`_."),
    ],
)
def test_the_words_of_a_link_are_translated_and_its_target_is_not(source, expected):
    assert translate(source) == expected


@pytest.mark.parametrize("wrapped", ["'%s'", '"{name}"', "(%d)", "[--red]", "“%1$s”", "<%s>"])
def test_brackets_and_quotes_stay_around_their_span(wrapped):
    assert wrapped in translate(f"The dog sees {wrapped} and a cat.", destroy)


def filled(msgid, flag="", model=destroy, languages=("en", "de")):
    catalog = polib.POFile()
    catalog.append(polib.POEntry(msgid=msgid, flags=[flag] if flag else []))
    content = Translator(ScriptedEngine(model, languages)).translate_document(str(catalog).encode(), "po").content
    return polib.pofile(content.decode())[0].msgstr, content


DIRECTIVES = {
    "c": ["% d", "%Id", "%m", "%-*s"],
    "python": ["%(a b)s", "%(n) d"],
    "python-brace": ["{a.b[0]}", "{n:>{width}}"],
    "java": ["{0,number,#.##}", "{1,choice,0#none|1#some}"],
    "java-printf": ["%,d", "%tY", "%n"],
    "csharp": ["{0,-8:N2}"],
    "lisp": ["~A", "~:D", "~%"],
    "scheme": ["~s", "~10d"],
    "sh": ["$a", "${file}"],
    "php": ["%'*10s", "%05d"],
    "perl": ["%vd", "%s"],
    "perl-brace": ["{dog}"],
    "ruby": ["%<dog>5d", "%{cat}"],
    "qt": ["%L1", "%2"],
    "qt-plural": ["%Ln"],
    "kde": ["%1", "%2"],
    "boost": ["%1%", "%|2$5|"],
    "object-pascal": ["%0:s", "%1:-8d"],
    "gcc-internal": ["%qD", "%<", "%>"],
    "gfc-internal": ["%L", "%C"],
    "smalltalk": ["%1"],
    "tcl": ["%hd"],
    "lua": ["%q"],
    "javascript": ["%j"],
    "elisp": ["%S"],
    "awk": ["%+i"],
}


@pytest.mark.parametrize("language", DIRECTIVES)
def test_the_directives_of_the_language_that_an_entry_names_are_kept(language, tmp_path):
    msgstr, content = filled(f"The dog {' and '.join(DIRECTIVES[language])} runs", f"{language}-format")
    assert "Wort" in msgstr
    assert [directive for directive in DIRECTIVES[language] if directive not in msgstr] == []
    if shutil.which("msgfmt") or os.environ.get("CI"):
        subprocess.run(
            ["msgfmt", "--check-format", "--use-fuzzy", "-o", tmp_path / "mo", "-"], input=content, check=True
        )


def test_the_entry_decides_what_is_a_directive_and_none_is_added():
    assert filled("50% dog", model=forgetful)[0] == "50% Hund"
    assert "~" not in filled("The ~A runs", "lisp-format", lambda text: f"~ {text} ~x")[0].replace("~A", "")
    assert "%" not in filled("Half a dog", "c-format", lambda _: "50 % des Hundes")[0]


def test_no_other_span_hides_a_directive():
    assert filled(r"The \%c sees %s", "c-format")[0].count("%") == 2


@pytest.mark.parametrize(
    ("label", "expected"),
    [("_Open", "_Öffnen"), ("&File", "&Datei"), ("Do_g", "_Hund"), ("F&ile", "Date&i"), ("_Dog %d", "Hun_d %d")],
)
def test_a_menu_key_is_hidden_from_the_model_and_marked_again(label, expected):
    assert filled(label, model=forgetful)[0] == expected


def test_a_script_without_keys_gets_the_key_in_brackets():
    assert filled("_Open…", model=lambda _: "開く…", languages=("en", "ja"))[0] == "開く(_O)…"


def test_the_user_protects_more(scripted):
    result = run_mt("translate", "m", "The red dog sees a cat.", "--protect", r"red \w+", "--protect", "cat")
    assert result.stdout == "Der red dog sieht ein cat.\n"
    assert translate("A <b>dog</b> runs", protect=".*dog.{4}") == "A <b>dog</b> rennt"
    assert translate("A dog", protect="x*") == "Ein Hund"


@pytest.mark.parametrize(
    ("options", "message"), [({"protect": "(a"}, "not a regular expression"), ({"protect": "a", "raw": True}, "--raw")]
)
def test_a_pattern_that_cannot_be_obeyed_is_refused(options, message):
    with pytest.raises(MtError, match=message):
        translate("A dog", **options)
