"""Pretrained models in CTranslate2, and their exports for it and for `transformers`."""

import json

import pytest
from families import FAMILIES, SENTENCES, Stock, build
from helpers import run_mt

from mt.engines.starting import start_engine
from mt.engines.torch_engine import TorchEngine
from mt.settings.decoding import DecodingOptions
from mt.storage.loading import load_model
from mt.text.direction import Direction

DIRECTION = Direction("en", "de")
GREEDY = DecodingOptions(beam=1)
CONVERTIBLE = [name for name in FAMILIES if name != "marian-odd"]


def exported(folder, output, to, *options):
    done = run_mt("export", folder, "--to", to, "-o", output, *options)
    assert done.returncode == 0, done.stderr
    return output


def sources_for(model):
    """Return short sources, whose translations are short too. A prompt would only make them longer."""
    return [ids[:5] for ids in model.tokenizer.encode_untagged(SENTENCES)]


@pytest.mark.parametrize("name", CONVERTIBLE)
def test_ctranslate2_searches_and_scores_as_torch_does(name, family, loaded_family, tmp_path):
    ours = TorchEngine(loaded_family(name))
    theirs = start_engine(exported(family(name), tmp_path, "ctranslate2"), "ctranslate2")
    sources = sources_for(ours.model)
    expected = [row[0] for row in ours.search(sources, GREEDY, direction=DIRECTION)]
    targets, scores = [each.ids for each in expected], pytest.approx([each.score for each in expected], abs=2e-3)
    found = [row[0] for row in theirs.search(sources, GREEDY, direction=DIRECTION)]
    assert [each.ids for each in found] == targets
    assert [each.score for each in found] == scores
    assert theirs.score(sources, targets, DIRECTION) == scores
    beams = [row[0] for row in theirs.search(sources, DecodingOptions(beam=3), direction=DIRECTION)]
    rescored = ours.score(sources, [each.ids for each in beams], DIRECTION)
    assert [each.score for each in beams] == pytest.approx(rescored, abs=2e-3)


@pytest.mark.parametrize("name", ["t5", "umt5", "nllb", "mbart", "marian-separate"])
def test_an_int8_export_scores_nearly_the_same(name, family, loaded_family, tmp_path):
    ours = TorchEngine(loaded_family(name))
    theirs = start_engine(exported(family(name), tmp_path, "ctranslate2", "--quantize", "int8"), "ctranslate2")
    sources = sources_for(ours.model)
    assert all(row[0].ids for row in theirs.search(sources, GREEDY, direction=DIRECTION))
    targets = ours.model.tokenizer.encode_target(["Ein Hund läuft über die Straße und der Mann schläft."] * 3)
    expected = ours.score(sources, targets, DIRECTION)
    assert theirs.score(sources, targets, DIRECTION) == pytest.approx(expected, rel=0.03)


def test_the_engine_converts_a_model_that_was_not_exported(family):
    arguments = ("translate", family("nllb"), "-s", "en", "-t", "fr", "--raw", "--beam", 1, "A dog")
    assert run_mt(*arguments, "--engine", "ctranslate2").stdout == run_mt(*arguments).stdout != ""


@pytest.mark.parametrize("name", ["nllb", "mbart"])
def test_ctranslate2_writes_up_to_the_last_position(name, tmp_path):
    folder = build(name, tmp_path, max_position_embeddings=20)
    arguments = ("translate", folder, "-s", "en", "-t", "de", "--raw", "--beam", 1, *SENTENCES)
    assert run_mt(*arguments, "--engine", "ctranslate2").stdout == run_mt(*arguments).stdout != ""


@pytest.mark.parametrize("name", FAMILIES)
def test_an_export_for_transformers_is_the_same_model_there_and_here(
    name, family, loaded_family, stock_family, tmp_path
):
    folder = exported(family(name), tmp_path, "transformers")
    pair = (SENTENCES[0], "Ein Hund läuft.")
    expected = stock_family(name).mean_log_prob(*pair, "en", "de")
    assert Stock(folder).mean_log_prob(*pair, "en", "de") == pytest.approx(expected, abs=1e-4)
    original, again = loaded_family(name), load_model(folder)
    assert again.tokenizer.pieces == original.tokenizer.pieces
    assert again.description.directions == original.description.directions
    sources = sources_for(original)
    first, second = (TorchEngine(each).score(sources, sources, DIRECTION) for each in (original, again))
    assert second == pytest.approx(first, abs=1e-5)


def test_an_export_keeps_the_licence_and_says_how_to_ask(family, tmp_path):
    folder = exported(family("nllb"), tmp_path / "nllb", "transformers", "--quantize", "float16")
    assert "license: cc-by-nc-4.0" in (folder / "README.md").read_text()
    assert load_model(folder).description.origin.license == "cc-by-nc-4.0"
    assert json.loads((folder / "config.json").read_text())["dtype"] == "float16"
    said = run_mt("export", family("t5"), "--to", "ctranslate2", "-o", tmp_path / "t5").stderr
    assert "the source is `translate English to French: TEXT </s>`" in said


def test_what_cannot_be_exported_is_refused(family, refused, tmp_path):
    output = ("-o", tmp_path / "export")
    refused("different numbers of attention heads", "export", family("marian-odd"), "--to", "ctranslate2", *output)
    refused("too large for float16", "export", family("t5"), "--to", "transformers", "--quantize", "float16", *output)
    unusual = build("nllb", tmp_path / "unusual", activation_function="tanh")
    refused("the activation tanh", "export", unusual, "--to", "ctranslate2", *output)
    assert not (tmp_path / "export").exists()
