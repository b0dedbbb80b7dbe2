"""Choosing the decoding settings, and what a run says at its end."""

import json
import shutil
from types import SimpleNamespace

import pytest
from toy_languages import QUICK, mt, write_split

from mt.evaluation.scores import Scores
from mt.settings.schema import DecodingSettings
from mt.text.direction import Direction
from mt.training.tuning import tune_decoding
from mt.training.validation import Scored

EN_DE = Direction("en", "de")


@pytest.mark.parametrize(
    ("scores", "chosen"),
    [
        ({1.0: (13, 20), 1.5: (13, 21), 2.0: (13, 22), 3.0: (12, 22), "mbr": (12, 23)}, "beam 5, length penalty 2"),
        ({1.0: (13, 20), 1.5: (13, 19), 0.6: (14, 21), 0.2: (14, 20), "mbr": (12, 23)}, "beam 5, length penalty 0.6"),
        ({1.0: (13, 20), 1.5: (13, 19), 0.6: (13, 19), "mbr": (12.5, 23)}, "MBR of 32 samples"),
        ({1.0: (3, 20), 1.5: (3, 21), 2.0: (3, 22), 3.0: (4, 22), "mbr": (2, 22.1)}, "MBR of 32 samples"),
        ({1.0: (3, 20), 1.5: (3, 21), 2.0: (3, 22), 3.0: (4, 22), "mbr": (4, 21.9)}, "beam 5, length penalty 2"),
        ({1.0: (20, 40), 1.5: (20, 40.2), 2.0: (19, 40), "mbr": (18, 41.5)}, "beam 5"),
        ({1.0: (38, 60), 1.5: (37, 60), 0.6: (37, 60)}, "beam 5"),
    ],
)
def test_a_clear_gain_in_both_metrics_changes_the_search_but_chrf_alone_judges_a_weak_model(scores, chosen):
    def score(sets, options):
        return Scored(
            sets, {}, {EN_DE: Scores(*scores["mbr" if options.get("mbr") else options["length_penalty"]], {})}
        )

    tuning = tune_decoding(SimpleNamespace(score=score), {EN_DE: [("a", "b")] * 400}, DecodingSettings())
    assert tuning.chosen.summary == chosen


@pytest.fixture
def command(tmp_path):
    write_split(tmp_path, "train", ["en", "de"], 200)
    write_split(tmp_path, "test", ["en", "de"], 10, seed=1)
    return ["train", "--train", tmp_path, "--test", tmp_path, "-s", "en", "-t", "de", "-o", tmp_path / "run", *QUICK]


def test_the_chosen_search_becomes_the_models_default(command, tmp_path, monkeypatch):
    monkeypatch.setattr("mt.training.tuning.LEAST_GAIN_ON_ONE_PAIR", -1000)  # so MBR, which is tried last, wins
    monkeypatch.setattr("mt.training.tuning.LEAST_RELIABLE_BLEU", 0)
    log = mt(*command, "--steps", 10, "--set", "training.tuning_pairs=5").stderr

    def evaluate(*options):
        result = json.loads(mt("evaluate", tmp_path / "run", "--test", tmp_path, "--json", *options).stdout)
        return result["systems"][0]

    default = evaluate()
    assert default == evaluate("--mbr")
    assert f"Test (MBR of 32 samples): chrF {default['chrf']:.1f}, BLEU {default['bleu']:.1f}" in log
    assert evaluate("--no-mbr")["beam"] == 5
    assert evaluate("--beam", 2, "--length-penalty", 1)["decoding"] == "beam 2"
    fallback = mt("translate", tmp_path / "run", "--engine", "ctranslate2", "one two")
    assert "Using beam search" in fallback.stderr


def test_a_model_that_is_no_better_than_copying_says_so(command):
    log = mt(*command, "--steps", 2).stderr
    assert "no better than copying the source (en-de: chrF" in log
    assert "a larger budget" in log
    assert "no better than unrelated text in the target language (en-de: chrF" in log
    assert "no better than" not in mt(*command, "--steps", 300).stderr


def test_the_closing_lines_say_which_pairs_they_score_and_evaluate_repeats_the_last(command, tmp_path, monkeypatch):
    write_split(tmp_path, "val", ["en", "de"], 30, seed=2)
    command += ["--valid", tmp_path / "val", "--steps", 30, "--set", "training.tuning_pairs=5"]
    monkeypatch.setattr("mt.training.tuning.STRONG_CHRF", 0)  # so that MBR is not tried
    log = mt(*command).stderr
    assert "Validation (greedy search) on 10 of its 30 pairs: " in log

    shutil.rmtree(tmp_path / "run")
    log = mt(*command, "--set", "training.valid_pairs=30").stderr
    (system,) = json.loads(mt("evaluate", tmp_path / "run", "--test", tmp_path / "val", "--json").stdout)["systems"]
    assert f"now the model's default) on 30 pairs: chrF {system['chrf']:.1f}, BLEU {system['bleu']:.1f}" in log
