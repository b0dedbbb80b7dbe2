"""Back-translation, with `--mono`."""

import json
import os
import signal

import pytest
from helpers import run_mt
from runs import metrics
from toy_languages import QUICK, is_in, mt, sentences, write_split

from mt.storage.loading import load_model
from mt.training import synthetic
from mt.training.batches.loader import Loader


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_split(folder, "train", ["en", "de"], 150)
    write_split(folder, "valid", ["en", "de"], 10, seed=1)
    (folder / "mono.txt").write_text("\n".join(sentences("de", 10, seed=1) + sentences("de", 300, seed=2)), "utf-8")
    data = ["--train", folder, "--valid", folder, "--mono", f"de={folder / 'mono.txt'}"]
    return ["train", *data, "-s", "en", "-t", "de", "--steps", 240, *QUICK]


@pytest.fixture(scope="module")
def trained(command, tmp_path_factory):
    """Return the run, and the parts of each loader that it used."""
    run = tmp_path_factory.mktemp("run")
    mixtures = []

    def recording(parts, *others):
        mixtures.append(parts)
        return Loader(parts, *others)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(synthetic, "ROUND_CHUNK_LINES", 100)
        patch.setattr("mt.training.mixture.Loader", recording)
        mt(*command, "-o", run)
    return run, mixtures


def synthetic_pairs(run, step):
    files = sorted(run.glob(f"synthetic/step-{step}/*.tsv"))
    return [line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()]


def round_steps(run):
    return sorted(int(folder.name.removeprefix("step-")) for folder in run.glob("synthetic/*"))


def test_the_model_translates_the_text_back_and_none_of_it_is_validated_on(trained):
    run, _ = trained
    assert len(round_steps(run)) == len(synthetic.ROUNDS)
    pairs = synthetic_pairs(run, round_steps(run)[-1])
    assert len(pairs) > 150
    assert all(is_in("en", source) for source, _ in pairs)
    assert {target for _, target in pairs} <= set(sentences("de", 300, seed=2)) - set(sentences("de", 10, seed=1))


def test_synthetic_pairs_alone_are_marked_and_the_reverse_ends_with_the_last_round(trained):
    run, mixtures = trained
    pieces = load_model(run).tokenizer.pieces

    def markers(part):
        starts = (part.pairs.sentence(pair, 0)[:2] for pair in range(len(part.pairs)))
        (only,) = {"".join(pieces[token] for token in start if pieces[token][0] in "<>") for start in starts}
        return only

    assert [markers(part) for part in mixtures[0]] == [">>de<<", ">>en<<"]
    assert [markers(part) for part in mixtures[1]] == [">>de<<", ">>en<<", ">>de<<<synthetic>"]
    assert [markers(part) for part in mixtures[-1]] == [">>de<<", ">>de<<<synthetic>"]


def test_the_result_validates_no_worse_than_the_models_that_made_the_pairs(trained, refused):
    run, _ = trained
    losses = {row["step"]: row["valid_calibrated_loss"] for row in metrics(run, "valid_loss")}
    best_step = json.loads((run / "run.json").read_bytes())["finished"]["best"][0]
    assert all(losses[best_step] <= losses[step] for step in round_steps(run))
    assert is_in("de", mt("translate", run, "one two six").stdout.strip())
    refused("Its directions are: en-de.", "translate", run, "-t", "en", "eins")


def test_a_run_that_is_stopped_while_it_translates_resumes_exactly(command, trained, tmp_path, monkeypatch):
    run, _ = trained
    translate = synthetic.BackTranslator._translate
    calls = []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) in (1, 5):  # in each round
            os.kill(os.getpid(), signal.SIGTERM)
        return translate(*arguments)

    monkeypatch.setattr(synthetic, "ROUND_CHUNK_LINES", 100)
    monkeypatch.setattr(synthetic.BackTranslator, "_translate", interrupted)
    assert [run_mt(*command, "-o", tmp_path).returncode for _ in range(3)] == [143, 143, 0]
    assert len(calls) == len(list(run.glob("synthetic/*/*.tsv")))  # no chunk was made twice
    assert (tmp_path / "model.safetensors").read_bytes() == (run / "model.safetensors").read_bytes()
