"""The positions of linked words. `tests/training/test_directions.py` checks the links of a trained model."""

from hypothesis import example, given
from hypothesis import strategies as st

from mt import Translator
from mt.text.characters import WORD

PARTS = [
    "The dog", ". ", "。", "我的狗", "\n", "\r\n", "\r", "\t", " ", "▁", "é", "e\u0301", "😀", "<b>", "%s", "\x1c", "'",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=8).map("".join)


def test_each_character_of_a_script_without_spaces_is_a_word(untrained):
    links = Translator.load(untrained).word_links("It's my dog, Rex.", "我的狗Rex。")
    assert sorted({link.translation for link in links}) == [(0, 1), (1, 2), (2, 3), (3, 6)]
    assert {link.source for link in links} <= {(0, 4), (5, 7), (8, 11), (13, 16)}


def test_a_sentence_that_is_too_long_for_the_model_has_no_links(untrained):
    links = Translator.load(untrained).word_links("dog " * 99 + "\nA cat.", "Hund\nKatze")
    assert {link.translation for link in links} == {(5, 10)}


def test_links_join_whole_words_in_order(untrained):
    translator = Translator.load(untrained)

    @given(TEXTS, TEXTS)
    @example("...", "Hund")
    def check(source, translation):
        links = translator.word_links(source, translation)
        assert links == sorted(links, key=lambda link: (link.translation, link.source))
        for link in links:
            assert WORD.fullmatch(source[slice(*link.source)])
            assert WORD.fullmatch(translation[slice(*link.translation)])
            assert 0 < link.weight <= 1

    check()
