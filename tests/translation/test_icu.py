"""ICU messages: the branches are translated, and the syntax around them (the frame) is kept."""

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine, translate

from mt import MtError, Translator

DOGS = "{n, plural, one {# dog} other {# files}}"


def into(language, text):
    return ScriptedEngine(languages=("en", language)).translate(text)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"The cat sees {DOGS}.", "Der Katze sieht {n, plural, one {# Hund} other {# Dateien}}."),
        (
            "{n,plural,offset:1 =0{A cat} one{{a} and # dog} other{{a} and # files}}",
            "{n,plural,offset:1 =0{Ein Katze} one{{a} und # Hund} other{{a} und # Dateien}}",
        ),
        (
            f"{{g, select,\n  dog {{The dog sees {DOGS}}}\n  other {{a cat}}\n}}",
            "{g, select,\n  dog {Der Hund sieht {n, plural, one {# Hund} other {# Dateien}}}\n  other {ein Katze}\n}",
        ),
        ("{g, select, other {a '{'dog}}", "{g, select, other {ein '{' Hund}}"),
        (
            "{g, select, a {} other {a dog on {d, date, short}}}",
            "{g, select, a {} other {ein Hund on {d, date, short}}}",
        ),
    ],
)
def test_branches_are_translated_at_any_depth(source, expected):
    assert translate(source) == expected


@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        ("ja", DOGS, "{n, plural, other {# Dateien}}"),
        ("ru", DOGS, "{n, plural, one {# Hund} few {# Dateien} many {# Dateien} other {# Dateien}}"),
        ("ja", DOGS.replace("# dog", "a dog"), "{n, plural, =1 {ein Hund} other {# Dateien}}"),
        ("de", "{n, selectordinal, one {# dog} two {# cat} other {# file}}", "{n, selectordinal, other {# Datei}}"),
    ],
)
def test_a_plural_gets_the_categories_of_the_target_language(language, source, expected):
    assert into(language, source) == expected


def test_a_singular_without_its_number_is_not_used_for_21():
    assert "=1 {ein Hund} one {# Dateien}" in into("ru", DOGS.replace("# dog", "a dog"))


def test_a_malformed_message_is_kept_and_does_not_count_as_translated():
    (result,) = Translator(ScriptedEngine()).translate_segments("{n, plural, one {a dog} other}")
    assert result.translation == result.source
    assert result.flags[0].startswith("copy: ")


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(MtError, match="limit of 100 choices"):
        translate("{g, select, other {" * 500 + "a dog" + "}}" * 500)


def choice(kind, selectors, texts):
    return f"{{v, {kind}, {' '.join(f'{name} {{{text}}}' for name, text in zip(selectors, texts, strict=True))}}}"


messages = st.recursive(
    st.sampled_from(["A dog runs.", "the {name} cat", "a <b>red</b> dog", "it's a dog"]),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map(lambda texts: choice("select", ["male", "other"], texts)),
        st.tuples(inner, inner).map(lambda texts: choice("plural", ["one", "other"], [f"# {text}" for text in texts])),
        st.tuples(inner, inner).map(" and ".join).filter(lambda text: text.count("{") < 3),
        inner.map("The cat sees {}".format).filter(lambda text: "{name}" not in text),
    ),
    max_leaves=6,
).filter(lambda text: "{v, " in text)
FRAME = regex.compile(r"\{v, \w+,|(?:male|one|other) \{|\{name\}|</?b>|[{}#]")


def assert_same_frame(source, translation):
    assert sorted(FRAME.findall(translation)) == sorted(FRAME.findall(source))
    assert not regex.search("'[{}#]", translation)  # an apostrophe there would quote the frame


@settings(max_examples=200)
@given(messages, st.text("{}#' ,ab", max_size=10))
def test_the_frame_is_kept_whatever_the_model_writes(source, junk):
    translation = translate(source, lambda _: f"Wort {junk}")
    assert_same_frame(source, translation)
    assert "dog" not in translation and "cat" not in translation


@settings(max_examples=10)
@given(st.lists(messages, min_size=3, max_size=3))
def test_the_frame_is_kept_by_an_untrained_model(untrained, sources):
    translations = Translator.load(untrained).translate(sources, sample=True, temperature=5)
    for source, translation in zip(sources, translations, strict=True):
        assert_same_frame(source, translation)
