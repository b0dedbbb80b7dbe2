"""Cleaning, the held-out set, and the warnings about a whole corpus."""

import gzip
import json
import random
import re
from pathlib import Path

import pytest
from helpers import run_mt

from mt.corpus.cleaning import DropReason
from mt.corpus.corpus import Corpora, Corpus
from mt.corpus.prepare import fingerprint, prepare_corpora
from mt.errors import MtError
from mt.settings.schema import CleaningSettings, DataSettings


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def settings(*train, **others):
    return DataSettings(train=list(train), source_lang="en", target_lang="de", **others)


def prepare(*train, rules=None, folder="prepared", **others):
    (corpus,) = prepare_corpora(settings(*train, **others), rules or CleaningSettings(), Path(folder)).parallel
    return corpus


def numbered(count):
    return [(f"Sentence {number}", f"Satz {number}") for number in range(count)]


BAD_PAIRS = {
    "empty": ("Alone", " "),
    "duplicates": ("Sentence  0", "Satz 0"),
    "copies": ("Click here", "Click here"),
    "too_long": ("word " * 300 + "end", "Wort " * 300 + "Ende"),
    "ratio": ("Yes.", "Das ist ein Satz, der mit dem anderen ganz und gar nichts zu tun hat."),
    "overlap": ("Tested", "Geprüft"),
}


@pytest.mark.parametrize("off", [None, *BAD_PAIRS])
def test_each_rule_drops_its_pair_and_can_be_turned_off(off, write):
    write("a.tsv", tsv(numbered(3)))
    write("b.tsv", tsv(BAD_PAIRS.values()))
    write("valid.tsv", "Checked\tKontrolliert\nHalf\t\n")
    write("test.tsv", " Tested \tGetestet\n")
    rules = CleaningSettings(**({off: False} if off else {}))
    corpus = prepare("a.tsv", "b.tsv", valid="valid.tsv", test="test.tsv", rules=rules)
    dropped = [json.loads(line) for line in corpus.dropped_file.read_bytes().splitlines()]
    expected = [(reason, "b.tsv", line) for line, reason in enumerate(BAD_PAIRS, 1) if reason != off]
    assert [(row["reason"], row["file"], row["line"]) for row in dropped] == [("empty", "valid.tsv", 2), *expected]
    assert corpus.size == len(list(corpus.pairs())) == 3 + bool(off)
    assert (corpus.valid, corpus.test) == ([("Checked", "Kontrolliert")], [(" Tested ", "Getestet")])
    assert f"Dropped {len(expected)} of 9 pairs" in "\n".join(corpus.messages)
    assert Corpus.open(corpus.folder) == corpus


def test_a_pair_that_is_dropped_later_keeps_its_file_and_line(write):
    write("a.tsv", tsv([BAD_PAIRS["empty"], *numbered(2)]))
    write("b.tsv", tsv(numbered(4)))
    prepare("a.tsv", "b.tsv", valid=write("valid.tsv", "Yes\tJa"))
    (corpus,) = Corpora.open(Path("prepared").rename("moved")).parallel
    rows = [json.loads(line) for line in corpus.dropped_lines([1, 2], "too_long")]
    assert [(row["file"], row["line"], row["target"]) for row in rows] == [
        ("a.tsv", 3, "Satz 1"),
        ("b.tsv", 3, "Satz 2"),
    ]
    assert list(corpus.dropped_lines([], "too_long")) == []


def test_every_rule_has_its_setting():
    assert list(DropReason) == list(CleaningSettings.model_fields)


def test_a_prepared_corpus_keeps_facts_and_puts_them_into_words(write):
    prepare(write("c.tsv", tsv([*numbered(3), ("a", "b", "c")])), valid=write("v.tsv", "en\tde\nYes\tJa\nNo\t\n"))
    messages = Corpora.open(Path("prepared")).messages
    assert messages[2] not in Path("prepared/0/corpus.json").read_text()
    assert messages[:2] == [
        "Validation data: 2 pairs in v.tsv (TSV, UTF-8).",
        "Validation leaves out 1 pair with an empty side.",
    ]
    assert messages[2].startswith("c.tsv has no header")
    assert messages[3].startswith("Warning: c.tsv, line 4, has 3 cells")
    assert messages[4:] == [
        "Training data: 3 pairs in c.tsv (TSV, UTF-8); others are skipped (extra_cells: 1).",
        "Training on 3 pairs, and validating on 1.",
    ]


def test_the_ratio_is_fair_to_dense_scripts_and_short_phrases(write, survey):
    rows = [
        ("The government announced new measures to protect the environment.", "政府宣布了新的环保措施。"),
        ("The Ministry of Foreign Affairs of the country", "外務省"),
        ("Frequently asked questions", "FAQ"),
        ("I", "わたくし"),
    ]
    assert survey(write("c.tsv", tsv(rows)), t="ja")["pairs"] == rows


