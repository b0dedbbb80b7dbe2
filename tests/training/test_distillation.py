"""Distillation, with `--teacher`.

The teacher writes Finnish and calls it German, so the output of a student shows whom it learnt from.
"""

import json
import os
import shutil
import signal
from unittest import mock

import pytest
import torch
from helpers import run_mt
from runs import contents, forking_torchrun, start
from toy_languages import QUICK, is_in, mt, sentences, write_split

from mt.settings.loading import load_settings
from mt.storage.loading import load_model
from mt.training import synthetic
from mt.training.batches.loader import Loader
from mt.training.fine_tuning import student_of

RECIPE = [part for word in QUICK if word.startswith("training.") for part in ("--set", word)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_split(folder, "train", ["en", "de"], 150)
    write_split(folder, "valid", ["en", "fi"], 10, seed=1)
    (folder / "valid.fi").rename(folder / "valid.de")
    return folder


@pytest.fixture(scope="module")
def teacher(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    write_split(folder, "train", ["en", "fi"], 150)
    (folder / "train.fi").rename(folder / "train.de")
    arguments = ["--train", folder, "--valid", data, "-s", "en", "-t", "de", "--steps", 200]
    mt("train", *arguments, "-o", folder / "run", *QUICK, "--set", "model.decoder_layers=2")
    return folder / "run"


@pytest.fixture(scope="module")
def command(data, teacher):
    files = ["--train", data, "--valid", data]
    return ["train", *files, "-s", "en", "-t", "de", "--device", "cpu", *RECIPE, "--teacher", teacher]


@pytest.fixture(scope="module")
def student(command, tmp_path_factory):
    run = tmp_path_factory.mktemp("student")
    mt(*command, "--steps", 60, "-o", run)
    return run


@pytest.fixture
def trained_pairs(monkeypatch):
    """Record the text of the pairs that loaders are given."""
    found = []

    def recording(parts, tokenizer, *others):
        for pairs, *_ in parts:
            found.extend(
                tuple(tokenizer.decode(pairs.sentence(at, side)) for side in (0, 1)) for at in range(len(pairs))
            )
        return Loader(parts, tokenizer, *others)

    monkeypatch.setattr("mt.training.mixture.Loader", recording)
    return found


def taught_pairs(run):
    files = sorted(run.glob("synthetic/teacher/*.tsv"))
    return [line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()]


def test_a_student_writes_as_its_teacher_does_with_one_decoder_layer_and_no_beam(student, teacher):
    assert is_in("fi", mt("translate", student, "one two six").stdout.strip())
    description = load_model(student).description
    assert (description.architecture.decoder_layers, description.decoding.beam) == (1, 1)
    card = (student / "README.md").read_text("utf-8")
    assert "translations by run." in card
    assert str(teacher.parent) not in card


def test_the_targets_are_what_mt_translate_gives(student, teacher):
    sources, targets = zip(*taught_pairs(student), strict=True)
    assert len(sources) > 100
    assert mt("translate", teacher, stdin="\n".join(sources).encode()).stdout.splitlines() == list(targets)


def test_a_student_starts_from_the_teachers_weights_unless_it_is_given_other_sizes(teacher):
    whole = load_model(teacher)
    kept = student_of(whole, load_settings(None, ["model.width=32"], {})).network.state_dict()
    assert {name.split(".")[2] for name in kept if name.startswith("decoder.")} == {"0"}
    torch.testing.assert_close(kept, {name: whole.network.state_dict()[name] for name in kept}, atol=0, rtol=0)
    for other in ("model.width=16", "model.decoder_layers=3", "model.norm=pre", "tokenizer.vocab_size=999"):
        assert student_of(whole, load_settings(None, [other], {})) is None


def test_a_student_of_another_size_learns_from_scratch(command, tmp_path):
    sizes = ["--set", "model.width=48", "--set", "model.encoder_layers=1"]
    mt(*command, *sizes, "--steps", 150, "-o", tmp_path)
    architecture = load_model(tmp_path).description.architecture
    assert (architecture.d_model, architecture.decoder_layers) == (48, 2)
    words = mt("translate", tmp_path, "one two six").stdout.split()
    assert any(is_in("fi", word) for word in words)
    assert not any(is_in("de", word) for word in words)


def test_an_ensemble_or_an_export_can_teach(command, student, teacher, tmp_path):
    mt("export", teacher, "--to", "ctranslate2", "-o", tmp_path / "export")
    for number, name in enumerate([f"{teacher}+{teacher}", tmp_path / "export"]):
        mt(*command[:-1], name, "--steps", 1, "-o", tmp_path / str(number))
        assert taught_pairs(tmp_path / str(number)) == taught_pairs(student)


def test_source_text_is_taught_too_and_none_of_it_is_validated_on(command, tmp_path, trained_pairs, refused):
    held_out, more = sentences("en", 10, seed=1), sentences("en", 100, seed=2)
    (tmp_path / "mono.txt").write_text("\n".join(held_out + more), "utf-8")
    mt(*command, "--mono", f"en={tmp_path / 'mono.txt'}", "--steps", 1, "-o", tmp_path / "run")
    assert {source for source, _ in trained_pairs} == {*sentences("en", 150), *more} - {*held_out}
    assert all(is_in("fi", target) for _, target in trained_pairs)
    assert not load_model(tmp_path / "run").tokenizer.marker_ids
    refused("in a source language", *command, "--mono", f"de={tmp_path / 'mono.txt'}", "-o", tmp_path / "other")


def test_a_translation_that_cleaning_would_drop_gives_way_to_the_reference(
    command, tmp_path, trained_pairs, monkeypatch
):
    def looping(_translator, sources, *_):
        return ["yksi " * 50 if source.startswith("one") else "kaksi kolme" for source in sources]

    monkeypatch.setattr(synthetic, "_translate_quietly", looping)
    mt(*command, "--steps", 1, "-o", tmp_path)
    references = dict(zip(sentences("en", 150), sentences("de", 150), strict=True))
    expected = [references[source] if source.startswith("one") else "kaksi kolme" for source, _ in trained_pairs]
    assert [target for _, target in trained_pairs] == expected
    assert len(set(expected)) > 2


def test_a_teacher_that_is_out_of_time_leaves_the_rest_to_the_corpus(command, tmp_path, trained_pairs, monkeypatch):
    monkeypatch.setattr(synthetic, "TEACHER_TIME_SHARE", 0)
    result = mt(*command, "--minutes", 0.05, "-o", tmp_path)
    assert f"had time for {synthetic.FIRST_CHUNK_LINES} of" in result.stderr
    first_run = list(trained_pairs)
    assert all(is_in("fi", target) for _, target in first_run[: synthetic.FIRST_CHUNK_LINES])
    assert all(is_in("de", target) for _, target in first_run[synthetic.FIRST_CHUNK_LINES :])

    shutil.rmtree(tmp_path / "synthetic")
    steps = json.loads((tmp_path / "run.json").read_bytes())["finished"]["step"]
    mt(*command, "--steps", steps + 1, "-o", tmp_path)
    assert trained_pairs == 2 * first_run


def test_a_run_that_is_stopped_while_the_teacher_translates_resumes_exactly(command, student, tmp_path, monkeypatch):
    translate = synthetic._translate_quietly
    translated = []

    def interrupted(translator, sources, *others):
        if not translated:
            os.kill(os.getpid(), signal.SIGTERM)
        translated.extend(sources)
        return translate(translator, sources, *others)

    monkeypatch.setattr(synthetic, "_translate_quietly", interrupted)
    assert [run_mt(*command, "--steps", 60, "-o", tmp_path).returncode for _ in range(2)] == [143, 0]
    assert translated == [source for source, _ in taught_pairs(student)]  # nothing was translated twice
    assert (tmp_path / "model.safetensors").read_bytes() == (student / "model.safetensors").read_bytes()


def test_a_run_goes_on_when_its_teacher_is_gone(command, teacher, tmp_path):
    copy = shutil.copytree(teacher, tmp_path / "teacher")
    mt(*command[:-1], copy, "--steps", 2, "-o", tmp_path / "run")
    shutil.rmtree(copy)
    assert "Trained for 4 steps" in mt(*command[:-1], copy, "--steps", 4, "-o", tmp_path / "run").stderr


def test_a_teacher_is_loaded_once(command, tmp_path):
    with mock.patch("mt.training.fine_tuning.load_model", wraps=load_model) as load:
        mt(*command, "--steps", 1, "-o", tmp_path)
    assert load.call_count == 1
    assert taught_pairs(tmp_path)


@pytest.mark.parametrize("export", [False, True])
def test_a_teacher_that_was_replaced_during_a_stop_is_refused(command, teacher, student, tmp_path, monkeypatch, export):
    def put(model):
        shutil.rmtree(tmp_path / "teacher", ignore_errors=True)
        if export:
            mt("export", model, "--to", "ctranslate2", "-o", tmp_path / "teacher")
        else:
            shutil.copytree(model, tmp_path / "teacher")

    translate = synthetic._translate_quietly

    def interrupted(*arguments):
        os.kill(os.getpid(), signal.SIGTERM)
        return translate(*arguments)

    run = tmp_path / "run"
    command = [*command[:-1], tmp_path / "teacher", "--steps", 1, "-o", run]
    put(teacher)
    with monkeypatch.context() as patch:
        patch.setattr(synthetic, "_translate_quietly", interrupted)
        assert run_mt(*command).returncode == 143
    before = contents(run / "synthetic")

    put(student)
    result = run_mt(*command)
    assert (result.returncode, "has changed since this run started" in result.stderr) == (1, True)
    assert contents(run / "synthetic") == before

    put(teacher)
    mt(*command)
    assert taught_pairs(run) == taught_pairs(student)


def test_several_processes_share_one_teachers_work(command, student, tmp_path):
    process = start([*command, "--steps", 3, "-o", tmp_path], forking_torchrun())
    log = process.communicate()[1]
    assert process.returncode == 0, log
    assert taught_pairs(tmp_path) == taught_pairs(student)


def test_a_teacher_of_other_languages_is_refused(command, tmp_path, refused):
    refused("translates en to de, and not de to en", *command, "--two-way", "-o", tmp_path / "run")
    assert not (tmp_path / "run").exists()
