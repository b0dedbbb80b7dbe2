"""Folders written by each released format version go on opening. Never rewrite one: add a folder for a new version."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import run_mt

RELEASED = Path(__file__).parent / "released"
VERSIONS = sorted(path.name for path in RELEASED.glob("v*"))


@pytest.mark.parametrize("version", VERSIONS)
def test_an_old_model_translates_as_it_did(version):
    expected = [json.loads(line) for line in (RELEASED / version / "translations.jsonl").read_bytes().splitlines()]
    result = run_mt("translate", RELEASED / version / "run", *(row["source"] for row in expected), "--raw", "--json")
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["translation"] for row in found] == [row["translation"] for row in expected]
    assert [row["score"] for row in found] == pytest.approx([row["score"] for row in expected], abs=1e-3)


@pytest.mark.parametrize("version", VERSIONS)
def test_an_old_checkpoint_resumes(version, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / version, tmp_path / "copy"))
    result = run_mt("train", "-c", "run/run.yaml", "-o", "run", "--device", "cpu")
    assert result.returncode == 0, result.stderr
    assert "Resuming from step 150\n" in result.stderr
    losses = [
        row["loss"] for row in map(json.loads, Path("run/metrics.jsonl").read_bytes().splitlines()) if "loss" in row
    ]
    assert losses[-1] < losses[14] < losses[0] - 2