def test_mt_data_reports_and_takes_a_rule_off(write, survey):
    write("c.tsv", tsv([*numbered(3), BAD_PAIRS["copies"]]))
    assert survey("c.tsv", "--set", "cleaning.copies=false")["kept"] == 4
    assert survey("c.tsv")["lengths"]["source"][:3] == [0, 3, 0]
    shown = run_mt("data", "c.tsv", "-s", "en", "-t", "de").stdout
    for line in ("Format +TSV", "Encoding +UTF-8", r"Dropped +1 \(copies: 1\)", "10-19 +#+ 3", r"Line 4, dropped"):
        assert re.search(line, shown)


@pytest.mark.parametrize(("count", "held"), [(2, 1), (20, 2), (2000, 100), (30_000, 1000)])
def test_the_held_out_share(count, held, write):
    corpus = prepare(write("c.tsv", tsv(numbered(count))))
    assert (corpus.held_out, len(corpus.valid), corpus.size) == (True, held, count - held)


def test_held_out_sources_are_not_trained_on_whatever_the_order(write):
    rows = [(source, f"{target} {way}") for source, target in numbered(300) for way in "abc"]
    corpus = prepare(write("c.tsv", tsv(rows)), rules=CleaningSettings(overlap=False))
    assert not {source for source, _ in corpus.valid} & {source for source, _ in corpus.pairs()}
    assert sorted([*corpus.valid, *corpus.pairs()]) == sorted(rows)
    assert sorted(prepare(write("c.tsv", tsv(rows[::-1]))).valid) == sorted(corpus.valid)


def test_nothing_left_to_train_on(write):
    with pytest.raises(MtError, match="too few different sentences"):
        prepare(write("one.tsv", "Yes\tJa\nYes\tJawohl\n"))
    with pytest.raises(MtError, match=r"cleaning\.overlap=false"):
        prepare("one.tsv", valid="one.tsv")
    assert not [path for path in Path("prepared").rglob("*") if path.is_file()]


def test_the_digest_follows_the_text_and_the_fingerprint_follows_the_files(write, pairs):
    digest = prepare(write("a.tsv", tsv(pairs))).digest
    assert prepare(write("b.tsv.gz", gzip.compress(tsv(pairs).encode("utf-16")))).digest == digest
    key = fingerprint(settings("a.tsv"), CleaningSettings())
    assert fingerprint(settings("a.tsv"), CleaningSettings()) == key
    assert fingerprint(settings("a.tsv"), CleaningSettings(ratio=False)) != key
    assert prepare(write("a.tsv", tsv(pairs).replace("noon", "nine"))).digest != digest
    assert fingerprint(settings("a.tsv"), CleaningSettings()) != key


def sentences(count):
    """Make pairs whose lengths agree about as well as real ones do."""
    draw = random.Random(0)
    sizes = [round(draw.lognormvariate(4, 0.35)) for _ in range(count)]
    return ["a" * size for size in sizes], ["b" * round(size * draw.lognormvariate(0.15, 0.14)) for size in sizes]


def test_shifted_lines_are_found_and_a_correct_corpus_gets_no_warning(write, survey):
    def warnings(sources, targets):
        write("c.en", "\n".join(sources))
        write("c.de", "\n".join(targets))
        return survey("c")["warnings"]

    def lines(sources, targets):
        (warning,) = warnings(sources, targets)
        return [int(line) for line in re.findall(r"near line (\d+)", warning)]

    sources, targets = sentences(4000)
    assert warnings(sources, targets) == []
    assert warnings(*zip(*sorted(zip(sources, targets, strict=True)), strict=True)) == []
    shifted = sources[:1000] + sources[1001:], targets[:1500] + targets[1501:]
    assert lines(*shifted) == pytest.approx([1000, 1500], abs=20)
    assert "source seems to lack a line" in warnings(*shifted)[0]
    assert lines(sources[:2000] + sources[2077:], targets[:-77]) == pytest.approx([2000], abs=250)
    assert "stop matching" in "".join(prepare("c").messages)


@pytest.mark.parametrize(
    ("s", "t", "row"),
    [
        ("en", "ru", ("Good morning", "Доброе утро")),
        ("en", "zh", ("Open the PDF", "打开 PDF 文件")),
        ("zh", "ja", ("我喜欢喝茶", "私はお茶が好きです")),
    ],
)
def test_swapped_sides_give_a_warning(s, t, row, write, survey):
    assert survey(write("c.tsv", tsv([row])), s=s, t=t)["warnings"] == []
    assert "look swapped" in survey("c.tsv", s=t, t=s)["warnings"][0]
    assert survey("c.tsv", s=t, t="src")["warnings"] == []


def test_garbled_text_gives_a_warning(write, survey, pairs):
    report = survey(write("c.tsv", tsv(pairs).encode().decode("cp1252")))
    assert "look garbled" in report["warnings"][0]
    assert survey(write("c.tsv", "NO\tNÃO\nThe apple\tA maçã é\n"), t="pt")["warnings"] == []
