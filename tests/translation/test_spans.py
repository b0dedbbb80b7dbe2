import json
import string
from collections import Counter

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine, forgetful, translate, word_for_word

from mt import Translator
from mt.text.characters import CLOSING, OPENING, PLACEHOLDERS
from mt.text.spans import find_spans

S0, S1, S2, S3 = PLACEHOLDERS[:4]
PROTECTED = [
    "{name}", "{}", "{0:.2f}", "{{x}}", "{{ limit }}", "${x}", "%{count}",
    "%s", "%d", "%1$s", "%(n)d", "%.2f", "%-10s", "%lld", "%@", "%2$@", "%1", "%%", "%user%", "$HOME", "{% endif %}",
    "<br/>", '<a href="x?a=1&b=2" title="1 > 0">', "</ns:tag>", "<0>", "<input disabled>", "<!-- a. B -->",
    "&amp;", "&#8212;", "&#x1F600;", "&eacute;", "`x = {1}. Y`", "``a ` b``", "<code>rm -rf</code>",
    "https://example.com/a_(b)?c=%20d&e=f#g", "https://example.com/{id}/", "www.example.de", "example.org",
    "https://de.wikipedia.org/wiki/Müller", "https://zh.wikipedia.org/wiki/北京", "first.last+tag@mail.example.co.uk",
    "😀", "👍🏽", "👩‍👩‍👧", "🇩🇪", "❤️", "1️⃣", S0, PLACEHOLDERS[-1], "\\n",
    "[X7X]", "[X120X]", "$N$", "$user_name$", "$$", ":warning:", ":+1:", ":e-mail::100:",
]  # fmt: skip


@pytest.mark.parametrize("span", PROTECTED)
def test_a_span_is_found_whole_and_keeps_its_place(span):
    assert [found.text for found in find_spans(f"See ({span}), or {span}.")] == [span, span]
    assert translate(f"The dog sees {span} and a cat.") == f"Der Hund sieht {span} und ein Katze."


@pytest.mark.parametrize(
    "text",
    ["50% off", "a < b", "a < b and c > d", "x<3 and y>2", "100%sure", "20%-30%", "R&D; AT&T", "$5 or US$ 3.50",
     "meet @ 5", "e.g. this.", "%50 indirim", "50 % des Preises", "a { b", "[sic] (so)", "1/2 <= 3", "at 10:30:15",
     "a:b:c", "std::map::at", "Note: this: that"],
)  # fmt: skip
def test_ordinary_text_has_no_span(text):
    assert find_spans(text) == []


@pytest.mark.parametrize("source", ["The dog gives $2 and $1 a cat.", "The dog gives [X0X][X9X] $$ or $N$ a cat :+1:"])
def test_placeholders_survive_a_model_that_loses_them(source):
    def placeholders(text):
        return sorted(regex.findall(r"\$[\d$]|\$N\$|\[X\dX\]|:\+1:", text))

    assert placeholders(translate(source, lambda _: "Der Hund gibt es")) == placeholders(source)


def translated_message(message, engine):
    content = Translator(engine).translate_document(json.dumps({"key": message}).encode(), "json").content
    return json.loads(content)["key"]


def test_the_model_may_rewrite_a_price_but_not_a_numbered_placeholder():
    engine = ScriptedEngine(lambda text: regex.sub(r"\$([\d.]+)", r"\1 $", word_for_word(text)))
    assert engine.translate("The dog sees $5 and $1.50") == "Der Hund sieht 5 $ und 1.50 $"
    assert translated_message("The dog sees $2", engine) == "Der Hund sieht $2"
    assert translated_message("The dog sees $20", engine) == "Der Hund sieht 20 $"


@pytest.mark.parametrize("bar", [" | ", "|"])
def test_each_form_of_a_vue_plural_is_translated_on_its_own(bar):
    engine = ScriptedEngine(lambda text: word_for_word(text) + "|", characters=string.ascii_letters + " ")
    assert translated_message(bar.join(["one file", "{n} files"]), engine) == bar.join(["eine Datei", "{n} Dateien"])
    assert sorted(engine.seen) == ["one file", f"{S0} files"]


