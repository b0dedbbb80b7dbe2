"""Encodings and line ends, through parallel text."""

import bz2
import gzip
import io
import lzma
import os
import threading
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.files.text import read_lines, read_text, stream_lines
from mt.settings.schema import DataSettings


def lines(pairs, side, end="\n"):
    return "".join(pair[side] + end for pair in pairs)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "cr-doubled": lambda text: text.replace("\n", "\r\r\n"),
    "cr-then-lf": lambda text: text[:-1].replace("\n", "\r") + "\n",
    "mixed-ends": lambda text: text.replace("\n", "\r\n", 2),
    "no-last-end": lambda text: text[:-1],
    "blank-tail": lambda text: text + "\n \n",
    "boms": lambda text: "\ufeff" + text.replace("\n", "\n\ufeff"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    **{f"stray-{ord(mark):x}": lambda text, m=mark: text.replace(" ", m, 1) for mark in "\r\t\x0c\x85\u2028"},
    **{name: lambda text, n=name: text.encode(n) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    **{way.__name__: lambda text, w=way: w.compress(text.encode()) for way in (gzip, bz2, lzma)},
}


@pytest.mark.parametrize("way", SAVED)
def test_one_side_saved_another_way_reads_the_same(way, write, survey, pairs):
    write("c.en", lines(pairs, 0))
    write("c.de", SAVED[way](lines(pairs, 1)))
    assert survey("c")["pairs"] == pairs


LEGACY = [
    ("de", "cp1252", ["Die Fähre geht um zwölf.", "Er schließt die große Tür."]),
    ("fr", "cp1252", ["Où est la forêt ?", "Ça coûte déjà très cher, l’été."]),
    ("fr", "cp1252", ["Un café, merci.", "Bonjour tout le monde."]),
    ("fr", "cp1252", ["café", "thé"]),
    ("en", "cp1252", ["He said “no” and left.", "It’s the dog’s bowl – “his”, I mean."]),
    (
        "tr",
        "cp1254",
        [
            "Feribot öğlen kalkıyor.",
            "Büyük kapıyı kapatıp bahçeye çıkıyor, çünkü çalışmak için başka bir şey kalmadığını düşünüyor.",
        ],
    ),
    (
        "lt",
        "cp1257",
        [
            "Keltas išplaukia iš uosto prieš vidurdienį, o žmonės grįžta į savo šalį vėliau, nes jų kelionė ilga.",
            "Jis uždaro dideles duris ir sako „ačiū“.",
        ],
    ),
    ("el", "cp1253", ["Το πλοίο φεύγει το μεσημέρι.", "Κλείνει τη μεγάλη πόρτα."]),
    ("he", "cp1255", ["המעבורת יוצאת בצהריים.", "הוא סוגר את הדלת הגדולה."]),
    ("ar", "cp1256", ["تغادر العبارة عند الظهر.", "يغلق الباب الكبير."]),
    ("th", "cp874", ["เรือออกตอนเที่ยง", "เขาปิดประตูบานใหญ่"]),
    ("ko", "cp949", ["배는 정오에 떠납니다.", "그는 큰 문을 닫습니다."]),
    ("zh-TW", "cp950", ["渡輪中午出發。", "他把那扇大門關上了。"]),
    (
        "pl",
        "cp1250",
        [
            "Prom odpływa w południe, więc możesz jeszcze zostać, jeśli będą się śpieszyć i mają własną łódź.",
            "Zamknął duże drzwi i usiadł na ławce, żeby zjeść.",
        ],
    ),
    ("ru", "cp1251", ["Паром уходит в полдень.", "Он закрывает большую дверь."]),
    ("ru", "koi8-r", ["Паром уходит в полдень.", "Он закрывает большую дверь."]),
    ("zh", "gb18030", ["渡轮中午出发。", "他把那扇大门关上了。"]),
    ("ja", "shift_jis", ["フェリーは正午に出ます。", "彼は大きな扉を閉めます。"]),
]


@pytest.mark.parametrize(("language", "encoding", "texts"), LEGACY)
def test_a_clear_legacy_encoding_is_read_with_a_notice(language, encoding, texts, write, survey):
    write("c.sv", "The ferry leaves at noon.\nHe closes the big door.\n")
    write(f"c.{language}", "\n".join(texts).encode(encoding))
    report = survey("c", s="sv", t=language)
    assert [target for _, target in report["pairs"]] == texts
    assert f"c.{language} is not UTF-8" in report["notices"][0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("naïve", "cp1252"), ("A naïve man.", "cp1252"), ("Prom odpływa.", "cp1250"), ("Ye' dör bua'ë", "mac-roman")],
)
def test_too_little_text_to_guess_from_asks_for_the_encoding(text, encoding, write):
    write("c.txt", f"Hello.\n{text}\n".encode(encoding))
    with pytest.raises(MtError, match=r"c\.txt, line 2: .*--encoding"):
        list(read_lines(Path("c.txt")))
    assert list(read_lines(Path("c.txt"), encoding)) == ["Hello.", text]


@pytest.mark.parametrize(
    "word", ["Mädchen", "été là", "it’s", "¿y", "£5", "Привет", "ελληνικά", "مرحبا", "日本語です", "łódź"]
)
def test_utf8_in_a_file_whose_code_page_was_guessed_names_both_lines(word, write):
    start = "Hallo.\nDie Fähre geht um zwölf.\nEr schließt die große Tür.\n".encode("cp1252")
    write("c.de", start + b"Guten Tag.\n" * 60_000 + f"Ein {word}.\n".encode())
    with pytest.raises(MtError, match=r"c\.de, line 60004: .* is written in UTF-8, but line 2 is not"):
        list(read_lines(Path("c.de")))


