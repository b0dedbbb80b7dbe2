"""What a release wrote or offered goes on working. Never rewrite a folder in `released/`: add one for a new version."""

import json
import re
import shutil
from pathlib import Path
from statistics import fmean

import pytest
from helpers import run_mt
from runs import metrics
from surface import surface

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


@pytest.mark.usefixtures("_in_a_copy")
def test_it_resumes_on_data_that_its_release_misread():
    """That release took a second header for a pair, so the run has the digest of other pairs than today's."""
    rows = zip(*(Path(f"corpus.{code}").read_text(encoding="utf-8").splitlines() for code in ("en", "de")), strict=True)
    lines = ["en\tde", *map("\t".join, rows)]
    Path("corpus").write_text("\n".join([*lines, "Yes\tJa"]), encoding="utf-8")
    assert run_mt("train", "-c", "run/run.yaml", "-o", "run").returncode == 1
    Path("corpus").write_text("\n".join([*lines, "de\ten", "Ja\tYes"]), encoding="utf-8")
    assert resumed_losses()


def test_every_released_name_remains(tmp_path):
    released = {line for path in RELEASED.glob("*/surface.txt") for line in path.read_text().splitlines()}
    assert len(released) > 300
    assert not released - surface(tmp_path)