def test_an_address_ends_where_chinese_begins():
    found = find_spans("请访问https://example.com了解，或写信给a@example.com谢谢")
    assert [span.text for span in found] == ["https://example.com", "a@example.com"]


@pytest.mark.parametrize("placeholders", [True, False])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("The <b>red</b> dog runs.", "Der <b>rot</b> Hund rennt."),
        ("<b>The dog</b> sees <i>a cat</i>.", "<b>Der Hund</b> sieht <i>ein Katze</i>."),
        (
            "The <b><i>dog</i></b>, a <b>cat</b> <i>and</i> one",
            "Der <b><i>Hund</i></b>, ein <b>Katze</b> <i>und</i> eine",
        ),
        ("<p>The dog runs. A <b>{x}</b> sleeps.</p>", "<p>Der Hund rennt. Ein <b>{x}</b> schläft.</p>"),
        ("<b>The dog runs. A cat</b> sleeps.", "<b>Der Hund rennt. Ein Katze</b> schläft."),
        ('The dog ({a}) sees "%s" and “%d”.', 'Der Hund ({a}) sieht "%s" und “%d”.'),
        ("A v{n} file, {w}x{h}px and %d-bit", "Ein v{n} Datei, {w}x{h}px und %d-bit"),
        ("{name}'s dog: {n}", "{name}'s Hund: {n}"),
        ("🎉 The dog runs! 🎉🎉", "🎉 Der Hund rennt! 🎉🎉"),
        ("Open https://example.com/a.", "Öffnen https://example.com/a."),
        ("Open [the file](a.md) and a caf&eacute;.", "Öffnen [der Datei](a.md) und ein caf&eacute;."),
        ("The X1 sees {a} [red]", "Der X1 sieht {a} [rot]"),
    ],
)
def test_spacing_around_spans_is_restored(source, expected, placeholders):
    assert ScriptedEngine(placeholders=placeholders).translate(source) == expected


def test_the_model_sees_numbered_tokens_and_no_markup_at_the_edges():
    engine = ScriptedEngine()
    engine.translate(f"<i>😀 {{a}} sees a <b>dog</b>, and {S0}.</i>")
    assert engine.seen == [f"{S0} sees a {OPENING} dog {CLOSING}, and {S1}."]


def test_named_placeholders_may_move_but_unnumbered_ones_and_tags_may_not():
    def swap(_):
        return f"Von {S1} an {S0} hier"

    assert translate("To {a} from {b} here", swap) == "Von {b} an {a} hier"
    assert translate("To %1$s from %2$d here", swap) == "Von %2$d an %1$s hier"
    assert translate("To %s from %d here", swap) == "Von %s an %d hier"
    assert translate("To <b>a</b> here", swap) == "Von <b>an</b> hier"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("The dog sees {a} and a cat.", "Der Hund sieht {a} und ein Katze."),
        ("The <b>red dog</b> sees %s.", "Der <b>rot Hund</b> sieht %s."),
        ("%s sees a <i>cat</i>!", "%s sieht ein <i>Katze</i>!"),
    ],
)
def test_a_span_that_the_model_loses_is_placed_by_its_position(source, expected):
    assert translate(source, forgetful) == expected


def test_tags_that_the_model_leaves_empty_are_placed_again():
    assert translate("A <a>dog</a> runs.", lambda _: f"Ein Hund rennt {OPENING} {CLOSING}.") == "Ein <a>Hund</a> rennt."


def test_spans_that_the_model_repeats_or_invents_are_removed():
    assert translate("A {x} runs.", lambda _: f"Ein {S0} {S0} {S3} <b> %s rennt 😀 {{x}} da.") == "Ein {x} rennt da."
    assert translate("A dog runs.", lambda _: "Ein {{y}x} Hund rennt zu 50 %.") == "Ein Hund rennt zu 50 %."


