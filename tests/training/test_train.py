"""`mt train` from start to finish."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import SAMPLE, run_mt, sample_lines
from runs import MICRO, contents, metrics, train, write_corpus

import mt
from mt.storage.folder import load_folder
from mt.text.characters import PLACEHOLDERS
from mt.training.loop import Loop
from mt.training.run.checkpoint import ValidationResult
from mt.training.validation import Validator


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "learnt"
    data = ["--valid", SAMPLE / "valid", "--test", SAMPLE / "test"]
    recipe = ["--set", "training.batch_tokens=512", "--set", "training.learning_rate=0.02"]
    return run, train(SAMPLE / "train", run, *data, *recipe, "--steps", 300)


def test_a_model_learns_and_its_folder_is_all_that_is_needed(learnt, tmp_path):
    run, log = learnt
    moved = shutil.copytree(run, tmp_path / "moved", ignore=shutil.ignore_patterns("checkpoints", "run.*"))
    scores = json.loads(run_mt("evaluate", moved, "--test", SAMPLE / "test", "--json").stdout)
    bleu = scores["systems"][0]["bleu"]
    assert bleu > 40
    assert f"Test (beam 5): BLEU {bleu:.1f}" in log
    card = (run / "README.md").read_text(encoding="utf-8")
    assert f"{bleu:.2f}" in card
    assert "tok:13a" in card
    assert "Plan" in log
    assert f"mt translate {run}" in log
    rows = metrics(run, "loss")
    assert rows[-1]["step"] == 300
    assert rows[-1]["loss"] < rows[0]["loss"] / 2
    assert rows[-1]["learning_rate"] < 0.0002


def test_target_tokens_are_counted_without_padding(corpus, tmp_path):
    train(corpus, tmp_path, "--valid", SAMPLE / "valid", "--epochs", 2, "--set", "training.stand_ins=0",
          "--set", "training.subword_sampling=0", "--set", "training.both_directions=0",
          "--set", "training.copying=0", "--set", "training.joining=0",
          "--set", "training.short_text=0")  # fmt: skip
    targets = load_folder(tmp_path).tokenizer.encode_target(sample_lines("train.de")[:200])
    last = metrics(tmp_path, "loss")[-1]
    assert (last["epoch"], last["target_tokens"]) == (2, 2 * sum(len(ids) + 1 for ids in targets))


def test_run_yaml_repeats_the_run_and_the_seed_matters(corpus, tmp_path):
    train(corpus, tmp_path / "a", "--epochs", 2)
    mt.train(config=tmp_path / "a" / "run.yaml", output=tmp_path / "b", device="cpu")
    mt.train(config=tmp_path / "a" / "run.yaml", output=tmp_path / "c", device="cpu", seed=2)
    first, second, third = ((tmp_path / name / "model.safetensors").read_bytes() for name in "abc")
    assert first == second != third


def test_twenty_pairs_and_no_settings(tmp_path):
    corpus = write_corpus(tmp_path, size=20)
    result = run_mt("train", "--train", corpus, "-s", "en", "-t", "de", "-o", tmp_path / "run", "--epochs", 2)
    assert result.returncode == 0, result.stderr
    assert mt.Translator.load(tmp_path / "run").translate(["A dog."])[0]


def test_a_minutes_budget_decays_the_rate_and_counts_as_spent(corpus, tmp_path):
    train(corpus, tmp_path, "--minutes", 0.05)
    assert json.loads((tmp_path / "run.json").read_text())["finished"]["progress"] == 1
    assert "already finished" in train(corpus, tmp_path, "--minutes", 0.05)


def scripted(monkeypatch, losses):
    real, losses, weights = Validator.validate, iter(losses), []

    def validate(self, step):
        weights.append({name: tensor.clone() for name, tensor in self.model.network.state_dict().items()})
        return real(self, step)._replace(calibrated_loss=next(losses))

    monkeypatch.setattr(Validator, "validate", validate)
    return weights


def test_early_stopping_keeps_the_best_model(corpus, tmp_path, monkeypatch):
    weights = scripted(monkeypatch, [5, 1, 2, 3])
    options = ["--steps", 100, "--set", "training.validate_every=2", "--set", "training.patience=2"]
    assert "Stopping early" in train(corpus, tmp_path, *options)
    assert metrics(tmp_path, "valid_bleu")[-1]["step"] == 8
    torch.testing.assert_close(load_folder(tmp_path).network.state_dict(), weights[1], atol=0, rtol=0)
    assert "already finished" in train(corpus, tmp_path, *options)


@pytest.mark.parametrize(("bleu", "pairs", "loss_decides"), [(30, 1000, True), (3, 20, True), (3, 1000, False)])
def test_the_calibrated_loss_decides_unless_weak_models_have_enough_pairs_for_chrf(bleu, pairs, loss_decides):
    fluent = ValidationResult(1, loss=5.0, bleu=bleu, chrf=21, signatures={}, calibrated_loss=4.9, directions={})
    calibrated = ValidationResult(2, loss=5.2, bleu=2, chrf=20, signatures={}, calibrated_loss=4.7, directions={})
    assert calibrated.beats(fluent, pairs) == loss_decides
    assert fluent.beats(calibrated, pairs) != loss_decides


def test_a_run_that_diverges_stops_with_its_best_model(corpus, tmp_path, monkeypatch):
    weights = scripted(monkeypatch, [1])
    monkeypatch.setattr("mt.training.loop.learning_rate", lambda _, step, *__: 0.01 if step <= 40 else 1e12)
    log = train(corpus, tmp_path, "--steps", 500, "--set", "training.validate_every=40", code=1)
    assert "diverged" in log
    assert "from step 40, is intact" in log
    torch.testing.assert_close(load_folder(tmp_path).network.state_dict(), weights[0], atol=0, rtol=0)


def test_fine_tuning_keeps_the_tokenizer_and_never_ends_worse(learnt, corpus, tmp_path):
    parent, _ = learnt
    log = train(corpus, tmp_path, "--init-from", parent, "--steps", 5, "--set", "training.learning_rate=0.3")
    assert metrics(tmp_path, "valid_bleu")[0]["step"] == 0
    assert "Nothing beat the parent" in log
    for name in ("model.safetensors", "tokenizer.model"):
        assert (tmp_path / name).read_bytes() == (parent / name).read_bytes()


@pytest.mark.parametrize("setting", ["model.heads=1", "model.norm=pre", "tokenizer.vocab_size=77"])
def test_a_setting_that_conflicts_with_the_parent_is_refused(learnt, corpus, tmp_path, setting):
    assert f"{setting} conflicts" in train(corpus, tmp_path / "run", "--init-from", learnt[0], "--set", setting, code=1)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("asked", [False, True])
def test_copying_is_not_planned_for_a_marian_parent(learnt, corpus, tmp_path, asked):
    assert "  Copying " in learnt[1]
    marian = tmp_path / "marian"
    assert run_mt("export", learnt[0], "--to", "transformers", "-o", marian).returncode == 0
    vocabulary = json.loads((marian / "vocab.json").read_bytes())
    without_placeholders = {
        f"unused{number}" if set(piece) & set(PLACEHOLDERS) else piece: number for piece, number in vocabulary.items()
    }
    (marian / "vocab.json").write_text(json.dumps(without_placeholders))
    options = ["--set", "training.copying=0.3"] if asked else []
    log = train(corpus, tmp_path / "run", "--init-from", marian, "--steps", 1, *options)
    assert "  Copying " not in log
    assert ("training.copying is ignored" in log) == asked
    assert ("copying: 0.0\n" in (tmp_path / "run" / "run.yaml").read_text()) != asked


def test_pairs_with_too_many_tokens_are_listed(tmp_path):
    corpus = write_corpus(tmp_path)
    for language in ("en", "de"):
        with corpus.with_suffix(f".{language}").open("a", encoding="utf-8") as file:
            file.write(" ".join(sample_lines(f"train.{language}")[:8]) + "\n")
    assert "Dropped 1 pair with over 48 tokens" in train(
        corpus, tmp_path / "run", "--valid", SAMPLE / "valid", "--steps", 1
    )
    (dropped,) = map(json.loads, (tmp_path / "run" / "dropped.jsonl").read_text(encoding="utf-8").splitlines())
    assert dropped["line"] == 201


def test_prepared_data_is_used_again_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("MT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(Loop, "train", lambda _: exit(3))
    corpus = write_corpus(tmp_path)

    def prepare(*options):
        train(corpus, tmp_path / "run", *options, code=3)
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/tokens-*/tokens.int32")}

    first = prepare()
    assert len(first) == 1
    assert prepare() == first
    (store,) = first
    whole = store.read_bytes()
    store.write_bytes(whole[:40])
    prepare()
    assert store.read_bytes() == whole
    assert len(prepare("--set", "tokenizer.vocab_size=400")) == 2
    write_corpus(tmp_path, start=1)
    assert len(prepare()) == 3


def test_tensorboard_logs(corpus, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    train(corpus, tmp_path, "--steps", 10, "--set", "training.tensorboard=true")
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("loss")[-1]
    assert (logged.step, logged.value) == (10, pytest.approx(metrics(tmp_path, "loss")[-1]["loss"]))


def test_a_folder_of_other_files_is_refused(corpus, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert "not a run of mt" in train(corpus, tmp_path, "--steps", 1, code=1)
    assert contents(tmp_path) == {tmp_path / "README.md": b"mine"}
    assert len(list(tmp_path.iterdir())) == 1


def test_two_threads_train_as_each_would_alone(corpus, tmp_path):
    def train_in(name, seed):
        overrides = [*MICRO[1::2], "training.dropout=0.1"]
        languages = {"source_lang": "en", "target_lang": "de"}
        folder = mt.train(corpus, output=tmp_path / name, steps=20, seed=seed, overrides=overrides, **languages)
        return (folder / "model.safetensors").read_bytes()

    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(train_in, "ab", (1, 2)))
    assert together == [train_in("c", 1), train_in("d", 2)]


@pytest.mark.cuda
def test_a_model_learns_on_a_gpu_and_translates_on_a_cpu(tmp_path):
    options = ["--steps", 300, "--set", "training.batch_tokens=512", "--set", "training.learning_rate=0.02"]
    log = train(SAMPLE / "train", tmp_path, *options, "--set", "training.precision=auto", "--device", "auto")
    assert "CUDA graphs" in log
    on_gpu, on_cpu = (
        mt.evaluate(tmp_path, test=SAMPLE / "test", device=name)["systems"][0] for name in ("auto", "cpu")
    )
    assert on_cpu["bleu"] > 30
    assert on_gpu["bleu"] == pytest.approx(on_cpu["bleu"], abs=3)
