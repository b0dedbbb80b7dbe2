"""HTML, Markdown and WebVTT."""

import pytest
from formats.filling import fill, seen
from translation.scripted import ScriptedEngine, translate

import mt


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ('<p>The dog\n  sees <a\n href="x">a cat</a>.</p>', '<p>Der Hund sieht <a\n href="x">ein Katze</a>.</p>'),
        ("<p>A <img alt='red \"dog\"' src=dog> runs", "<p>Ein <img alt='rot &quot;Hund&quot;' src=dog> rennt"),
        (
            "<input placeholder=dog value=dog><input type=submit value='open'>",
            "<input placeholder=\"Hund\" value=dog><input type=submit value='öffnen'>",
        ),
        (
            '<meta name=description content="A dog"><meta name=author content="A dog">',
            '<meta name=description content="Ein Hund"><meta name=author content="A dog">',
        ),
        ("<p>A <b translate=no>red <i>dog</i></b> runs", "<p>Ein <b translate=no>red <i>dog</i></b> rennt"),
        ("<p translate=no title=dog>A dog<p>A cat", "<p translate=no title=dog>A dog<p>Ein Katze"),
        (
            "<ul class='a notranslate'><li>dog<li translate=yes>cat<li>dog</ul>cat",
            "<ul class='a notranslate'><li>dog<li translate=yes>Katze<li>dog</ul>Katze",
        ),
        (
            "<style>a { color: red }</style><script>open('<p>a dog')</script>dog",
            "<style>a { color: red }</style><script>open('<p>a dog')</script>Hund",
        ),
        ("<textarea placeholder='dog'>dog</textarea>", "<textarea placeholder='Hund'>dog</textarea>"),
        ("<p>A dog &lt;b&gt; &amp; a <code>cat</code>", "<p>Ein Hund &lt;b&gt; &amp; ein <code>cat</code>"),
        ("<html lang=en-US><p lang=en>dog <q lang=fr>a dog</q>", "<html lang=de><p lang=de>Hund <q lang=fr>a dog</q>"),
        ("<html dir=rtl>dog", '<html lang="de" dir=ltr>Hund'),
    ],
)
def test_html(source, written):
    assert fill(source, "html") == written


def test_a_page_in_arabic_runs_from_the_right():
    assert fill('<html lang="en">dog</html>', "html", target="ar") == '<html dir="rtl" lang="ar">Hund</html>'


def test_the_links_of_a_menu_are_no_sentence():
    assert seen("<nav><a href=a>Red dogs</a> <a href=b>Cats</a></nav>", "html") == ["Cats", "Red dogs"]


def test_a_heading_gets_no_full_stop():
    assert fill("<h1>dog</h1><p>dog.", "html", lambda text: "Hund.") == "<h1>Hund</h1><p>Hund."


def test_a_page_keeps_the_encoding_that_it_declares():
    translator = mt.Translator(ScriptedEngine(lambda text: f"{text} 犬"))
    page = "<meta charset=iso-8859-1><p>café"
    assert translator.translate_document(page.encode("cp1252"), "html").content == f"{page} &#29356;".encode("cp1252")


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ("---\ntitle: A dog\n---\n# A dog #\n", "---\ntitle: A dog\n---\n# Ein Hund #\n"),
        ("> - The red dog\r\n>   sees a cat.\r\n", "> - Der rot Hund\r\n>   sieht ein Katze.\r\n"),
        ("A ***red*** _dog_ ~~runs~~ `a dog`", "Ein ***rot*** _Hund_ ~~rennt~~ `a dog`"),
        ("```\na dog\n```\n\n    a dog\n\ndog", "```\na dog\n```\n\n    a dog\n\nHund"),
        ('A [red dog](dog.md "a cat") ![a cat](cat.png)', 'Ein [rot Hund](dog.md "ein Katze") ![ein Katze](cat.png)'),
        (
            "A [dog] and a [cat][].\n\n[dog]: a\n[cat]: b\n",
            "Ein [Hund][dog] und ein [Katze][cat].\n\n[dog]: a\n[cat]: b\n",
        ),
        ("| dog | `a\\|b` cat |\n|---|:-:|\n| dog | dog |\n", "| Hund | `a\\|b` Katze |\n|---|:-:|\n| Hund | Hund |\n"),
        ("- [ ] a dog\n\n[^dog]: A cat runs.\n", "- [ ] ein Hund\n\n[^dog]: Ein Katze rennt.\n"),
        ("> [!NOTE]\n> A dog\n\n:::tip a\nA cat\n:::\n", "> [!NOTE]\n> Ein Hund\n\n:::tip a\nEin Katze\n:::\n"),
        ("A dog $a + b$ runs\n\n$$\na\n$$\n", "Ein Hund $a + b$ rennt\n\n$$\na\n$$\n"),
        (
            'A <kbd>dog</kbd> <img alt="cat">\n\n<p title=dog>\nA dog\n</p>\n',
            'Ein <kbd>dog</kbd> <img alt="Katze">\n\n<p title="Hund">\nEin Hund\n</p>\n',
        ),
        ("A dog  \nA cat\\\ndog", "Ein Hund  \nEin Katze\\\nHund"),
    ],
)
def test_markdown(source, written):
    assert fill(source, "md") == written


def test_a_wrapped_paragraph_is_one_sentence():
    assert seen("1. The dog\n   sees a cat.\n", "md") == ["The dog sees a cat."]


def test_signs_are_escaped_only_where_they_would_be_markup():
    assert fill("dog", "md", lambda text: "2 * 3 [Hund]") == "2 * 3 [Hund]"
    assert fill("dog", "md", lambda text: "1. _Hund_") == "1\\. \\_Hund\\_"


def test_emphasis_that_signs_cannot_spell_is_written_as_tags():
    written = fill(
        "A **dog** runs", "md", lambda text: text.replace("A", "这").replace("dog", "「犬」").replace("runs", "跑")
    )
    assert written == "这<strong>「犬」</strong>跑"


def test_emphasis_in_a_plain_line_comes_through_any_model():
    assert (
        translate("A **red** dog, 2 * 3 * 4", lambda text: "Ein roter Hund, 2 * 3 * 4")
        == "Ein **roter** Hund, 2 * 3 * 4"
    )


def test_webvtt():
    source = (
        "WEBVTT\nLanguage: en\n\nSTYLE\n::cue { color: red }\n\nNOTE a dog\n\ndog\n00:01.000 --> 00:02.000 line:0\n"
        "<v.loud Red O'Dog>The dog\n\n00:02.000 --> 00:03.000\n"
        "<v.loud Red O'Dog>sees a cat.\n<v Cat>A dog &amp; a cat.\n"
    )
    written = source.replace(": en", ": de").replace("The dog", "Der Hund").replace("sees a cat", "sieht ein Katze")
    assert fill(source, "vtt") == written.replace("A dog &amp; a cat", "Ein Hund &amp; ein Katze")
    assert "The dog sees a cat." in seen(source, "vtt")


def test_another_voice_begins_another_sentence():
    cues = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>the dog\n\n00:02.000 --> 00:03.000\n<v B>the cat\n"
    assert seen(cues, "vtt") == ["the cat", "the dog"]
