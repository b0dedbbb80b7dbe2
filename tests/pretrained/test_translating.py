"""Translating and scoring with each family of pretrained models, against stock `transformers`."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from families import FAMILIES, SENTENCES
from helpers import run_mt
from server.serving import refusal, serving

import mt
from mt.decoding.mbr import consensus
from mt.engines.runner import Runner
from mt.engines.torch_engine import TorchEngine
from mt.settings.decoding import DecodingOptions
from mt.text.direction import Direction

EN_DE = ("-s", "en", "-t", "de")
DIRECTION = Direction("en", "de")
PAIRS = [("A dog runs.", "Ein Hund läuft über die Straße."), ("Two old men sleep in a big park.", "Ja")]
every_family = pytest.mark.parametrize("name", FAMILIES)


@pytest.fixture
def translator(loaded_family):
    return lambda name, *languages: mt.Translator(TorchEngine(loaded_family(name)), *languages)


def rows(*arguments):
    done = run_mt(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@every_family
def test_token_ids_are_those_of_transformers(name, loaded_family, stock_family):
    tokenizer, stock = loaded_family(name).tokenizer, stock_family(name)
    direction = stock.direction("en", "de")
    for text in [*SENTENCES, "Größe: 12,5 % (café)"]:
        (source,) = tokenizer.encode_source([text], direction)
        pieces = [tokenizer.pieces[number] for number in (*source, *tokenizer.frame(direction).source_end)]
        assert pieces == stock.source_pieces(text, "en", "de")
        (target,) = tokenizer.encode_target([text])
        assert target == stock.target_ids(text, "en", "de")
        assert tokenizer.decode(target) == text


@every_family
def test_raw_greedy_output_is_that_of_generate(name, family, loaded_family, stock_family):
    model, stock = loaded_family(name), stock_family(name)
    expected = [model.tokenizer.decode(stock.greedy_within_limits(text, model)) for text in SENTENCES]
    done = run_mt("translate", family(name), *stock.options("en", "de"), "--raw", "--beam", 1, *SENTENCES)
    assert done.stdout.splitlines() == expected
    assert len(set(expected)) == len(SENTENCES)


@every_family
def test_scores_are_those_of_transformers(name, family, stock_family, tmp_path):
    stock = stock_family(name)
    (tmp_path / "pairs.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in PAIRS), encoding="utf-8")
    scored = rows("score", family(name), tmp_path / "pairs.tsv", *stock.options("en", "de"))
    expected = [stock.mean_log_prob(*pair, "en", "de") for pair in PAIRS]
    assert [row["score"] for row in scored] == pytest.approx(expected, abs=1e-3)


@every_family
def test_a_beam_has_the_scores_of_rescoring_whatever_its_batch(name, loaded_family):
    engine = TorchEngine(loaded_family(name))
    sources = [ids[-4:] + ids[:number] for number, ids in enumerate(engine.model.tokenizer.encode_untagged(SENTENCES))]
    options = DecodingOptions(beam=3, nbest=3)
    together = engine.search(sources, options, direction=DIRECTION)
    (alone,) = engine.search(sources[:1], options, direction=DIRECTION)
    assert [each.ids for each in alone] == [each.ids for each in together[0]]
    for source, found in zip(sources, together, strict=True):
        rescored = engine.score([source] * 3, [each.ids for each in found], DIRECTION)
        assert [each.score for each in found] == pytest.approx(rescored, abs=1e-3)


@every_family
def test_the_decoder_for_a_gpu_finds_the_same(name, loaded_family, monkeypatch):
    engine = TorchEngine(loaded_family(name))
    sources = [ids[: 2 + number] for number, ids in enumerate(engine.model.tokenizer.encode_untagged(SENTENCES))]
    search = partial(engine.search, sources, DecodingOptions(beam=3), direction=DIRECTION)
    expected = [best for (best,) in search()]
    monkeypatch.setattr(Runner, "step_decoder", lambda runner, *size, static: runner.gpu_decoder(*size, static=static))
    assert [best for (best,) in search()] == [(ids, pytest.approx(score, abs=1e-3)) for ids, score in expected]


@pytest.mark.parametrize("name", ["t5", "madlad", "nllb", "m2m100", "mbart50", "mbart"])
def test_each_call_has_its_own_languages(name, translator, stock_family):
    ours = translator(name)
    for target in ("de", "fr"):
        expected = stock_family(name).mean_log_prob(*PAIRS[0], "en", target)
        assert ours.score(PAIRS[:1], source_lang="en", target_lang=target) == pytest.approx([expected], abs=1e-3)


@pytest.mark.parametrize("name", ["t5", "nllb"])
def test_nbest_sampling_and_mbr(name, translator, monkeypatch):
    monkeypatch.setattr("mt.translation.pipeline.adds_loop", lambda *_: False)  # Random weights write little else.
    ours = translator(name, "en", "de")

    def alternatives(texts, **options):
        results = ours.translate_segments(texts, options={"raw": True, "nbest": 3, **options})
        return [each.translation for each in results[0].nbest]

    assert len(set(alternatives("Hi", beam=3))) == 3
    samples = alternatives("Hi", sample=True, seed=4)
    assert alternatives(["Hi", "A dog"], sample=True, seed=4) == samples != alternatives("Hi", sample=True, seed=5)
    sampling = {"top_k": 5, "temperature": 2, "seed": 4}
    samples = alternatives("Hi", sample=True, **sampling)
    agreement = dict(zip(samples, consensus(samples), strict=True))
    ranked = sorted(agreement, key=agreement.get, reverse=True)
    assert alternatives("Hi", mbr=True, mbr_samples=3, **sampling) == ranked


@pytest.mark.parametrize("name", ["t5", "nllb"])
def test_spans_terms_and_memories_come_through(name, family, tmp_path):
    (tmp_path / "terms.tsv").write_text("dog\tKöter\n", encoding="utf-8")
    (tmp_path / "memory.tsv").write_text("A cat sleeps.\tEine Katze schläft.\n", encoding="utf-8")
    files = ("--glossary", tmp_path / "terms.tsv", "--memory", tmp_path / "memory.tsv")
    texts = ("A dog", "A cat sleeps.", "Hi <b>{name}</b>")
    term, remembered, spans = rows("translate", family(name), *EN_DE, "--beam", 1, *files, *texts)
    assert "Köter" in term["translation"]
    assert (remembered["translation"], remembered["origin"]) == ("Eine Katze schläft.", "memory")
    assert "<b>{name}</b>" in spans["translation"]
    assert spans["flags"]  # No random model deserves trust.


def test_a_document_keeps_its_structure(translator):
    ours = translator("nllb", "en", "de")
    translated = ours.translate_document(b'{"a": {"b": "Hi"}, "n": 3}', "json", options={"beam": 1})
    assert json.loads(translated.content) == {"a": {"b": ours.translate("Hi", beam=1)[0]}, "n": 3}


@pytest.mark.parametrize("name", ["t5", "nllb"])
def test_evaluate_translates_in_the_given_direction(name, family, translator, tmp_path):
    (tmp_path / "test.en").write_text("A dog\nTwo men\n")
    references = translator(name, "en", "fr").translate(["A dog", "Two men"], beam=1)
    (tmp_path / "test.fr").write_text("\n".join(references) + "\n", encoding="utf-8")
    done = run_mt("evaluate", family(name), "--test", tmp_path / "test", "-s", "en", "-t", "fr", "--beam", 1)
    assert done.returncode == 0, done.stderr
    assert "100.0" in done.stdout


def test_a_server_has_the_listed_directions_and_the_given_ones(translator, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    t5, nllb = translator("t5"), translator("nllb", "deu_Latn", "eng_Latn")
    asked = [("en", "de", t5), ("en", "fr", t5), ("de", "en", nllb)]
    expected = [ours.translate("Hi", source_lang=source, target_lang=target)[0] for source, target, ours in asked]
    with serving(t5, nllb) as client, ThreadPoolExecutor(3) as pool:
        served = {each["code"]: each["targets"] for each in client.get("/languages").json()}
        assert (served["en"], served["de"]) == (["de", "fr", "ro"], ["en"])
        assert list(pool.map(lambda each: client.text("Hi", source=each[0], target=each[1]), asked)) == expected
        assert refusal(client.translate("Hi", target="es"))[0] == 400


def test_a_model_of_many_languages_is_served_only_with_two_of_them(family, refused):
    refused("Name them with -s and -t", "serve", family("nllb"), "--port", 0)


@pytest.mark.parametrize("name", ["t5", "m2m100"])
def test_threads_share_a_translator(name, translator):
    ours = translator(name, "en")
    calls = [("Hi", "de"), ("A dog", "fr"), ("Men", "ro"), ("Go on", "de")]

    def translate(call):
        return ours.translate(call[0], target_lang=call[1], raw=True, beam=2)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translate, calls)) == list(map(translate, calls))


def test_an_ensemble_of_one_model_twice_equals_that_model(family, refused):
    options = (*EN_DE, "--raw", "--beam", 2, "A dog")
    (once,) = rows("translate", family("nllb"), *options)
    (twice,) = rows("translate", f"{family('nllb')}+{family('nllb')}", *options)
    assert (twice["translation"], twice["score"]) == (once["translation"], pytest.approx(once["score"], abs=1e-5))
    refused("have different vocabularies", "translate", f"{family('nllb')}+{family('t5')}", *options)


def test_what_needs_our_own_architecture_is_refused(family, translator, refused, tmp_path):
    picture = ("-o", tmp_path / "picture.png")
    refused("which cannot be plotted", "plot", "attention", family("t5"), "Hi", *picture)
    refused("which cannot be plotted", "plot", "positions", family("t5"), *picture)
    (tmp_path / "pairs.tsv").write_text("Hi\tHallo\n")
    refused("which cannot align words", "score", family("t5"), tmp_path / "pairs.tsv", *EN_DE, "--align")
    assert translator("t5", "en", "de").word_links("Hi", "Hallo") == []
