"""What a release wrote or offered goes on working. Never rewrite a folder in `released/`: add one for a new version."""

import json
import os
import re
import shutil
from pathlib import Path
from statistics import fmean

import pytest
from helpers import run_mt
from runs import metrics

from mt import MtError, Translator

RELEASED = Path(__file__).parent / "released"
VERSIONS = sorted(path.name for path in RELEASED.glob("v*"))


@pytest.mark.parametrize("version", VERSIONS)
def test_an_old_model_translates_as_it_did(version):
    expected = [json.loads(line) for line in (RELEASED / version / "translations.jsonl").read_bytes().splitlines()]
    sources = [row["source"] for row in expected]
    result = run_mt("translate", RELEASED / version / "run", *sources, "--raw", "--json", "--device", "cpu")
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["translation"] for row in found] == [row["translation"] for row in expected]
    assert [row["score"] for row in found] == pytest.approx([row["score"] for row in expected], abs=1e-3)


def resumed_losses():
    result = run_mt("train", "-c", "run/run.yaml", "-o", "run", "--device", "cpu")
    assert result.returncode == 0, result.stderr
    assert "Resuming from step 150\n" in result.stderr
    return [row["loss"] for row in metrics(Path("run"), "loss") if row["step"] > 150]


@pytest.fixture(params=VERSIONS)
def _in_a_copy(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / request.param, tmp_path / "copy"))
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)  # the losses were recorded in fp32


@pytest.mark.usefixtures("_in_a_copy")
def test_an_old_checkpoint_resumes_to_the_losses_that_its_release_reached():
    """On average, as each release may draw other places for the placeholders."""
    expected = json.loads(Path("resumed-losses.json").read_bytes())
    assert fmean(resumed_losses()) == pytest.approx(fmean(expected), rel=0.02)


@pytest.mark.usefixtures("_in_a_copy")
def test_without_those_draws_it_makes_the_very_same_updates():
    for path in (Path("run/run.json"), Path("run/run.yaml")):
        path.write_text(re.sub(r'(stand_ins"?: )0.05', r"\g<1>0", path.read_text()))
    resumed = resumed_losses()
    expected = json.loads(Path("resumed-losses-without-placeholders.json").read_bytes())
    assert resumed[0] == pytest.approx(expected[0], rel=1e-3)
    assert resumed == pytest.approx(expected, rel=0.02)  # rounding differences grow with each step


@pytest.fixture
def _misread(_in_a_copy):
    """The files are older than the run, and its release found other pairs in them than are found today."""
    manifest = json.loads(Path("run/run.json").read_bytes())
    Path("run/run.json").write_text(json.dumps(manifest | {"data_digest": "of other pairs"}))
    for path in Path().glob("corpus.*"):
        os.utime(path, (0, 0))


@pytest.mark.usefixtures("_misread")
def test_it_resumes_on_files_that_its_release_read_differently():
    command = ["train", "-c", "run/run.yaml", "-o", "run", "--device", "cpu"]
    result = run_mt(*command)
    assert result.returncode == 0, result.stderr
    assert "read other pairs from these files" in result.stderr
    assert "Resuming from step 150\n" in result.stderr
    again = run_mt(*command)
    assert (again.returncode, "Warning" in again.stderr) == (0, False)


@pytest.mark.usefixtures("_misread")
def test_it_refuses_other_files_and_files_that_were_changed_since():
    for code in ("en", "de"):
        shutil.copy2(f"corpus.{code}", f"other.{code}")
    assert "other data" in run_mt("train", "-c", "run/run.yaml", "-o", "run", "--train", "other").stderr
    os.utime("corpus.de", (Path("run/run.json").stat().st_mtime + 1,) * 2)
    result = run_mt("train", "-c", "run/run.yaml", "-o", "run")
    assert (result.returncode, "other data" in result.stderr) == (1, True)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("codes", [{"target_lang": "fr"}, {"source_lang": "fr"}])
def test_an_old_model_refuses_a_language_that_it_lacks(version, codes):
    with pytest.raises(MtError, match=r"does not translate (into|from) fr"):
        Translator.load(RELEASED / version / "run", **codes)