def test_the_worked_example_of_repair():
    engine = ScriptedEngine(lambda _: f"Der Hund {OPENING} {CLOSING} gibt {S1} {S1} Katzen {S0} 😀.")
    assert engine.translate("The <b>dog</b> gives %s to %d cats.") == "Der <b>Hund</b> gibt %s Katzen %d."
    assert engine.seen == [f"The {OPENING} dog {CLOSING} gives {S0} to {S1} cats."]


def test_chinese_has_no_spaces_around_spans_except_addresses():
    engine = ScriptedEngine(lambda _: f"你好 {S0} ，请看 {OPENING} 这里 {CLOSING} 和 {S1}吧。", ("en", "zh"))
    assert engine.translate("Hi {a}, see <b>this</b> and http://a.com/x now.") == (
        "你好{a}，请看<b>这里</b>和 http://a.com/x 吧。"
    )


def test_more_spans_than_placeholder_tokens():
    source = " and ".join(f"{{v{number}}}" for number in range(40))
    assert translate(source) == source.replace("and", "und")


# The property tests count with patterns of their own, which know nothing of how the product finds spans.
FREE = [
    "{name}", "{{x}}", "${y}", "%1$s", "%(n)d", "&amp;", "`a b`", "😀", "https://example.com/p", "me@example.org", S0,
]  # fmt: skip
KNOWN = regex.compile("|".join([*map(regex.escape, FREE), "%[sd]", "</?[bi]>", f"[{PLACEHOLDERS}]"]))
words = st.sampled_from(["The", "dog", "runs.", "a", "cat,", "50% off", "a < b", "RED", "你好。", "Yes!", "(so)", "X1"])
phrases = st.recursive(
    words | st.sampled_from([*FREE, "%s", "%d"]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=5).map(" ".join)
        | st.builds("<{0}>{1}</{0}>".format, st.sampled_from("bi"), inner)
    ),
    max_leaves=25,
)
TOKENS = [f" {token}" for token in (S0, S1, OPENING, CLOSING)]
JUNK = [*FREE, *"%{}<>&`$@/.:s -[]\u200d\ufe0f", " ", "Hund", "b>", "X1", "X2", *TOKENS]
nonsense = st.lists(st.sampled_from(JUNK), max_size=14).map("".join)


def assert_intact(source, translation):
    wanted, found = KNOWN.findall(source), KNOWN.findall(translation)
    assert Counter(found) == Counter(wanted)
    assert [span for span in found if span not in FREE] == [span for span in wanted if span not in FREE]
    assert regex.findall(r"https://\S*?(?=[.,:;!?]*(?:[\s<]|$))", translation) == [FREE[8]] * source.count(FREE[8])
    assert translation.strip()


@settings(max_examples=400)
@given(phrases, nonsense, st.booleans())
def test_no_span_is_lost_doubled_or_changed_whatever_the_model_writes(source, output, placeholders):
    translation = ScriptedEngine(lambda _: f"Wort {output}", placeholders=placeholders).translate(source)
    assert_intact(source, translation)
    if "dog" in source:  # copying the source would be intact too
        assert "wort" in translation.lower()


@settings(max_examples=12)
@given(st.lists(phrases, min_size=4, max_size=4), st.sampled_from([{"beam": 2}, {"sample": True, "temperature": 5}]))
def test_no_span_is_lost_doubled_or_changed_by_an_untrained_model(untrained, sources, options):
    for source, translation in zip(sources, Translator.load(untrained).translate(sources, **options), strict=True):
        assert_intact(source, translation)


@settings(max_examples=300)
@given(
    st.text(st.sampled_from([*"ab. \t\n<>/{}%s&;`[]()\"'|:@AB1。你😀\u200d\u0301\u2028\r", S0]), max_size=40), nonsense
)
def test_any_text_keeps_its_spans_and_its_lines(source, output):
    translation = ScriptedEngine(lambda _: output, max_length=16).translate(source)
    clean = regex.sub("\u2028|\r(?!\n)", " ", source)
    assert sorted(span.text for span in find_spans(translation)) == sorted(span.text for span in find_spans(clean))
    assert translation.count("\n") == source.count("\n")
