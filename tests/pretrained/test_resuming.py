"""Resuming and extending the fine-tuning of a pretrained model, also when files are lost or the disk is full."""

import errno
import os
import shutil
import stat
from functools import cache
from pathlib import Path

import pytest
import safetensors.torch
from fine_tunings import crash_at, data_options, fine_tune, parent_of
from runs import metrics
from toy_languages import mt

from mt.training.validation import Validator

SETTINGS = {"steps": 6, "save_every": 2, "dropout": 0.1, "learning_rate": 0.002, "lora": 2}
BASE = "checkpoints/base.safetensors"


class Training:
    """A run with a copy of its parent, in the current folder."""

    def __init__(self, family="nllb", target="chr", **settings):
        self.parent = shutil.copytree(parent_of(family), Path("parent"), dirs_exist_ok=True)
        self.data = data_options(Path("data"), targets=[target])
        self.settings = SETTINGS | settings

    def __call__(self, code=0, **settings):
        return fine_tune(self.parent, self.data, "run", code=code, **self.settings | settings)

    def crash(self, step, **settings):
        with crash_at(step):
            return self(code=9, **settings)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Return a function that gives the folder of a run that has finished, or has crashed before a step."""

    @cache
    def prepare(crash=None, **settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path_factory.mktemp("prepared"))
            training = Training(**settings)
            log = training.crash(crash) if crash else training()
            assert crash or "The best model, from step 6," in log
            return Path("run").resolve()

    return prepare


def weights(run="run"):
    return Path(run, "model.safetensors").read_bytes()


@pytest.mark.parametrize("settings", [{}, {"family": "t5", "lora": 0}])
def test_a_stopped_run_resumes_to_the_same_weights_without_its_parent(prepared, settings):
    shutil.copytree(prepared(crash=4, **settings), "run")
    training = Training(**settings)
    shutil.rmtree(training.parent)
    assert "Resuming from step 2\n" in training(checkpointing=True)
    assert weights() == weights(prepared(**settings))


def test_it_resumes_from_its_own_settings_file_and_clears_up_after_the_crash(prepared):
    shutil.copytree(prepared(crash=4), "run")
    data_options(Path("data"), targets=["chr"])
    half_written = Path("run/checkpoints/.tmp2iKTw1")  # as safetensors leaves it when it is killed
    half_written.touch()
    assert "Resuming from step 2\n" in mt("train", "-c", "run/run.yaml", "-o", "run").stderr
    assert not half_written.exists()
    assert weights() == weights(prepared())


def test_without_a_checkpoint_it_starts_again_and_still_needs_no_parent(prepared):
    shutil.copytree(prepared(crash=4), "run")
    training = Training()
    shutil.rmtree(training.parent)
    Path("run/checkpoints/step-000000002.safetensors").unlink()
    assert "training starts again" in training()
    assert weights() == weights(prepared())


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:5000])])
def test_lost_base_weights_are_made_again_from_the_parent(prepared, lose):
    shutil.copytree(prepared(crash=4), "run")
    lose(Path("run", BASE))
    assert "Resuming from step 2\n" in Training()()
    assert weights() == weights(prepared())


def test_a_new_run_does_not_build_on_base_weights_that_another_left(prepared):
    shutil.copytree(prepared(crash=4, family="t5", lora=0), "run")
    for name in ("model.safetensors", "checkpoints/step-000000002.safetensors"):
        Path("run", name).unlink()
    assert "damaged" not in Training()()
    assert weights() == weights(prepared())


@pytest.mark.parametrize("lost", ["none", "base*"])
def test_a_finished_run_translates_and_is_extended_without_its_parent(prepared, lost):
    shutil.copytree(prepared(), "run")
    training = Training()
    shutil.rmtree(training.parent)
    for path in Path("run/checkpoints").glob(lost):
        path.unlink()
    assert mt("translate", "run", "A dog").stdout.strip()
    before = metrics(Path("run"), "valid_loss")[-1]["valid_loss"]
    assert "Resuming from step 6\n" in training.crash(10, steps=10)
    assert "Resuming from step 8\n" in training(steps=10)
    assert metrics(Path("run"), "valid_loss")[-1]["valid_loss"] < before


def test_the_parents_score_is_still_the_least_after_a_crash_before_any_checkpoint(monkeypatch):
    validate = Validator.validate

    def with_lower_loss_and_worse_translations(validator, step):
        return validate(validator, step)._replace(calibrated_loss=9 - step, bleu=30 - step, chrf=50 - step)

    monkeypatch.setattr(Validator, "validate", with_lower_loss_and_worse_translations)
    training = Training("t5", "de", steps=2)
    training.crash(1)
    assert "Nothing beat the parent" in training()


@pytest.mark.parametrize("name", ["model.safetensors", "step-000000004.safetensors"])
def test_a_full_disk_is_named_and_the_best_model_stays(prepared, name, monkeypatch):
    shutil.copytree(prepared(crash=4), "run")
    before = weights()
    save = safetensors.torch.save_file

    def save_until_full(tensors, path, metadata):
        if name in path.name:
            cause = f"{os.strerror(errno.ENOSPC)} (os error {errno.ENOSPC})"
            raise safetensors.SafetensorError(f"Error while serializing: I/O error: {cause}")
        save(tensors, path, metadata)

    training = Training()
    with monkeypatch.context() as patch:
        patch.setattr(safetensors.torch, "save_file", save_until_full)
        message = training(code=1).splitlines()[-1]
    assert "The disk is full" in message
    assert name in message
    assert weights() == before
    assert not list(Path("run").rglob("*.partial"))


def test_weights_have_the_permissions_of_any_new_file(prepared):
    Path("new").touch()
    files = list(prepared().rglob("*.safetensors"))
    assert len(files) > 2
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {stat.S_IMODE(Path("new").stat().st_mode)}
