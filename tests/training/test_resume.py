import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from fine_tunings import crash_at
from helpers import run_mt
from runs import contents, metrics, start, train, train_arguments, wait_for_checkpoint, write_corpus

from mt.training.run.checkpoint import TrainingState
from mt.training.run.run import Run
from mt.training.validation import Validator

OPTIONS = [
    "--set", "training.save_every=7", "--set", "training.validate_every=50", "--set", "training.dropout=0.1",
    "--set", "training.subword_sampling=0.1", "--set", "training.both_directions=2",
    "--set", "training.batch_tokens=128",
]  # fmt: skip
BUDGET = ["--epochs", 5]  # about 130 steps, so that two validations come before the last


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


@pytest.fixture(scope="module")
def first_crash(corpus, tmp_path_factory):
    run = tmp_path_factory.mktemp("crashed")
    train_until(66, corpus, run, *BUDGET)
    return run


@pytest.fixture
def crashed(first_crash, tmp_path):
    return shutil.copytree(first_crash, tmp_path / "run")


def train_until(step, corpus, run, *budget):
    with crash_at(step):
        return train(corpus, run, *OPTIONS, *budget, code=9)


def weights(run):
    return (run / "model.safetensors").read_bytes()


def assert_same_run(run, unbroken):
    assert (run / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()
    for key in ("learning_rate", "valid_loss"):
        ours, theirs = ([(row["step"], row[key]) for row in metrics(one, key)] for one in (run, unbroken))
        assert ours == theirs


def test_a_run_stopped_by_each_signal_ends_as_an_unbroken_one(corpus, unbroken, tmp_path):
    for number, code, after in ((signal.SIGINT, 130, 0), (signal.SIGTERM, 143, 20), (signal.SIGKILL, -9, 50)):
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
    assert f"Resuming from step {before[-1]['step']}\n" in train(corpus, finished, *OPTIONS, "--epochs", 8)
    after = metrics(finished, "loss")
    assert after[: len(before)] == before
    assert after[-1]["epoch"] == 8
    assert metrics(finished, "valid_loss")[-1]["valid_loss"] < valid_loss - 0.1


def test_other_data_or_settings_are_refused(corpus, crashed, tmp_path):
    before = contents(crashed)
    assert "other data" in train(write_corpus(tmp_path / "other", start=1), crashed, *OPTIONS, *BUDGET, code=1)
    assert "training.seed=1" in train(corpus, crashed, *OPTIONS, *BUDGET, "--seed", 5, code=1)
    assert "training.dropout=0.1" in train(corpus, crashed, *OPTIONS, *BUDGET, "--set", "training.dropout=0", code=1)
    assert "training.epochs=5" in train(corpus, crashed, *OPTIONS, "--epochs", 4, code=1)
    assert contents(crashed) == before


def test_the_data_and_the_run_may_move(unbroken, crashed, tmp_path):
    moved = crashed.rename(tmp_path / "moved")
    assert "Resuming from step 63\n" in train(write_corpus(tmp_path / "elsewhere"), moved, *OPTIONS, *BUDGET)
    assert_same_run(moved, unbroken)


def test_an_extended_run_without_its_checkpoints_goes_on_from_its_best_weights(corpus, finished):
    last = metrics(finished, "loss")[-1]["step"]
    train_until(last + 2, corpus, finished, "--epochs", 6)
    shutil.rmtree(finished / "checkpoints")
    assert f"Resuming from step {last}\n" in train(corpus, finished, *OPTIONS, "--epochs", 6)


def test_a_run_that_starts_again_keeps_its_best_weights_until_it_beats_them(corpus, unbroken, tmp_path):
    run = tmp_path / "run"
    train_until(102, corpus, run, *BUDGET)
    best = weights(run)
    shutil.rmtree(run / "checkpoints")
    assert "Step 50" in train_until(52, corpus, run, *BUDGET)
    assert weights(run) == best
    train(corpus, run, *OPTIONS, *BUDGET)
    assert_same_run(run, unbroken)


def test_weights_that_no_checkpoint_knows_of_are_still_the_ones_to_beat(corpus, crashed, monkeypatch):
    save = Run.save_checkpoint
    with monkeypatch.context() as patch:
        patch.setattr(Run, "save_checkpoint", lambda run, *more: exit(9) if run.state.step == 100 else save(run, *more))
        train(corpus, crashed, *OPTIONS, *BUDGET, code=9)
    best = weights(crashed)
    first, second = (row["valid_calibrated_loss"] for row in metrics(crashed, "valid_loss"))
    validate = Validator.validate

    def with_less_luck(validator, step):
        """Later steps beat step 50, which the checkpoint has as the best, but not the saved weights of step 100."""
        result = validate(validator, step)
        if step < 100:
            return result
        return result._replace(calibrated_loss=first + 1 if step == 100 else (first + second) / 2)

    monkeypatch.setattr(Validator, "validate", with_less_luck)
    assert "The best model, from step 100," in train(corpus, crashed, *OPTIONS, *BUDGET)
    assert weights(crashed) == best


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_run_of_an_earlier_release_never_replaces_its_best_weights_with_worse(version, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "released" / version, tmp_path / "copy"))
    best = weights(Path("run"))
    validate = Validator.validate
    losses = []

    def slightly_worse(validator, step):
        """Later steps have the better chrF and plain loss, and a calibrated loss just above the saved weights'."""
        result = validate(validator, step)
        losses.append(result.calibrated_loss)
        return result if step == 150 else result._replace(chrf=100, loss=0.1, calibrated_loss=losses[0] + 1e-4)

    monkeypatch.setattr(Validator, "validate", slightly_worse)
    result = run_mt("train", "-c", "run/run.yaml", "-o", "run", "--device", "cpu")
    assert "The best model, from step 150," in result.stderr
    assert len(losses) > 1
    assert weights(Path("run")) == best


