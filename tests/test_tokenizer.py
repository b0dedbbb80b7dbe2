from helpers import sample_lines, sample_tokenizer
from hypothesis import example, given
from hypothesis import strategies as st

from mt.text.characters import PLACEHOLDERS
from mt.tokenizers.base import SPECIAL_PIECES, Tokenizer
from mt.tokenizers.joint import train_tokenizer

WORDS = st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Zl", "Zp"], exclude_characters=" \U0010ffff"), min_size=1
)


@given(st.lists(WORDS, min_size=1, max_size=4).map(" ".join))
@example("你好，世界！（真的？）… 👩‍👩‍👧 x² a\u00a0b می\u200cخواهم ▁ </s> <pad> <unk> <0x0A>")
def test_nothing_is_lost(text):
    tokenizer = sample_tokenizer()
    (ids,) = tokenizer.encode_untagged([text])
    assert tokenizer.decode(ids) == text
    assert not {tokenizer.eos_id, tokenizer.pad_id, tokenizer.unk_id} & set(ids)


@given(st.lists(st.integers(0, 300)))
def test_no_ids_spell_a_line_end(ids):
    assert len(f"a{sample_tokenizer().decode(ids)}b".splitlines()) == 1


def test_each_placeholder_is_one_piece():
    tokenizer = sample_tokenizer()
    assert tokenizer.encode_untagged([" ".join(PLACEHOLDERS)]) == [list(tokenizer.placeholders.ids)]
    assert len(tokenizer.placeholders.ids) == 16


def test_the_size_fits_the_corpus():
    assert len(train_tokenizer(sample_lines("valid.en")[:20], 32_000)) < 1000
    chinese = ["".join(chr(0x4E00 + (line * 7 + place) % 3000) for place in range(20)) for line in range(900)]
    tokenizer = train_tokenizer(chinese, 1000)
    assert len(tokenizer) > 3000
    assert len(tokenizer.encode_untagged(chinese[:1])[0]) <= 21


def test_a_doubled_letter_is_no_stutter_in_a_vocabulary_of_bytes():
    class Bytes(Tokenizer):
        encode_untagged = encode_target = _with_markers = None

    assert not Bytes({}, [*SPECIAL_PIECES, *(f"<0x{byte:02X}>" for byte in range(256))], None).word_ids
    assert sample_tokenizer().ids["l"] in sample_tokenizer().word_ids
