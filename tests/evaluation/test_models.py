"""Evaluating models."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from helpers import run_mt, untrained_model
from sacrebleu.metrics import CHRF

import mt
from mt.engines.torch_engine import TorchEngine

SOURCES = ["The dog runs. It is fast.", "", "Hello {name}!"]
REFERENCES = ["Der Hund läuft. Er ist schnell.", "", "Hallo {name}!"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return untrained_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(autouse=True)
def test_set(in_scratch_folder, write):
    write("test.en", SOURCES), write("test.de", REFERENCES)


def changed(model, **fields):
    config = Path(shutil.copytree(model, "changed"), "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | fields))
    return "changed"


@pytest.mark.parametrize(("flags", "handling", "words"), [((), "on", "on ("), (("--raw",), "raw", "off (--raw)")])
def test_a_model_is_scored_on_what_translate_gives(model, scores, flags, handling, words):
    expected = run_mt("translate", model, "-i", "test.en", "--beam", 2, *flags).stdout
    result = scores(model, "--test", "test", "--beam", 2, "-o", "out/hyp.de", *flags)
    assert Path("out/hyp.de").read_bytes().decode() == expected
    assert ("{name}" in expected) == (handling == "on")
    assert result["systems"][0]["chrf"] == CHRF().corpus_score(expected.split("\n")[:-1], [REFERENCES]).score
    assert (result["text_handling"], result["systems"][0]["beam"]) == (handling, 2)
    assert f"Text handling: {words}" in run_mt("evaluate", model, "--test", "test", "--beam", 1, *flags).stdout


@pytest.mark.parametrize(
    "options",
    [
        ["--mbr", "--mbr-samples", 4, "--seed", 3],
        ["--sample", "--top-k", 3, "--top-p", 0.9, "--temperature", 2],
        ["--length-penalty", 0, "--batch-size", 1],
        ["--beam", 1, "--glossary", "terms.tsv"],
    ],
)
def test_it_takes_the_decoding_options_of_translate(model, scores, write, options):
    write("terms.tsv", ["en\tde", "dog\tKöter"])
    scores(model, "--test", "test", "-o", "hyp", *options)
    assert Path("hyp").read_bytes().decode() == run_mt("translate", model, "-i", "test.en", *options).stdout


def test_models_and_files_are_compared_with_the_first(model):
    other = changed(model, decoding={"beam": 1})
    systems = mt.evaluate([model, other], test=Path("test"), hyp="test.de", ref="test.en")["systems"]
    assert [(each["name"], each["beam"]) for each in systems] == [(str(model), 5), (other, 1), ("test.de", None)]
    assert [each["p_values"] is None for each in systems] == [True, False, False]
    assert systems[2]["chrf"] == 100


def test_a_cell_of_several_lines_is_saved_as_one(model, scores, write):
    write("test.jsonl", [json.dumps({"en": "A dog.\r\nA cat.\n", "de": "Ein Hund.\nEine Katze."})] * 2)
    direct = scores(model, "--test", "test.jsonl", "--beam", 1, "-o", "hyp")
    saved = scores("--hyp", "hyp", "--test", "test.jsonl", "-s", "en", "-t", "de")
    assert Path("hyp").read_bytes().count(b"\n") == 2
    assert saved["systems"][0]["chrf"] == direct["systems"][0]["chrf"]


def test_another_engine(model, scores):
    pytest.importorskip("ctranslate2")
    arguments = (model, "--test", "test", "--beam", 1, "--raw")
    ours, theirs = scores(*arguments), scores(*arguments, "--engine", "ctranslate2", "--device", "cpu")
    assert (theirs["engine"], theirs["systems"]) == ("ctranslate2", ours["systems"])


def test_a_model_that_names_no_languages(model, scores, refusal):
    nameless = changed(model, source_lang="", target_lang="")
    assert "-s and -t" in refusal(nameless, "--test", "test")
    by_prefix = scores(nameless, "--test", "test", "-s", "en", "-t", "de", "--beam", 1)
    assert scores(nameless, "--test", "test.en::test.de", "--beam", 1)["systems"] == by_prefix["systems"]


def test_the_tokenizer_follows_the_models_language(model, scores):
    arguments = (changed(model, target_lang="zh-CN"), "--test", "test.en::test.de", "--beam", 1)
    assert "tok:zh" in scores(*arguments)["signatures"]["bleu"]
    assert "tok:13a" in scores(*arguments, "--tokenize", "13a")["signatures"]["bleu"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--test test -o test.de", "also an input"),
        ("--test test --report test.en", "also an input"),
        ("--test . -o test.de", "also an input"),
        ("--test test -o changed/config.json", "also an input"),
        ("--test test -o same --report ./same", "Two outputs would go to"),
        ("--test test --report test.de/report.html", "not a folder"),
        ("--test test --hyp short", "short has 1 line, but test has 3"),
        ("--test test.en::short", "test.en has 3 lines, but short has 1"),
        ("--test test --tokenize ja-mecab", "'ja' extra"),
        ("--test test --beam 0", "--beam"),
        ("changed --test test -o out", "one model"),
        ("MODEL --test test", "different languages"),
    ],
)
def test_problems_are_found_before_translating(model, refusal, write, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "MeCab", None)
    monkeypatch.setattr(TorchEngine, "search", lambda *_, **__: pytest.fail("translated"))
    write("short", ["eins"])
    first = changed(model, source_lang="fr" if "MODEL" in arguments else "en")
    assert message in refusal(first, *(model if word == "MODEL" else word for word in arguments.split()))