@pytest.mark.parametrize("added_fields", [[], [None, None]])
def test_a_result_of_format_1_is_read_also_after_a_later_release_saved_it(added_fields):
    state = TrainingState.model_validate_json(json.dumps({"best": [150, 2.5, 34.0, 48.0, {}, *added_fields]}))
    assert (state.best.step, state.best.chrf) == (150, 48)
    assert TrainingState.model_validate_json(state.model_dump_json()) == state


@pytest.mark.parametrize(
    ("name", "content"), [("run.json", None), ("run.json", b"{"), ("config.json", None), ("model.safetensors", b"cut")]
)
def test_a_folder_with_a_lost_or_damaged_file_is_left_as_it_is(corpus, finished, name, content):
    (finished / name).unlink() if content is None else (finished / name).write_bytes(content)
    before = weights(finished)
    train(corpus, finished, *OPTIONS, "--epochs", 6, code=1)
    assert weights(finished) == before


@pytest.mark.parametrize("option", ["--init-from", "--teacher"])
def test_a_run_never_writes_over_its_parent_or_teacher(corpus, finished, tmp_path, option):
    (tmp_path / "link").symlink_to(finished)
    linked_files = shutil.copytree(finished, tmp_path / "links", copy_function=os.symlink)
    before = contents(finished)
    for output in (finished, tmp_path / "link", linked_files):
        assert "is an input" in train(corpus, output, option, finished, "--steps", 1, code=1)
    assert contents(finished) == before


def test_a_run_does_not_start_again_from_a_parent_that_has_changed(corpus, finished, tmp_path):
    child = tmp_path / "child"
    train_until(2, corpus, child, "--init-from", finished, "--steps", 3)
    train(corpus, tmp_path / "other", "--steps", 1)
    shutil.copytree(tmp_path / "other", finished, dirs_exist_ok=True)
    assert "has changed since" in train(corpus, child, *OPTIONS, "--init-from", finished, "--steps", 3, code=1)


def test_a_run_never_writes_over_its_data(finished):
    (finished / "dropped.jsonl").write_text('{"source": "Yes", "target": "Ja"}\n')
    assert "is an input" in train(finished / "dropped.jsonl", finished, "--steps", 1, code=1)


def test_other_pairs_are_accepted_only_from_the_same_files_and_another_reader(corpus, finished, tmp_path):
    manifest = json.loads((finished / "run.json").read_bytes()) | {"data_digest": "of other pairs"}
    (finished / "run.json").write_text(json.dumps(manifest))
    assert "other data" in train(corpus, finished, *OPTIONS, *BUDGET, code=1)
    manifest["data"]["reader_version"] -= 1
    (finished / "run.json").write_text(json.dumps(manifest))
    assert "other data" in train(write_corpus(tmp_path / "other", start=1), finished, *OPTIONS, *BUDGET, code=1)
    assert "read other pairs" in train(write_corpus(tmp_path / "copied"), finished, *OPTIONS, *BUDGET)


def test_the_card_names_every_file_with_text_or_paths_and_an_export_has_none(tmp_path):
    corpus = write_corpus(tmp_path / "secret-place")
    for code in ("en", "de"):
        with corpus.with_suffix(f".{code}").open("a") as file:
            file.write("A secret sentence, the same on both sides.\n")
    run = tmp_path / "run"

    def private_files(folder):
        return {path.name for path, content in contents(folder).items() if re.search(b"secret[- ]", content)}

    train_until(2, corpus, run, "--steps", 3)
    unfinished_card = (run / "README.md").read_text()
    train(corpus, run, *OPTIONS, "--steps", 3)
    assert private_files(run) == {"dropped.jsonl", "run.json", "run.yaml"}
    for card in (unfinished_card, (run / "README.md").read_text()):
        assert all(f"`{name}`" in card for name in private_files(run))
    for to in ("transformers", "ctranslate2"):
        assert run_mt("export", run, "--to", to, "-o", tmp_path / to).returncode == 0
        assert not private_files(tmp_path / to)