def test_a_legacy_encoding_is_found_after_a_long_plain_start(write):
    write("c.de", b"Guten Tag.\n" * 60_000 + "Die Fähre geht um zwölf.\n".encode("cp1252"))
    assert list(read_lines(Path("c.de")))[-1] == "Die Fähre geht um zwölf."


@pytest.mark.parametrize(
    "content",
    [
        "Fähre\nzwölf\n".encode() + b"gro\xdfe\n",  # UTF-8 with one line from elsewhere
        b"Tag\nBuch\n" + b"gro\xdfe T\xfcr \xe4\xf6\xfc\n" + "Fähre\n".encode(),  # and mostly from elsewhere
        b"Tag\nBuch\nF\xc3\xa4hre um zw\xc3\xfflf\n",  # the only valid non-ASCII letter is on the broken line
        b"Tag\nBuch\nF\xc3hre\n",  # half a character
        b"Tag\nBuch\n\x8f\xf0\xa2\xd7\xfe\xb1\xe6\x9c\n",  # nothing recognisable
        b"Tag\rBuch\r\xff\r",
    ],
)
def test_broken_bytes_are_an_error_that_names_the_line(content, write, refusal):
    write("c.en", "a\nb\nc\nd\n")
    write("c.de", content)
    message = refusal("c")
    assert "c.de, line 3" in message and "--encoding" in message


def test_a_broken_byte_far_into_a_file(write):
    write("c.de", "Fähre\n".encode() * 90_000 + b"T\xfcr\n")
    with pytest.raises(MtError, match="line 90001"):
        list(read_lines(Path("c.de")))


@pytest.mark.parametrize("encoding", ["cp437", "utf-16-be"])
def test_the_encoding_option_leaves_a_utf8_file_alone(encoding, write, survey):
    write("c.en", "A naïve café\n")
    write("c.de", "Ein süßes Lokal\n".encode(encoding))
    assert survey("c", "--encoding", encoding)["pairs"] == [("A naïve café", "Ein süßes Lokal")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("given", [None, "cp1252"])
def test_a_text_may_start_like_a_picture(encoding, given, write):
    texts = ["BMW baut schöne Wagen für die Straße.", "Die Fähre geht um zwölf."]
    write("c.de", "\n".join(texts).encode(encoding))
    assert list(read_lines(Path("c.de"), given)) == texts


def test_the_encoding_option_yields_to_a_bom_and_to_utf8_that_comes_late(write, survey):
    write("c.en", "Yes\n" * 90_000 + "Привет всем\n")
    write("c.de", ("Ja\n" * 90_000 + "Grüße\n").encode("utf-16"))
    report = survey("c", "--encoding", "cp1252")
    assert report["pairs"][-1] == ("Привет всем", "Grüße")
    assert "c.en is valid UTF-8" in report["notices"][0]


def test_a_stream_may_turn_out_to_be_in_a_code_page():
    stream = Dribble(b"Guten Tag.\n", b"Die F\xe4", b"hre geht um zw\xf6lf.\n", b"Danke.\n")
    found = stream_lines(stream, "stdin")
    assert (next(found), next(found), len(stream.chunks)) == ("Guten Tag.", "Die Fähre geht um zwölf.", 1)


@pytest.mark.parametrize("name", ["klingon", "hex", "idna", "unicode_escape"])
def test_an_unknown_encoding(name, write, refusal):
    assert "no such encoding" in refusal(write("c.tsv", "a\tb\n"), "--encoding", name)


def test_unequal_line_counts_name_both(write, refusal, pairs):
    write("c.en", lines(pairs[:2], 0))
    write("c.de", lines(pairs, 1))
    assert "c.en has 2 lines, but c.de has 4" in refusal("c")


def test_blank_lines_drop_their_pair_and_shift_nothing(write, survey, pairs):
    write("c.en", lines([pairs[0], ("\u200b ", ""), *pairs[2:]], 0))
    write("c.de", lines([*pairs[:2], ("", ""), pairs[3]], 1))
    report = survey("c")
    assert (report["pairs"], report["dropped"]["empty"]) == ([pairs[0], pairs[3]], 2)


def test_test_data_is_only_decoded(write):
    texts = [" two  spaces\t", "", "a\u0308\u2028\x85\xa0", "same", "same"]
    write("c.en", "\ufeff" + "\r\n".join(texts))
    write("c.de", "\n".join(texts).encode("utf-16"))
    found = read_pairs("c", DataSettings(source_lang="en", target_lang="de"), "test")
    assert [pair[:2] for pair in found] == list(zip(texts, texts, strict=True))
    assert read_text(Path("c.en")) == "\n".join(texts) + "\n"


class Dribble(io.RawIOBase):
    def __init__(self, *chunks):
        self.chunks = list(chunks)

    def read(self, size=-1):
        return self.chunks.pop(0) if self.chunks else b""


def test_a_stream_yields_a_line_before_the_next_arrives():
    stream = Dribble(b"a\n", "für\r\n".encode(), b"c\n")
    found = stream_lines(stream, "stdin")
    assert (next(found), len(stream.chunks)) == ("a", 2)
    assert (next(found), len(stream.chunks)) == ("für", 1)


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"), max_size=8), max_size=5),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.integers(1, 7),
)
def test_lines_do_not_depend_on_how_a_stream_is_cut(texts, end, encoding, size):
    content = "".join(text + end for text in texts).encode(encoding)
    stream = Dribble(*(content[start : start + size] for start in range(0, len(content), size)))
    assert list(stream_lines(stream, "stdin")) == texts


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_as_data(write, survey, pairs):
    os.mkfifo("pipe")
    content = "".join("\t".join(pair) + "\n" for pair in pairs)
    threading.Thread(target=write, args=("pipe", content), daemon=True).start()
    assert survey("pipe")["pairs"] == pairs
