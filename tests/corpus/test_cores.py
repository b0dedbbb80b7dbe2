"""Preparing a corpus on several cores, or word by word, gives the same result as the simple way."""

import subprocess
import sys

import loky
import pytest
from helpers import SAMPLE, sample_lines, sample_tokenizer
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.corpus import filtering, tokenizing
from mt.corpus.cleaning import normalise
from mt.corpus.prepare import prepare_corpora
from mt.corpus.store import TokenPairs
from mt.settings.schema import CleaningSettings, DataSettings
from mt.text.characters import PLACEHOLDERS
from mt.text.direction import Direction

EN_DE = Direction("en", "de")
WORDS = ["the", "dog", "Hund.", "▁", "a▁b", "犬が走る", ">>de<<", ">>nl<<dog", "a\xa0b", "é", PLACEHOLDERS[0], "</s>"]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=6).map(" ".join).map(normalise)


@settings(max_examples=60)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5), st.sampled_from([[], [">>de<<", ">>nl<<"]]))
def test_encoding_word_by_word_equals_encoding_sentences(pairs, tags):
    tokenizer = sample_tokenizer().with_markers(tags)
    sources, targets = zip(*pairs, strict=True)
    plain = TokenPairs.of(tokenizer.encode_source(sources, EN_DE), tokenizer.encode_target(targets), tokenizer.eos_id)
    (fast,) = tokenizing.encode_in_chunks(pairs, tokenizer, EN_DE)
    assert (fast.tokens.tolist(), fast.lengths.tolist()) == (plain.tokens.tolist(), plain.lengths.tolist())


@pytest.mark.parametrize("cores", [1, 3])
def test_any_number_of_cores_and_any_chunks_give_the_same_files(cores, tmp_path, monkeypatch):
    sources, targets = sample_lines("train.en"), sample_lines("train.de")
    targets[5::100] = sources[5::100]  # some for cleaning to drop
    targets[3000:] = [line.encode().decode("latin-1") for line in targets[3000:]]  # and some for the sample to notice
    for language, lines in (("en", sources), ("de", targets)):
        (tmp_path / f"corpus.{language}").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    data = DataSettings(train=[str(tmp_path / "corpus"), str(SAMPLE / "valid")], source_lang="en", target_lang="de")

    def prepared(folder):
        corpora = prepare_corpora(data, CleaningSettings(), folder)
        tokenizing.write_store(folder, corpora.pairs(EN_DE), corpora.size, sample_tokenizer(), EN_DE)
        files = [path for path in folder.rglob("*.*") if path.suffix != ".npz"]  # a zip has the time in it
        return {path.relative_to(folder): path.read_bytes() for path in files}

    expected = prepared(tmp_path / "whole")
    monkeypatch.setattr(loky, "cpu_count", lambda: cores)
    monkeypatch.setattr(filtering, "CHUNK_PAIRS", 77)
    monkeypatch.setattr(tokenizing, "ENCODED_AT_ONCE", 501)
    assert prepared(tmp_path / "chunks") == expected


def test_the_workers_do_not_run_the_callers_script_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import loky; from mt.corpus.cores import map_on_all_cores; loky.cpu_count = lambda: 2\n"
        "print(list(map_on_all_cores(abs, iter(range(-6, 0)))))"
    )
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[6, 5, 4, 3, 2, 1]\n", "")
