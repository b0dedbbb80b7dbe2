"""The expected chrF of a translation: its calibration, and where it is shown."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import sentence_chrf
from toy_languages import QUICK, mt, write_split

from mt import Translator
from mt.storage.calibration import Calibration, Features, Line
from mt.translation.estimation import word_hashes

# At a confidence of exp(-0.5) = 0.607, the estimate is 10 + 0.607 * 100 - 20.
CALIBRATION = Calibration(
    copying=Line(slope=0, intercept=10),
    gain=Line(slope=100, intercept=-20),
    low_confidence=0.5,
    high_confidence=0.9,
    unrelated=18.4,
)


def test_among_the_validation_pairs_it_is_their_line_and_below_them_it_falls_to_the_score_of_copying():
    confidences = np.linspace(0.4, 0.8, 101)
    fitted = Calibration.fit([Features(each, 50) for each in confidences], 30 + 50 * confidences, [12] * 101, 18)
    estimates = [fitted.estimate(Features(confidence, 50)) for confidence in (0, 0.25, 0.5, 0.7, 1)]
    assert estimates == [12, pytest.approx(12 + (55 - 12) / 4, abs=0.06), 55, 65, 69.8]


FEATURES = st.builds(Features, st.floats(0, 1), st.integers(0, 2000))
CHRF = st.floats(0, 100)


@given(st.lists(st.tuples(FEATURES, CHRF, CHRF), min_size=1, max_size=12), FEATURES)
def test_any_validation_set_gives_estimates_from_0_to_100_that_survive_saving(rows, features):
    fitted = Calibration.fit(*zip(*rows, strict=True), unrelated=20)
    assert 0 <= fitted.estimate(features) <= 100
    assert Calibration.model_validate_json(fitted.model_dump_json()) == fitted


@pytest.fixture
def calibrated(scripted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = " ".join(word_hashes("a cat dog runs the"))
    fields = {"calibrations": {"en-de": {"beam": CALIBRATION}}, "source_word_hashes": known}
    description = scripted.model.description.with_directions([scripted.model.description.direction])
    scripted.model = replace(scripted.model, description=description.model_copy(update=fields))


def estimates(*arguments):
    return [json.loads(line)["estimate"] for line in mt("translate", *arguments, "--json").stdout.splitlines()]


def test_unknown_words_lower_it_and_text_that_the_model_did_not_translate_has_none(calibrated):
    Path("memory.tsv").write_text("en\tde\nA cat.\tEine Katze.\n")
    texts = ["The dog runs.", "The okapi.", "", "12", "A cat."]
    assert estimates("m", *texts, "--memory", "memory.tsv") == [50.7, 21.0, None, None, None]


@pytest.mark.parametrize("option", ["--sample", "--mbr"])
def test_a_search_that_was_not_calibrated_has_none(calibrated, option):
    assert estimates("m", "The dog runs.", option) == [None]


def test_a_model_without_a_calibration_has_none(scripted):
    assert estimates("m", "The dog runs.") == [None]


def test_a_book_gets_the_mean_of_each_chapter_beside_the_score_of_unrelated_text(calibrated):
    Path("a.usfm").write_text("\\id RUT\n\\c 1\n\\p\n\\v 1 The dog.\n\\v 2 The okapi.\n\\c 2\n\\p\n\\v 1 Okapi.\n")
    log = mt("translate", "m", "-i", "a.usfm", "-o", "b.usfm", "--review", "check.csv").stderr
    assert "Estimated quality: chrF 27. Unrelated text scores about 18, and an exact match 100.\n" in log
    assert "\n  RUT 1: 36   RUT 2: 10\n" in log
    rows = csv.DictReader(Path("check.csv").read_text("utf-8-sig").splitlines())
    assert [(row["id"], row["estimate"]) for row in rows] == [("RUT 2:1", "10.0")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    for split, count, seed in (("train", 300, 0), ("valid", 40, 1)):
        write_split(folder, split, ["en", "de", "fi"], count, seed)
    data = ["--train", folder, "--valid", folder, "-s", "en", "-t", "de,fi", "--set", "training.tuning_pairs=40"]
    mt("train", *data, "-o", folder / "run", *QUICK, "--steps", 60)
    return folder / "run"


@pytest.mark.parametrize("language", ["de", "fi"])
def test_training_calibrates_each_direction_on_its_validation_pairs(run, language):
    sources, references = ((run.parent / f"valid.{code}").read_text().splitlines() for code in ("en", language))
    translator = Translator.load(run, target_lang=language)
    results = translator.translate_segments(sources)
    actual = fmean(
        sentence_chrf(each.translation, [line]).score for each, line in zip(results, references, strict=True)
    )
    assert fmean(each.estimate for each in results) == pytest.approx(actual, abs=5)
    assert translator.translate_segments("strange unseen words")[0].estimate < translator.unrelated_chrf()


def test_an_export_keeps_the_calibration_but_an_ensemble_has_none(run, tmp_path):
    mt("export", run, "--to", "ctranslate2", "-o", tmp_path / "export")
    assert estimates(tmp_path / "export", "-t", "de", "one two three", "--engine", "ctranslate2") != [None]
    assert estimates(f"{run}+{shutil.copytree(run, tmp_path / 'copy')}", "-t", "de", "one two three") == [None]
