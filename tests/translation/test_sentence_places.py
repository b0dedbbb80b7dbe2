"""The sentences that the page shows are those that a whole text is translated in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine

from mt.text.sentence_places import sentence_places

PIECES = ["The dog sleeps.", "A <b>cat</b> runs!", "Open a.txt", "12:30", "(A dog runs.)", "😀", "https://example.org"]
GAPS = [" ", "\n", "\n\n- ", "\t", " </p><p> "]


def sentences(text):
    return [text[start:end] for start, end in sentence_places(text, "en")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. Dr. Lee runs. 😀\n\n- <b>A dog.</b> 12", ["Dr. Lee runs.", "A dog."]),
        ("See [one. Two](http://a.org/b) now. Go.", ["See [one. Two](http://a.org/b) now.", "Go."]),
        ("{n, plural, one {A dog} other {# dogs}}", ["{n, plural, one {A dog} other {# dogs}}"]),
        (" 12:30 ", []),
    ],
)
def test_the_places(text, expected):
    assert sentences(text) == expected


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)), max_size=6))
def test_translating_each_place_alone_gives_the_translation_of_the_whole(parts):
    engine = ScriptedEngine()
    text = "".join(piece + gap for piece, gap in parts) + "A file."
    joined = text
    for start, end in reversed(sentence_places(text, "en")):
        joined = joined[:start] + engine.translate(text[start:end]) + joined[end:]
    assert joined == engine.translate(text)
