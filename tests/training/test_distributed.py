"""Real processes under torchrun, on loopback."""

import os
import signal
import subprocess

import pytest
import torch
from runs import TORCHRUN, forking_torchrun, metrics, start, train, train_arguments, wait_for_checkpoint, write_corpus

from mt.storage.folder import load_folder


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "data")


def finish(process):
    try:
        return process.communicate(timeout=200)[1]
    finally:
        process.terminate()


def test_two_ranks_make_the_same_updates_as_one_that_accumulates(corpus, tmp_path):
    """Batches have an odd number of rows, and the second rank gets nothing of an epoch's last."""
    options = ["--epochs", 3, "--set", "training.dropout=0.1", "--set", "training.batch_tokens=320"]
    process = start(train_arguments(corpus, tmp_path / "two", *options), TORCHRUN)
    log = finish(process)
    assert process.returncode == 0, log
    assert log.count("Plan") == 1
    train(corpus, tmp_path / "one", *options, "--set", "training.accumulate=2")
    two, one = (load_folder(tmp_path / name).network.state_dict() for name in ("two", "one"))
    torch.testing.assert_close(two, one)


def test_early_stopping_ends_every_rank(corpus, tmp_path):
    options = ["--minutes", 30, "--set", "training.validate_every=1", "--set", "training.patience=1",
               "--set", "training.learning_rate=1e-30", "--set", "training.batch_tokens=16"]  # fmt: skip
    process = start(train_arguments(corpus, tmp_path / "run", *options), forking_torchrun())
    assert "Stopping early" in finish(process)
    assert process.returncode == 0


def test_a_killed_rank_ends_the_job_which_resumes_with_fewer_ranks(corpus, tmp_path):
    run, options = tmp_path / "run", ["--steps", 150, "--set", "training.save_every=5"]
    process = start(train_arguments(corpus, run, *options), forking_torchrun())
    wait_for_checkpoint(process, run)
    ranks = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    os.kill(
        max(int(pid) for pid, parent in map(str.split, ranks.splitlines()) if int(parent) == process.pid),
        signal.SIGKILL,
    )
    finish(process)
    assert process.returncode != 0
    assert "Resuming from step" in train(corpus, run, *options)
    assert metrics(run, "loss")[-1]["step"] == 150
