"""Finding each pair of languages in the data, and keeping what is held out apart from all of them."""

from pathlib import Path

import pytest

from mt.corpus.corpus import Corpora
from mt.corpus.prepare import fingerprint, prepare_corpora
from mt.errors import MtError
from mt.settings.schema import CleaningSettings, DataSettings
from mt.text.direction import Direction


def lines(language, numbers):
    return "".join(f"{language} sentence {number}\n" for number in numbers)


def table(*languages, numbers=range(40), header=True):
    rows = ["\t".join(f"{code} sentence {number}" for code in languages) for number in numbers]
    return "".join(f"{row}\n" for row in ["\t".join(languages)] * header + rows)


def prepare(*train, source_lang="en", target_lang="de,fr", **others):
    data = DataSettings(train=list(train), source_lang=source_lang, target_lang=target_lang, **others)
    corpora = prepare_corpora(data, CleaningSettings(), Path("prepared"))
    assert Corpora.open(Path("prepared")) == corpora
    for direction in corpora.directions:
        for source, target in [*corpora.pairs(direction), *corpora.valid(direction)]:
            assert source.split() == [direction.source, "sentence", target.split()[2]]
            assert target.split()[0] == direction.target
    return corpora


def names(corpora):
    return [str(direction) for direction in corpora.directions]


@pytest.fixture
def folders(write):
    """A folder for each language, of which only the first has validation files."""
    for folder, split, numbers in [
        ("de", "train", range(40)),
        ("de", "dev", range(38, 45)),
        ("fr", "train", range(60)),
    ]:
        Path("data", folder).mkdir(parents=True, exist_ok=True)
        for language in ("en", folder):
            write(f"data/{folder}/{split}.{language}", lines(language, numbers))


def test_a_folder_of_folders_gives_each_direction_its_own_splits(folders):
    corpora = prepare("data", valid="data", two_way=True)
    assert names(corpora) == ["en-de", "en-fr", "de-en", "fr-en"]
    german, french = corpora.parallel
    assert (german.held_out, len(german.valid), french.held_out) == (False, 7, True)
    held_out = {source for corpus in corpora.parallel for source, _ in corpus.valid}
    assert not held_out & {source for corpus in corpora.parallel for source, _ in corpus.pairs()}
    assert french.dropped["overlap"] == 7


def test_several_sources_hold_out_the_same_sentences_of_the_language_that_they_share(write):
    write("all.tsv", table("de", "fr", "en"))
    corpora = prepare("all.tsv", source_lang="de,fr", target_lang="en")
    assert names(corpora) == ["de-en", "fr-en"]
    german, french = ({target for _, target in corpus.valid} for corpus in corpora.parallel)
    assert german == french
    assert [corpus.size for corpus in corpora.parallel] == [38, 38]


def test_each_file_serves_the_languages_that_it_names_and_a_pair_without_data_is_left_out(write):
    write("a.tsv", table("de", "en"))
    write("en-fr.tsv", table("en", "fr", header=False))
    write("b.tsv", table("en", "de", numbers=range(50, 60)))
    corpora = prepare("a.tsv", "en-fr.tsv", "b.tsv", source_lang="en,de", target_lang="en,de,fr")
    assert names(corpora) == ["en-de", "en-fr", "de-en"]
    assert corpora.of(Direction("de", "en")).train_names == ["a.tsv", "b.tsv"]


def test_tables_in_one_folder_are_told_apart_by_their_names(write):
    Path("data").mkdir()
    for language in ("de", "fr"):
        write(f"data/train.en-{language}.tsv", table("en", language, header=False))
    assert names(prepare("data")) == ["en-de", "en-fr"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (table("en", "de", header=False), "does not say which languages it contains: it could be en-de or en-fr"),
        (table("en", "de"), "has no pairs with fr. It has: en-de"),
        (table("es", "it"), "none of the directions en-de, en-fr"),
    ],
)
def test_data_that_does_not_settle_the_languages_is_refused(content, words, write):
    write("a.tsv", content)
    with pytest.raises(MtError, match=words):
        prepare("a.tsv")


def test_monolingual_text_is_cleaned_and_never_holds_what_is_validated_or_tested(folders, write):
    write("test.tsv", table("en", "de", numbers=[90]))
    text = "Grüße\r\n\r\nde sentence 44\r\nde  sentence 90\r\nGrüße\r\n" + "lang " * 300 + "\r\nde sentence 1"
    Path("mono.txt").write_bytes(text.encode("utf-16"))
    corpora = prepare("data", valid="data", test="test.tsv", target_lang="de", mono=["deu=mono.txt"])
    (text,) = corpora.monolingual
    assert (text.language, list(text.lines())) == ("de", ["Grüße", "de sentence 1"])
    assert "overlap: 2" in text.message


def test_other_monolingual_text_is_other_data(folders, write):
    data = DataSettings(train=["data"], source_lang="en", target_lang="de", mono=["de=mono.txt"])
    seen = set()
    for text in ("Eins\n", "Zwei\n"):
        write("mono.txt", text)
        seen |= {fingerprint(data, CleaningSettings()), prepare_corpora(data, CleaningSettings(), Path("p")).digest}
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("mono", "words"),
    [("en=empty.txt", "or add --two-way"), ("de=none.txt", "is not a file"), ("de=empty.txt", "has no lines")],
)
def test_useless_monolingual_text_is_refused(mono, words, folders, write):
    write("empty.txt", "\n \n")
    with pytest.raises(MtError, match=words):
        prepare("data", mono=[mono])
