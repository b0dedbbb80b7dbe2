import pytest
from helpers import SAMPLE, run_mt, sample_lines

from mt.errors import MtError
from mt.interop.loading import load_engine, load_model


def first_piece(loaded, text="The dog"):
    return loaded.tokenizer.pieces[loaded.tokenizer.encode_source([text])[0][0]]


@pytest.mark.parametrize(
    ("language", "tag"),
    [("de", "deu"), ("deu", "deu"), ("de-AT", "deu"), ("nl", "nld"), ("zh", "cmn_Hans"), ("zh-TW", "cmn_Hant")],
)
def test_the_target_language_chooses_the_tag(multilingual, language, tag):
    saved = load_model(multilingual, target_lang=language)
    assert (first_piece(saved), saved.description.target_lang) == (f">>{tag}<<", language)


def test_only_sources_without_a_tag_get_one(multilingual):
    plain, tagging = load_model(multilingual).tokenizer, load_model(multilingual, target_lang="de").tokenizer
    assert tagging.encode_source([">>nld<< dog", "dog", " "]) == plain.encode_source([">>nld<< dog", ">>deu<< dog", ""])
    assert tagging.encode_target(["Hund"]) == plain.encode_target(["Hund"])


def test_a_language_without_a_tag_is_refused(multilingual):
    with pytest.raises(MtError, match=r"'fr'.*cmn_Hans, cmn_Hant, deu, nld"):
        load_model(multilingual, target_lang="fr")


def test_a_model_of_one_pair_keeps_its_language(marian):
    assert load_model(marian, target_lang="fr").description.target_lang == "de"


def test_the_user_is_told_when_no_language_is_chosen(multilingual):
    assert ">>deu<< >>nld<<" in run_mt("translate", multilingual, "dog").stderr
    chosen = run_mt("translate", multilingual, "-t", "de", "dog")
    assert (chosen.returncode, chosen.stderr) == (0, "")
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
    assert stock(multilingual).logit_gap(saved.model) > 0.1
    assert first_piece(saved) == ">>deu<<"
    expected = run_mt("translate", tuned, "--beam", 1, "The dog sleeps.").stdout
    for to, engine in (("transformers", "torch"), ("ctranslate2", "ctranslate2")):
        assert ">>deu<<" in run_mt("export", tuned, "--to", to, "-o", tmp_path / to).stderr
        assert first_piece(load_engine(tmp_path / to, "cpu", engine)) == ">>deu<<"
        assert run_mt("translate", tmp_path / to, "--engine", engine, "--beam", 1, "The dog sleeps.").stdout == expected
        for name in ("source.spm", "target.spm", "vocab.json"):
            assert (tmp_path / to / name).read_bytes() == (multilingual / name).read_bytes()
    assert stock(tmp_path / "transformers").logit_gap(saved.model) < 1e-4
