"""Ensembles and MBR, on models with random weights."""

import json

import pytest
import torch
from helpers import random_model, run_mt, untrained_model
from translation.scripted import ScriptedEngine

import mt
from mt.decoding.mbr import consensus
from mt.engines.starting import start_engine
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions
from mt.storage.description import TokenizerDescription, save_described_tokenizer
from mt.storage.folder import save_weights
from mt.storage.loading import load_model

TEXTS = ["The dog runs. A cat sleeps.", "Open <b>{name}</b> at https://example.org now", "", "A RED FILE"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return (
        untrained_model(folder / "a", max_length=40),
        untrained_model(folder / "b", max_length=32, seed=1, d_model=8, decoder_layers=1),
    )


def translate(model, *options):
    done = run_mt("translate", model, *TEXTS, "--json", *options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("search", [[], ["--mbr", "--mbr-samples", 4], ["--raw", "--beam", 1]])
def test_an_ensemble_of_one_model_twice_equals_that_model(models, search):
    once, twice = translate(models[0], *search), translate(f"{models[0]}+{models[0]}", *search)
    assert [row["translation"] for row in twice] == [row["translation"] for row in once]
    assert [row["score"] for row in twice] == pytest.approx([row["score"] for row in once], abs=1e-5)


@torch.no_grad()
def test_an_ensemble_takes_the_mean_probability_in_search_and_in_scoring(models):
    engine = start_engine("+".join(map(str, models)), device="cpu")
    source = [300, 310, 320]
    ((ids, score),) = engine.search([source], DecodingOptions(beam=3))[0]
    members = [load_model(model).network for model in models]
    inputs = Tokens.padded([[*source, 0]]), Tokens.padded([[engine.model.tokenizer.pad_id, *ids]])
    mean = sum(member.logits(member(*inputs))[0].softmax(-1) for member in members) / 2
    expected = float(mean[range(len(ids) + 1), [*ids, 0]].log().mean())
    assert [score, *engine.score([source], [ids])] == pytest.approx([expected] * 2, abs=1e-5)
    assert engine.model.most_tokens == 31


def test_what_cannot_be_an_ensemble_or_use_one_is_refused(models, tmp_path, refused):
    first = load_model(models[0])
    tokenizer = first.tokenizer.with_markers([">>de<<"])
    grown = random_model(vocab_size=len(tokenizer))
    changes = {"architecture": grown.config, "tokenizer": TokenizerDescription.of(tokenizer)}
    save_described_tokenizer(tmp_path / "config.json", first.description.model_copy(update=changes), tokenizer)
    save_weights(tmp_path, grown)
    refused("have different vocabularies", "translate", f"{models[0]}+{tmp_path}", "Hi")
    refused("share no direction", "translate", f"{models[0]}+{untrained_model(tmp_path / 'fr', 'en', 'fr')}", "Hi")
    refused("There is no folder", "translate", f"{models[0]}+{tmp_path / 'none'}", "Hi")
    both = "+".join(map(str, models))
    refused("give one of its models", "translate", both, "--engine", "ctranslate2", "Hi")
    refused("give one of its models", "export", both, "--to", "transformers", "-o", tmp_path / "out")
    assert translate(untrained_model(tmp_path / "en+de", max_length=40)) == translate(models[0])


def test_mbr_ranks_the_samples_by_their_agreement(models, monkeypatch):
    monkeypatch.setattr("mt.translation.pipeline.adds_loop", lambda *_: False)  # random weights write little else
    translator = mt.Translator.load(models[0], device="cpu")
    sampling = {"raw": True, "nbest": 4, "top_k": 3, "temperature": 2, "seed": 4}
    (drawn,) = translator.translate_segments("A dog.", options={"sample": True, **sampling})
    (chosen,) = translator.translate_segments("A dog.", options={"mbr": True, "mbr_samples": 4, **sampling})
    samples = [sample.translation for sample in drawn.nbest]
    agreement = dict(zip(samples, consensus(samples), strict=True))
    assert len(agreement) == 4
    assert [each.translation for each in chosen.nbest] == sorted(agreement, key=agreement.get, reverse=True)


def test_mbr_skips_a_loop_unless_the_source_has_one():
    engine = ScriptedEngine(lambda text: [("ha ha ha ha ha", -0.1)] * 3 + [("ha", -2)])
    assert engine.translate("Ha.", mbr=True, raw=True) == "ha"
    assert engine.translate("he he he he", mbr=True, raw=True) == "ha ha ha ha ha"


def test_mbr_keeps_spans_and_terms_and_does_not_depend_on_the_batch(models):
    translator = mt.Translator.load("+".join(map(str, models)), device="cpu")
    together = translator.translate(TEXTS, mbr=True, glossary={"dog": "Köter"})
    assert "Köter" in together[0]
    assert all(span in together[1] for span in ("<b>", "{name}", "</b>", "https://example.org"))
    assert translator.translate(TEXTS[1], mbr=True) == [together[1]]


def test_options_that_contradict_mbr_are_refused(models, refused):
    refused("takes no --beam", "translate", models[0], "--mbr", "--beam", 3, "Hi")
    refused("takes no --sample", "translate", models[0], "--mbr", "--sample", "Hi")
    refused("Add --mbr", "translate", models[0], "--mbr-samples", 4, "Hi")
    refused("no --sample or --mbr", "translate", models[0], "--mbr", "--engine", "ctranslate2", "Hi")
