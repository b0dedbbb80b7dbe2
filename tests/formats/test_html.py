"""HTML. A translated page works as its source did: its markup, forms, template and direction of writing."""

import html5lib
import pytest
from formats.filling import fill, seen
from translation.scripted import ScriptedEngine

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


def test_a_page_in_arabic_runs_right_to_left():
    assert fill('<html lang="en">dog</html>', "html", target="ar") == '<html dir="rtl" lang="ar">Hund</html>'


def test_the_links_of_a_menu_are_separate_sentences():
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
        ("<option selected>A dog</option>", '<option selected value="A dog">Ein Hund</option>'),
        ('<option> "dog" &amp;\n cat', '<option value="&quot;dog&quot; &amp; cat"> "Hund" &amp; Katze'),
        ("<datalist><option>dog<option>1<option>Tom", '<datalist><option value="dog">Hund<option>1<option>Tom'),
        ("<option>dog<optgroup label=cat>", '<option value="dog">Hund<optgroup label="Katze">'),
        ("<option><b>red</b> dog", '<option value="red dog"><b>rot</b> Hund'),
        ("<option value>dog<option :value=a>cat", "<option value>Hund<option :value=a>Katze"),
        ("<option>{{ n }} dog<option>cat", '<option>{{ n }} dog<option value="cat">Katze'),
        ("<input type=submit name=a value=dog title='dog'>", "<input type=submit name=a value=dog title='Hund'>"),
        ("<input type=button name=a value='dog'>", "<input type=button name=a value='Hund'>"),
    ],
)
def test_a_form_sends_the_same_values(source, written):
    assert fill(source, "html") == written


@pytest.mark.parametrize("attribute", ['translate=""', "translate", "TRANSLATE=Yes"])
def test_an_empty_translate_means_yes(attribute):
    page = f"<div translate=no><p {attribute}>dog<p translate=maybe>cat</div>"
    assert fill(page, "html") == page.replace("dog", "Hund")


@pytest.mark.parametrize(
    ("source", "sentences"),
    [
        ("<span>A dog sees </span><span>Tom</span><span> today</span>", ["A dog sees Tom today"]),
        ("<span>A</span> <span>Great Dane</span> <span>runs.</span>", ["A Great Dane runs."]),
        ("<span>A dog sees </span><span><a>Tom</a></span><span> too.</span>", ["A dog sees Tom too."]),
        ("<span>A dog r</span><span>uns</span><span>.</span>", ["A dog runs."]),
        ("A dog<br>\nsees a cat.<br>Dogs<br>Cats", ["A dog sees a cat.", "Cats", "Dogs"]),
        ("<span>Dogs</span><span>A cat runs.</span>", ["A cat runs.", "Dogs"]),
        ("<span>dogs</span> <span>cats</span>", ["cats", "dogs"]),
        ("<span>\n  Dogs\n</span><span>\n  Cats\n</span>", ["Cats", "Dogs"]),
        ("<span><a>Dogs</a> · <a>Cats</a></span>", ["Cats", "Dogs"]),
    ],
)
def test_spans_and_line_breaks_separate_items_but_do_not_cut_a_sentence(source, sentences):
    shown = ["".join(filter(str.isascii, sentence)) for sentence in seen(source, "html")]
    assert sorted(" ".join(sentence.split()) for sentence in shown) == sentences


def test_spans_keep_their_spaces():
    page = "<span>The </span><span>red</span><span> dog runs.</span>"
    assert fill(page, "html") == "<span>Der </span><span>rot</span><span> Hund rennt.</span>"


@pytest.mark.parametrize(
    "kept",
    [
        '<a href="/tags/dog">#<span>dog</span></a>',
        "<span><a>@<span>dog@cat.example</span></a></span>",
        "<a><s>#</s><b>dog</b></a>",
        "@<a>dog</a>",
        "#dog",
        "<a><span>https://</span><span>x.example/a</span><span>dog</span></a>",
        "<?php echo $a->dog; ?>",
        '<?= "?> a dog" ?>',
        '<%= a < b && "dog" %>',
        '{{ dog|default:"<b>" }}',
        "{{{ a > dog }}}",
        "${a < dog}",
        "{# a <b> dog #}",
        "{{!-- a }} dog --}}",
        "{% comment %}a dog{% endcomment %}",
        "<?php\n// it's a dog\nif ($a <b) { ?>",
    ],
)
def test_names_and_the_code_of_templates_stay(kept):
    assert fill(f"<p>A cat sees {kept} and runs", "html") == f"<p>Ein Katze sieht {kept} und rennt"


@pytest.mark.parametrize(
    "page",
    [
        '<input {% if n > 1 %}title="dog"{% endif %} <?php echo $a->b ?> alt="dog">dog',
        '<img alt="dog {{ _("a cat") }} <?= $a->b ?>">',
        "<{{ tag }} title='dog'>dog</{{ tag }}>",
        "{{#each a}}\n  dog\n{{else}}\n  dog\n{{/each}}",
        "<script>a = {{</script>dog <b>}}</b>",
        "---\nlayout: a cat\n---\n<p>dog<hr><?php a('<cat');",
        '<html lang="{{ lang }}" dir="{{ dir }}"><pre lang="python">a</pre>dog',
    ],
)
def test_a_template_changes_only_in_its_words(page):
    assert fill(page, "html") == page.replace("dog", "Hund")


@pytest.mark.parametrize(
    "statements",
    [("{% if n > 1 %}", "{% endif %}"), ("<% if n > 1 %>", "<% end %>"), ("<?php if ($n): ?>", "<?php } ?>")],
)
def test_no_word_leaves_its_condition(statements):
    assert seen("A dog runs {}on the beach{}.".format(*statements), "html") == ["A dog runs", "on the beach"]


@pytest.mark.parametrize(("source", "target", "old", "new"), [("en", "ar", "ltr", "rtl"), ("he", "de", "rtl", "ltr")])
@pytest.mark.parametrize("name", ["html", "md"])
def test_translated_elements_get_the_direction_of_the_target(name, source, target, old, new):
    page = (
        '<div dir={0}>\n\ndog\n\n<p dir={0} style="direction: {0}"><b>dog</b></p><p dir={1}>+1 555</p>'
        "<p dir={1}>a@b.org</p><pre dir={1}>a</pre><input dir={1}><p dir={1} lang=fr>a</p><p dir=auto>dog</div>"
    )
    translator = mt.Translator(ScriptedEngine(languages=(source, target)))
    written = translator.translate_document(page.format(old, old).encode(), name).content.decode()
    assert written == page.format(new, old).replace("dog", "Hund")


def test_a_page_without_its_html_tag_is_labelled_at_its_body():
    assert fill("<body>dog", "html", target="ar") == '<body lang="ar" dir="rtl">Hund'


@pytest.mark.parametrize("start", ["<!DOCTYPE html>", "<html>", "<html><head><title>1</title></head>", "\ufeff<html>"])
def test_a_browser_reads_a_page_that_declared_no_encoding(start):
    written = fill(f"{start}<p>open</p>", "html").encode()
    assert html5lib.parse(written, namespaceHTMLElements=False, useChardet=False).findtext(".//p") == "öffnen"


@pytest.mark.parametrize("page", ["<p>open", '<head><meta charset="{{ charset }}"><p>open', "<head><p>dog"])
def test_no_encoding_is_declared_without_need(page):
    assert fill(page, "html") == page.replace("open", "öffnen").replace("dog", "Hund")
