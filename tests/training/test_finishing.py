"""The last part of a run: the styles of the validation text, `--finish-on-valid`, and the advice to use it."""

import pytest
from helpers import run_mt
from toy_languages import QUICK, mt, sentences, write_split

from mt.corpus.prepare import prepare_corpora
from mt.settings.schema import CleaningSettings, DataSettings

ADVICE = "add --finish-on-valid"


def write_other_domain(folder, split, languages, count, seed):
    """Write pairs that end in a word which the training pairs lack."""
    for language in languages:
        word = {"en": "thanks", "de": "danke", "fi": "kiitos"}[language]
        text = "".join(f"{line} {word}\n" for line in sentences(language, count, seed))
        (folder / f"{split}.{language}").write_text(text, encoding="utf-8")


@pytest.fixture
def command(tmp_path):
    write_split(tmp_path, "train", ["en", "de"], 200)
    write_other_domain(tmp_path, "val", ["en", "de"], 150, seed=1)
    return ["train", "--train", tmp_path / "train", "--valid", tmp_path / "val", "-s", "en", "-t", "de", *QUICK]


def test_only_a_run_that_finishes_on_validation_pairs_learns_their_words(command, tmp_path):
    log = mt(*command, "-o", tmp_path / "plain", "--steps", 120).stderr
    assert ADVICE in log
    assert "danke" not in mt("translate", tmp_path / "plain", "one two three thanks").stdout
    assert "finish-on-valid" not in (tmp_path / "plain" / "README.md").read_text()

    log = mt(*command, "-o", tmp_path / "run", "--steps", 300, "--finish-on-valid").stderr
    assert ADVICE not in log
    assert "The run trained on the other validation pairs" in log
    assert "danke" in mt("translate", tmp_path / "run", "one two three thanks").stdout, log
    assert "With --finish-on-valid, the run also trained on" in (tmp_path / "run" / "README.md").read_text()


def test_validation_text_of_the_training_kind_gets_no_such_advice(command, tmp_path):
    write_split(tmp_path, "val", ["en", "de"], 150, seed=1)
    log = mt(*command, "-o", tmp_path / "run", "--steps", 5).stderr
    assert ADVICE not in log
    assert "training prefers" not in log


def test_a_run_that_stops_while_it_finishes_resumes_exactly(command, tmp_path):
    command += ["--steps", 20, "--finish-on-valid", "--set", "training.save_every=18"]
    mt(*command, "-o", tmp_path / "run")
    whole = (tmp_path / "run" / "model.safetensors").read_bytes()
    manifest = tmp_path / "run" / "run.json"
    manifest.write_text(manifest.read_text().replace('"finished"', '"ignored"'))
    (tmp_path / "run" / "checkpoints" / "step-000000020.safetensors").unlink()
    (tmp_path / "run" / "model.safetensors").unlink()
    assert "Resuming from step 18" in mt(*command, "-o", tmp_path / "run").stderr
    assert (tmp_path / "run" / "model.safetensors").read_bytes() == whole


def test_no_sentence_of_a_test_pair_or_a_kept_pair_is_trained_on_in_any_language(tmp_path):
    languages = ["en", "de", "fi"]
    write_split(tmp_path, "train", languages, 50)
    write_other_domain(tmp_path, "val", languages, 150, seed=1)
    write_other_domain(tmp_path, "test", ["en", "de"], 40, seed=1)  # These are the first validation pairs.
    splits = {"train": str(tmp_path / "train"), "valid": str(tmp_path / "val"), "test": str(tmp_path / "test")}
    data = DataSettings(source_lang="en", target_lang="de,fi", finish_on_valid=True, **splits)
    corpora = prepare_corpora(data, CleaningSettings(overlap=False), tmp_path / "prepared")
    unseen = {text for corpus in corpora.parallel for pair in corpus.valid + (corpus.test or []) for text in pair}
    for corpus in corpora.parallel:
        assert len(corpus.finishing) > 50
        assert len(corpus.finishing) + len(corpus.valid) == 150
        assert unseen.isdisjoint(text for pair in corpus.finishing for text in pair)


def test_a_validation_set_that_is_also_the_test_set_is_refused(command, tmp_path):
    result = run_mt(*command, "-o", tmp_path / "run", "--test", tmp_path / "val", "--finish-on-valid")
    assert result.returncode == 1
    assert "--finish-on-valid has no pairs to train on" in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_corpus_in_two_spellings_ends_in_that_of_the_validation_text(command, tmp_path):
    """Two thirds of the targets are in capitals, and no validation target is."""
    lines = sentences("de", 600)
    write_split(tmp_path, "train", ["en"], 600)
    spelt = [line if number % 3 == 0 else line.upper() for number, line in enumerate(lines)]
    (tmp_path / "train.de").write_text("\n".join(spelt) + "\n", encoding="utf-8")
    write_split(tmp_path, "val", ["en", "de"], 100, seed=1)
    sources = sentences("en", 20, seed=2)

    def translations(run, *options):
        log = mt(*command, "-o", tmp_path / run, "--steps", 150, *options).stderr
        return log, mt("translate", tmp_path / run, *sources).stdout.splitlines()

    log, matched = translations("matched")
    assert "training prefers the pairs that are like the validation text (en-de)" in log
    assert all(map(str.islower, matched))
    log, unmatched = translations("unmatched", "--set", "training.match_styles=false")
    assert "training prefers" not in log
    assert sum(map(str.isupper, unmatched)) > 10
