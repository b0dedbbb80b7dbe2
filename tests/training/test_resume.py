import shutil
import signal

import pytest
from runs import contents, metrics, start, train, train_arguments, wait_for_checkpoint, write_corpus

from mt.training.step import TrainStep

OPTIONS = [
    "--set", "training.save_every=7", "--set", "training.validate_every=50", "--set", "training.dropout=0.1",
    "--set", "training.subword_sampling=0.1", "--set", "training.both_directions=2",
    "--set", "training.batch_tokens=128",
]  # fmt: skip
BUDGET = ["--epochs", 8]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def unbroken(corpus, tmp_path_factory):
    run = tmp_path_factory.mktemp("unbroken")
    train(corpus, run, *OPTIONS, *BUDGET)
    return run


@pytest.fixture
def finished(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


@pytest.fixture
def crashed(corpus, tmp_path, monkeypatch):
    real = TrainStep.__call__
    with monkeypatch.context() as patch:
        patch.setattr(TrainStep, "__call__", lambda *given: exit(9) if given[-1] == 66 else real(*given))
        train(corpus, tmp_path / "run", *OPTIONS, *BUDGET, code=9)
    return tmp_path / "run"


def assert_same_run(run, unbroken):
    assert (run / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()
    for key in ("learning_rate", "valid_loss"):
        ours, theirs = ([(row["step"], row[key]) for row in metrics(one, key)] for one in (run, unbroken))
        assert ours == theirs


def test_a_run_stopped_by_each_signal_ends_as_an_unbroken_one(corpus, unbroken, tmp_path):
    for number, code, after in ((signal.SIGINT, 130, 0), (signal.SIGTERM, 143, 40), (signal.SIGKILL, -9, 80)):
        process = start(train_arguments(corpus, tmp_path, *OPTIONS, *BUDGET))
        wait_for_checkpoint(process, tmp_path, after)
        process.send_signal(signal.SIGSTOP)
        assert "Another mt process" in train(corpus, tmp_path, *OPTIONS, *BUDGET, code=1)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        log = process.communicate()[1]
        assert process.returncode == code
        assert "Traceback" not in log
        assert ("Stopped and saved" in log) == (number != signal.SIGKILL)
    assert "Resuming from step" in train(corpus, tmp_path, *OPTIONS, *BUDGET)
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize("damage", [lambda data: data[:5000], lambda data: data[:-900] + b"\1" + data[-899:]])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(corpus, unbroken, crashed, damage):
    newest = max(crashed.glob("checkpoints/*"))
    newest.write_bytes(damage(newest.read_bytes()))
    log = train(corpus, crashed, *OPTIONS, *BUDGET)
    assert "is damaged" in log
    assert "Resuming from step 56\n" in log
    assert_same_run(crashed, unbroken)


def test_a_finished_run_says_so_and_is_left_alone(corpus, finished):
    shutil.rmtree(finished / "checkpoints")
    before = contents(finished)
    for budget in (BUDGET, ["--epochs", 1], ["--steps", 3], []):
        assert "already finished" in train(corpus, finished, *OPTIONS, *budget)
    assert contents(finished) == before


@pytest.mark.parametrize("checkpoints", [True, False])
def test_a_larger_budget_trains_further(corpus, finished, checkpoints):
    if not checkpoints:
        shutil.rmtree(finished / "checkpoints")
    before = metrics(finished, "loss")
    valid_loss = metrics(finished, "valid_loss")[-1]["valid_loss"]
    assert f"Resuming from step {before[-1]['step']}\n" in train(corpus, finished, *OPTIONS, "--epochs", 14)
    after = metrics(finished, "loss")
    assert after[: len(before)] == before
    assert after[-1]["epoch"] == 14
    assert metrics(finished, "valid_loss")[-1]["valid_loss"] < valid_loss - 0.1


def test_other_data_or_settings_are_refused(corpus, crashed, tmp_path):
    before = contents(crashed)
    assert "other data" in train(write_corpus(tmp_path / "other", start=1), crashed, *OPTIONS, *BUDGET, code=1)
    assert "training.seed=1" in train(corpus, crashed, *OPTIONS, *BUDGET, "--seed", 5, code=1)
    assert "training.dropout=0.1" in train(corpus, crashed, *OPTIONS, *BUDGET, "--set", "training.dropout=0", code=1)
    assert "training.epochs=8" in train(corpus, crashed, *OPTIONS, "--epochs", 7, code=1)
    assert contents(crashed) == before


def test_the_data_and_the_run_may_move(unbroken, crashed, tmp_path):
    moved = crashed.rename(tmp_path / "moved")
    assert "Resuming from step 63\n" in train(write_corpus(tmp_path / "elsewhere"), moved, *OPTIONS, *BUDGET)
    assert_same_run(moved, unbroken)
