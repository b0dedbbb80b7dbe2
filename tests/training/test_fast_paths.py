"""Whole runs on a GPU, with its fast paths on and off. `make check-gpu DEVICE=cpu` rehearses them."""

import json

import pytest
from helpers import SAMPLE, run_mt
from runs import metrics

pytestmark = pytest.mark.cuda

# Without dropout, two runs differ only by rounding.
SAME_WORK = ["training.dropout=0", "training.rdrop=0", "training.sampled_pieces=0", "training.batch_tokens=512"]
PLAIN = ["training.cuda_graphs=false", "training.compile=false", "training.precision=fp32"]
FAST = ["training.cuda_graphs=true", "training.precision=auto"]
COMPILED = [*FAST, "training.compile=true"]
TOLERANCE = 0.05  # of a loss, for half precision


def train(folder, device, settings, *options):
    data = ["--train", SAMPLE / "train", "--valid", SAMPLE / "valid", "-s", "en", "-t", "de"]
    every_setting = [*SAME_WORK, "training.valid_pairs=16", "training.validate_every=20", *settings]
    sets = [part for each in every_setting for part in ("--set", each)]
    done = run_mt("train", *data, "-o", folder, "--device", device, *sets, *options)
    assert done.returncode == 0, done.stderr
    assert "continues without" not in done.stderr  # A fast path that gave up would prove nothing.
    return folder


def assert_same_losses(fast, plain):
    for key in ("loss", "valid_loss"):
        expected = [row[key] for row in metrics(plain, key)]
        assert expected[-1] < expected[0]
        assert [row[key] for row in metrics(fast, key)] == pytest.approx(expected, rel=TOLERANCE)


@pytest.fixture(scope="module")
def trained(gpu, tmp_path_factory):
    return train(tmp_path_factory.mktemp("plain"), gpu, PLAIN, "-c", "tiny", "--steps", 60)


def test_training(gpu, trained, tmp_path):
    assert_same_losses(train(tmp_path, gpu, COMPILED, "-c", "tiny", "--steps", 60), trained)


@pytest.mark.parametrize("name", ["ours", "t5", "nllb"])
def test_fine_tuning(gpu, trained, family, tmp_path, name):
    options = ["--init-from", trained if name == "ours" else family(name), "--steps", 40]
    fast = train(tmp_path / "fast", gpu, COMPILED if name == "ours" else FAST, *options)
    assert_same_losses(fast, train(tmp_path / "plain", gpu, PLAIN, *options))


@pytest.mark.parametrize("options", [[], ["--no-cuda-graphs"]])
def test_translating(gpu, trained, options):
    def mean_score(*more):
        done = run_mt("translate", trained, "-i", SAMPLE / "valid.en", "--json", "--raw", *more)
        assert "continues without" not in done.stderr
        scores = [json.loads(line)["score"] for line in done.stdout.splitlines()]
        return sum(scores) / len(scores)

    assert mean_score("--device", gpu, *options) == pytest.approx(mean_score("--device", "cpu"), rel=TOLERANCE)
