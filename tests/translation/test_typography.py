"""The model sees the variant of a quote or a dash that it was trained on."""

import string
from collections import Counter

import pytest
from translation.scripted import ScriptedEngine

from mt.text.typography import without_rare_forms


def seen(text, characters=string.printable, source_lang="en", **options):
    engine = ScriptedEngine(languages=(source_lang, "de"), characters=characters)
    engine.tokenizer.ids |= {f"▁{quote}": 300 for quote in '"“'}  # A model is shown only the quotes that it knows well.
    engine.translate(text, **options)
    return " ".join(engine.seen)


@pytest.mark.parametrize(
    "typed",
    [
        "The dog’s “file” runs - fast",
        "The dog´s „file“ runs – fast",
        "The dog`s «file» runs — fast",
        'The do\u00adg\'s "file" ru&shy;ns - fa\u200bst',
        'The\u00a0dog\'s "ﬁle" runs\u2009- ｆａｓｔ',
    ],
)
def test_a_model_of_plain_text_is_shown_plain_text(typed):
    assert seen(typed) == 'The dog\'s "file" runs - fast'
    assert seen(typed, raw=True) != 'The dog\'s "file" runs - fast'


def test_a_model_of_typeset_text_is_shown_that():
    assert seen('The dog\'s "file" runs', f"{string.ascii_letters} ’“”") == "The dog’s “file” runs"


@pytest.mark.parametrize(
    ("language", "text"),
    [("fa", "من می\u200cخواهم"), ("si", "ශ්\u200dරී ලංකා"), ("uz", "oʻzbek maʼno"), ("gn", "ha’e ka’a")],
)
def test_what_belongs_to_a_spelling_is_kept(language, text):
    assert seen(text, text, language) == text


def test_a_form_that_the_corpus_hardly_has_is_not_known():
    assert without_rare_forms(Counter("a" + "'" * 50 + "’" + "“”" * 3 + '"' * 5)) == "\"'a“”"


@pytest.mark.parametrize(("output", "capitals"), [("Ο σκύλος τρέχει", "Ο ΣΚΥΛΟΣ ΤΡΕΧΕΙ"), ("το τσάι", "ΤΟ ΤΣΑΪ")])
def test_greek_capitals_lose_their_accents(output, capitals):
    assert ScriptedEngine(lambda _: output, ("en", "el")).translate("THE DOG RUNS") == capitals
