"""One model for several directions, from training to export."""

import json

import ctranslate2
import numpy as np
import pytest
import sentencepiece
import yaml
from runs import metrics
from toy_languages import QUICK, is_in, mt, sentences, write_split

from mt import MtError, Translator
from mt.corpus.prepare import prepare_corpora
from mt.settings.schema import CleaningSettings, DataSettings
from mt.training.data import learn_tokenizer
from mt.training.mixture import Mixture

DIRECTIONS = ["en-de", "en-fi", "de-en", "fi-en"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for language, count in (("de", 600), ("fi", 150)):
        write_split(folder / language, "train", ["en", language], count)
        write_split(folder / language, "test", ["en", language], 12, seed=1)
    return folder


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "model"
    languages = ["-s", "en", "-t", "de,fi", "--two-way"]
    return run, mt("train", "--train", data, "--test", data, *languages, "-o", run, "--steps", 500, *QUICK).stderr


@pytest.fixture(scope="module")
def model(trained):
    return trained[0]


def translate(model, *arguments):
    return mt("translate", model, *arguments).stdout.splitlines()


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("search", [[], ["--mbr"]])
def test_it_writes_the_language_that_is_asked_for(direction, search, model):
    source, target = direction.split("-")
    translations = translate(model, "-s", source, "-t", target, *search, *sentences(source, 10, seed=2))
    assert all(is_in(target, text) for text in translations)
    assert sum(map(str.__eq__, translations, sentences(target, 10, seed=2))) >= 7


def test_a_tag_or_the_other_side_may_choose_the_direction(model):
    assert translate(model, ">>fi<< one two six", "", ">>de<< one two six") == [
        "yksi kaksi kuusi",
        "",
        "eins zwei sechs",
    ]
    assert translate(model, "-s", "fin", "yksi kaksi kuusi") == ["one two six"]
    translator = Translator.load(model, device="cpu", target_lang="de")
    assert translator.directions == [("en", "de")]
    assert translator.translate("eins zwei sechs", target_lang="en") == ["one two six"]
    with pytest.raises(MtError, match="does not translate from fi into de"):
        translator.translate("yksi", source_lang="fi")


def test_it_refuses_a_direction_that_it_lacks_and_names_its_own(model, refused):
    own = "Its directions are: en-de, en-fi, de-en, fi-en."
    refused(f"into sw. {own}", "translate", model, "-t", "sw", "one")
    refused(f"from de into fi. {own}", "translate", model, "-s", "de", ">>fi<< eins")
    refused("Choose one with -t: de, fi.", "translate", model, "-s", "en", "one")


def test_validation_and_the_test_report_each_direction(trained):
    run, log = trained
    last = metrics(run, "valid_loss")[-1]
    assert last["valid_chrf"] == pytest.approx(np.mean([last[f"{each}/valid_chrf"] for each in DIRECTIONS]))
    for direction in DIRECTIONS:
        assert f"  {direction}: loss {last[f'{direction}/valid_loss']:.3f}" in log
        assert f"  {direction}: BLEU" in log.partition("Test (beam 5)")[2]
    assert f"mt translate {run} -s en -t de " in log


def test_evaluate_scores_each_direction_that_the_data_has(model, data, refused):
    result = json.loads(mt("evaluate", model, "--test", data, "--json").stdout)
    assert list(result["directions"]) == DIRECTIONS
    alone = json.loads(mt("evaluate", model, "--test", data / "fi", "-t", "en", "--json").stdout)
    assert alone["systems"] == result["directions"]["fi-en"]["systems"]
    mean = np.mean([own["systems"][0]["chrf"] for own in result["directions"].values()])
    assert result["means"][0]["chrf"] == pytest.approx(mean)
    table = mt("evaluate", model, model, "--test", data / "de").stdout
    assert [line.split()[0] for line in table.splitlines()[:7]] == [
        "Direction",
        *["en-de"] * 2,
        *["de-en"] * 2,
        *["Mean"] * 2,
    ]
    refused("-o is for one direction", "evaluate", model, "--test", data, "-o", data / "out")
    two_files = f"{data}/de/test.de::{data}/de/test.en"
    refused("does not say which languages", "evaluate", model, "--test", two_files)


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_score_agrees_with_the_search(engine, model, tmp_path):
    options = ["-s", "en", "-t", "fi", "--json", "--engine", engine]
    found = [json.loads(line) for line in translate(model, *options, "--raw", *sentences("en", 8, seed=4))]
    rows = "".join(f"{row['source']}\t{row['translation']}\n" for row in found)
    (tmp_path / "pairs.tsv").write_text(rows, encoding="utf-8")
    scored = map(json.loads, mt("score", model, tmp_path / "pairs.tsv", *options).stdout.splitlines())
    assert [row["score"] for row in scored] == pytest.approx([row["score"] for row in found], abs=1e-4)


def test_score_finds_the_bad_pair_and_aligns_the_words(model, tmp_path, refused):
    pairs = list(zip(sentences("en", 20, seed=3), sentences("de", 20, seed=3), strict=True))
    pairs[7] = (pairs[7][0], pairs[8][1])
    rows = [("en", "de"), *pairs, ("one " * 60, "eins")]
    (tmp_path / "pairs.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in rows), encoding="utf-8")
    refused("can be scored as en-de or de-en", "score", model, tmp_path / "pairs.tsv")
    done = mt("score", model, tmp_path / "pairs.tsv", "-t", "de", "--json", "--align")
    *scored, too_long = map(json.loads, done.stdout.splitlines())
    assert (too_long["score"], too_long["alignment"]) == (None, "")
    assert "No score for 1 pair with over 47 tokens" in done.stderr
    assert min(scored, key=lambda pair: pair["score"])["line"] == 9
    links = [link.split("-") for pair in scored if pair["line"] != 9 for link in pair["alignment"].split()]
    assert len(links) == sum(len(pair["target"].split()) for pair in scored if pair["line"] != 9)
    assert np.mean([source == target for source, target in links]) > 0.8
    first_line = mt("score", model, tmp_path / "pairs.tsv", "-t", "de").stdout.splitlines()[0]
    assert first_line.split("\t") == [f"{scored[0]['score']:.4f}", "2", *pairs[0]]


def test_word_links_follow_each_sentence_of_a_text(model):
    layout = "{}\t{}\r\n\n" * 10
    source, target = (layout.format(*sentences(language, 20, seed=3)) for language in ("en", "de"))
    links = Translator.load(model).word_links(source, target, target_lang="de", source_lang="en")
    strongest = [link for link in links if link.weight == 1]
    assert [target[slice(*link.translation)] for link in strongest] == target.split()
    assert np.mean(np.array([source[slice(*link.source)] for link in strongest]) == source.split()) > 0.8


def test_exports_take_tags_as_opus_mt_does_and_have_the_card(model, tmp_path):
    from transformers import MarianMTModel, MarianTokenizer

    for to in ("transformers", "ctranslate2"):
        log = mt("export", model, "--to", to, "-o", tmp_path / to).stderr
        assert all(f">>{code}<< TEXT" in log for code in ("de", "fi", "en"))
        assert (tmp_path / to / "README.md").read_bytes() == (model / "README.md").read_bytes()
        engine = "torch" if to == "transformers" else to
        assert translate(tmp_path / to, "--engine", engine, "-t", "fi", "one two six") == ["yksi kaksi kuusi"]

    tokenizer = MarianTokenizer.from_pretrained(tmp_path / "transformers")
    batch = tokenizer([">>fi<< one two six", ">>de<< one two six"], return_tensors="pt")
    output = MarianMTModel.from_pretrained(tmp_path / "transformers").generate(**batch)
    assert tokenizer.batch_decode(output, skip_special_tokens=True) == ["yksi kaksi kuusi", "eins zwei sechs"]

    pieces = sentencepiece.SentencePieceProcessor(str(tmp_path / "ctranslate2" / "source.spm"))
    source = [">>de<<", *pieces.encode("one two six", out_type=str)]
    (result,) = ctranslate2.Translator(str(tmp_path / "ctranslate2")).translate_batch([source])
    assert pieces.decode(result.hypotheses[0]) == "eins zwei sechs"


def test_the_card_has_the_hubs_metadata_and_no_local_path(model, data):
    card = (model / "README.md").read_text(encoding="utf-8")
    metadata = yaml.safe_load(card.split("---\n")[1])
    assert (metadata["language"], metadata["pipeline_tag"]) == (["en", "de", "fi"], "translation")
    assert data.parent.name not in card
    assert data.name in card
    assert card.count("| Test, beam 5 | 12 |") == 4


def test_fine_tuning_specialises_it(model, data, tmp_path, refused):
    log = mt(
        "train", "--train", data, "-s", "en", "-t", "fi", "--init-from", model, "-o", tmp_path, "--steps", 5, *QUICK
    )
    assert "Warning" not in log.stderr
    assert translate(tmp_path, "one two six") == ["yksi kaksi kuusi"]
    refused("Its directions are: en-fi.", "translate", tmp_path, "-t", "de", "one")


def test_fine_tuning_adds_a_language(model, data, tmp_path):
    write_split(tmp_path, "train", ["en", "sw"], 300)
    corpora = ["--train", data / "de", "--train", tmp_path / "train", "-s", "en", "-t", "de,sw"]
    higher_rate = ["--set", "training.learning_rate=0.01"]
    run = tmp_path / "run"
    mt("train", *corpora, "--init-from", model, "-o", run, "--steps", 250, *QUICK, *higher_rate)
    assert metrics(run, "valid_loss")[0]["en-de/valid_chrf"] > 90  # the new tag does not harm the parent
    for language in ("de", "sw"):
        assert sum(is_in(language, text) for text in translate(run, "-t", language, *sentences("en", 10, 2))) >= 8


def test_small_corpora_are_seen_more_often_and_a_setting_weighs_any(data, tmp_path, refused):
    write_split(tmp_path, "more", ["en", "de"], 40, seed=9)
    more = str(tmp_path / "more")

    def parts(*weights):
        settings = DataSettings(train=[str(data), more], source_lang="en", target_lang="de,fi", weights=list(weights))
        corpora = prepare_corpora(settings, CleaningSettings(), tmp_path / "prepared")
        return corpora, Mixture(corpora, settings, learn_tokenizer(corpora, 400), 48).parts({}, backward=False)

    _, (german, finnish) = parts()
    balance = np.sqrt(len(german.pairs) / len(finnish.pairs))
    assert (german.weights, finnish.weights) == pytest.approx((1, balance), rel=1e-3)
    corpora, (german, finnish) = parts(f"{more}=5", "en-fi=0.5")
    assert german.weights == pytest.approx(np.repeat([1, 5], corpora.parallel[0].sizes), rel=1e-3)
    assert finnish.weights == pytest.approx(balance / 2, rel=1e-3)
    command = ["train", "--train", data, "-s", "en", "-t", "de", "-o", tmp_path / "run", "--set"]
    refused("data.weights names other", *command, "data.weights=other=2")
    refused("a number above 0", *command, "data.weights=en-de=0")
