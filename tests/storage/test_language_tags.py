import pytest
from helpers import SAMPLE, run_mt, sample_lines

from mt.errors import MtError
from mt.storage.loading import load_model
from mt.text.direction import Direction


def first_piece(model, target_lang=None):
    ids = model.tokenizer.encode_source(["The dog"], model.direction(target_lang=target_lang))[0]
    return model.tokenizer.pieces[ids[0]]


@pytest.mark.parametrize(
    ("language", "tag"),
    [("de", "deu"), ("deu", "deu"), ("de-AT", "deu"), ("nl", "nld"), ("zh", "cmn_Hans"), ("zh-TW", "cmn_Hant")],
)
def test_the_target_language_chooses_the_tag(multilingual, language, tag):
    assert first_piece(load_model(multilingual), language) == f">>{tag}<<"


def test_only_sources_without_a_tag_get_one(multilingual):
    tokenizer = load_model(multilingual).tokenizer
    tagged = tokenizer.encode_source([">>nld<< dog", "dog", " "], Direction("en", "de"))
    assert tagged == tokenizer.encode_source([">>nld<< dog", ">>deu<< dog", ""], Direction("en", ""))
    assert tagged[1] == [tokenizer.ids[">>deu<<"], *tokenizer.encode_untagged(["dog"])[0]]


def test_a_language_without_a_tag_is_refused(multilingual):
    with pytest.raises(MtError, match=r"'fr'.*cmn_Hans, cmn_Hant, deu, nld"):
        load_model(multilingual).direction(target_lang="fr")


def test_choosing_a_direction_leaves_the_model_as_it_was(multilingual):
    model = load_model(multilingual)
    assert [first_piece(model, language) for language in ("nl", "de", "nl")] == [">>nld<<", ">>deu<<", ">>nld<<"]
    assert model.direction() == Direction("en", "")
    assert not first_piece(model).startswith(">>")


def test_a_stated_target_language_gets_its_tag(build_marian, tmp_path):
    assert first_piece(load_model(build_marian(tmp_path, [">>pob<<", ">>por<<"], ("en", "pt")))) == ">>por<<"


@pytest.mark.parametrize(("language", "tag"), [("pt-BR", "pob"), ("pt_br", "pob"), ("pt-PT", "por")])
def test_brazilian_portuguese_has_a_tag_of_its_own(build_marian, tmp_path, language, tag):
    model = load_model(build_marian(tmp_path, [">>pob<<", ">>por<<"], ("en", "mul")))
    assert first_piece(model, language) == f">>{tag}<<"


def test_a_model_of_several_languages_is_never_left_to_guess(multilingual, refused):
    for text in ("dog", ">>fra<< dog"):
        refused("Choose one with -t: cmn_Hans, cmn_Hant, deu, nld", "translate", multilingual, text)
    chosen = run_mt("translate", multilingual, "-t", "de", "dog")
    assert (chosen.returncode, ">>" in chosen.stderr) == (0, False)
    assert chosen.stdout == run_mt("translate", multilingual, ">>deu<< dog").stdout


def test_a_fine_tuned_model_keeps_its_tokenizer_and_tag_through_exports(multilingual, stock, tmp_path):
    for language in ("en", "de"):
        (tmp_path / f"train.{language}").write_text("\n".join(sample_lines(f"valid.{language}")[:60]), encoding="utf-8")
        lines = (SAMPLE / f"test.{language}").read_text(encoding="utf-8").splitlines()
        (tmp_path / f"valid.{language}").write_text("\n".join(lines[:8]), encoding="utf-8")
    tuned = tmp_path / "tuned"
    result = run_mt(
        "train", "--train", tmp_path / "train", "--valid", tmp_path / "valid", "-s", "en", "-t", "de", "-o", tuned,
        "--init-from", multilingual, "--steps", 30, "--set", "training.learning_rate=0.02", "--device", "cpu",
    )  # fmt: skip
    assert result.returncode == 0, result.stderr
    saved = load_model(tuned)
    parent = load_model(multilingual)
    assert set(parent.tokenizer.pieces) < set(saved.tokenizer.pieces)
    before, after = (next(model.network.encoder.parameters()) for model in (parent, saved))
    assert (before - after).abs().max() > 0.01
    assert first_piece(saved) == ">>deu<<"
    expected = run_mt("translate", tuned, "--beam", 1, "The dog sleeps.").stdout
    for to, engine in (("transformers", "torch"), ("ctranslate2", "ctranslate2")):
        assert ">>deu<<" in run_mt("export", tuned, "--to", to, "-o", tmp_path / to).stderr
        assert first_piece(load_model(tmp_path / to)) == ">>deu<<"
        assert run_mt("translate", tmp_path / to, "--engine", engine, "--beam", 1, "The dog sleeps.").stdout == expected
        for name in ("source.spm", "target.spm", "vocab.json"):
            assert (tmp_path / to / name).read_bytes() == (tuned / name).read_bytes()
    assert stock(tmp_path / "transformers").logit_gap(saved.network) < 1e-4


def test_marian_refuses_only_the_languages_that_it_is_known_to_lack(build_marian, tmp_path):
    model = load_model(build_marian(tmp_path, [], ("ROMANCE", "en")))
    assert model.direction("fr", "eng") == Direction("fr", "eng")
    with pytest.raises(MtError, match="does not translate into de, only into en"):
        model.direction("fr", "de")
