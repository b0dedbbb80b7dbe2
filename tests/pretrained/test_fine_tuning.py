"""Fine-tuning a pretrained model: what it learns, what it is trained on, its plan and its card."""

import re
import shutil

import pytest
import torch
import yaml
from fine_tunings import arguments, data_options, fine_tune, parent_of, recorded_pairs
from runs import contents, forking_torchrun, start, train, write_corpus
from toy_languages import mt, sentences, write_split

from mt.storage.loading import load_model
from mt.storage.weights import stored_weights
from mt.text.direction import Direction
from mt.training.plan import memory
from mt.training.run.checkpoint import TrainingState, ValidationResult

CPU = torch.device("cpu")


@pytest.fixture
def data(tmp_path):
    return data_options(tmp_path / "data")


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


def weights(folder):
    return stored_weights(load_model(folder).network)


def front_matter(folder):
    return yaml.safe_load((folder / "README.md").read_text("utf-8").split("\n---\n")[0])


@pytest.mark.parametrize("lora", [0, 8])
def test_it_learns_two_directions_of_a_toy_task(lora, tmp_path, run):
    """Each word has its own translation, and each sentence is one word, so a few steps are enough."""
    words = {"en": ["one", "two", "three", "four"], "de": ["eins", "zwei", "drei", "vier"]}
    for code, lines in words.items():
        (tmp_path / f"words.{code}").write_text("\n".join(lines) + "\n")
        (tmp_path / f"valid.{code}").write_text(lines[0] + ".\n")
    data = ["--train", tmp_path / "words", "--valid", tmp_path / "valid", "-s", "en", "-t", "de", "--two-way"]
    rate = 0.005 if lora else 0.015
    fine_tune(parent_of("nllb"), data, run, lora=lora, steps=60, learning_rate=rate, dropout=0, validate_every=60)
    for source, target in (("en", "de"), ("de", "en")):
        assert mt("translate", run, "-s", source, "-t", target, "--raw", *words[source]).stdout.split() == words[target]


def test_a_ruinous_rate_keeps_the_parent_and_its_files(data, run):
    parent = parent_of("mbart50")
    before = contents(parent)
    log = fine_tune(parent, data, run, learning_rate=0.5, lora=0, steps=3)
    assert "Nothing beat the parent" in log
    assert "--init-from" not in log
    torch.testing.assert_close(weights(run), weights(parent), atol=0, rtol=0)
    assert contents(parent) == before


def test_a_lower_loss_does_not_replace_a_parent_that_translates_better():
    def result(step, loss, score):
        return ValidationResult(step, loss, score, score, {}, loss, {})

    state = TrainingState(best=result(0, loss=3, score=30), least_score=60)
    assert not state.add_validation(result(1, loss=2, score=29), pairs=10)
    assert not state.add_validation(result(2, loss=4, score=31), pairs=10)
    assert state.add_validation(result(3, loss=2.5, score=31), pairs=10)
    assert state.add_validation(result(4, loss=2, score=30), pairs=10)


@pytest.mark.parametrize("family", ["t5", "mbart"])
def test_augmented_pairs_keep_their_frame_and_have_placeholders_on_both_sides(family, tmp_path, run):
    write_split(tmp_path, "train", ["en", "de"], 150)
    for code, line in (("en", "\u200b"), ("de", "nichts")):  # The tokenizer makes nothing of this source.
        with (tmp_path / f"train.{code}").open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")
    data = ["--train", tmp_path, "-s", "en", "-t", "de"]
    with recorded_pairs() as pairs:
        fine_tune(parent_of(family), data, run, stand_ins=0.5, joining=0.3, subword_sampling=0.1, batch_tokens=2048)
    tokenizer = load_model(run).tokenizer
    frame = tokenizer.frame(Direction("en", "de"))
    seen = set()
    for source, inputs, labels in pairs:
        assert tuple(source[: len(frame.source_start)]) == frame.source_start
        assert tuple(source[source.index(tokenizer.eos_id) :]) == frame.source_end
        assert [*inputs, tokenizer.eos_id] == [*frame.target_start, *labels]
        texts = [tokenizer.decode(ids) for ids in (source, labels)]
        assert texts[0].count("translate") == (family == "t5")
        in_source, in_target = (sorted(re.findall(r"X\d|\[|\]", text)) for text in texts)
        assert in_source == in_target
        seen.update(in_source)
    assert seen >= {"X1", "[", "]"}


def test_back_translated_pairs_are_marked_inside_their_frame(data, tmp_path, run):
    (tmp_path / "mono.txt").write_text("\n".join(sentences("de", 12)).replace("ü", "ǚ"), "utf-8")
    with recorded_pairs() as pairs:
        fine_tune(
            parent_of("nllb"),
            data,
            run,
            "--mono",
            f"de={tmp_path / 'mono.txt'}",
            steps=6,
            batch_tokens=1024,
            synthetic_pairs=12,
        )
    tokenizer = load_model(run).tokenizer
    frame = tokenizer.frame(Direction("en", "de"))
    marker = tokenizer.ids["<synthetic>"]
    marked = [pair for pair in pairs if marker in pair[0]]
    assert any("ǚ" in tokenizer.decode(labels) for _, _, labels in marked)
    for source, inputs, _ in marked:
        assert source[: source.index(marker)] == list(frame.source_start)
        assert (source[-1], inputs[0]) == (frame.source_end[-1], frame.target_start[0])


def test_a_pretrained_teacher_gives_its_translations_to_a_student_of_our_own(data, run):
    teacher = parent_of("t5")
    mt("train", *data, "-o", run, "--teacher", teacher, "--steps", 1, "--set", "model.width=32")
    assert load_model(run).tokenizer.kind == "joint"
    source, target = min(run.glob("synthetic/*/*.tsv")).read_text("utf-8").splitlines()[0].split("\t")
    assert target == mt("translate", teacher, "-t", "de", source).stdout.strip()


def test_two_ranks_make_the_same_updates_as_one_that_accumulates(tmp_path):
    data = data_options(tmp_path / "data", targets=["chr"])
    settings = {"lora": 2, "dropout": 0.1, "steps": 4, "batch_tokens": 256, "learning_rate": 0.002}
    launcher = forking_torchrun("peft", "transformers.models.t5.modeling_t5")
    process = start(arguments(parent_of("t5"), data, tmp_path / "two", **settings), launcher)
    try:
        fine_tune(parent_of("t5"), data, tmp_path / "one", accumulate=2, **settings)
        log = process.communicate(timeout=200)[1]
    finally:
        process.terminate()
    assert process.returncode == 0, log
    assert "The best model, from step 4," in log
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"))


def test_the_plan_is_printed_with_the_users_choices(data, run):
    log = fine_tune(parent_of("t5"), data, run, lora=3, checkpointing=True, learning_rate=0.0007, accumulate=2)
    for words in ("LoRA adapters of rank 3", "checkpointing is on", "learning rate 0.0007", "128 target", "2 parts"):
        assert words in log


def test_less_memory_brings_lora_then_checkpointing_and_then_a_refusal(data, tmp_path, monkeypatch):
    monkeypatch.setattr("mt.training.loop.Loop.train", lambda _: exit(9))
    monkeypatch.setattr("mt.training.plan.pretrained.LORA_RANK", 1)  # The usual rank saves nothing in a tiny model.
    monkeypatch.setattr("mt.training.plan.pretrained.FEWEST_TOKENS_AT_ONCE", 16)
    parent = parent_of("t5", layers=2)
    config = load_model(parent).network.config

    def needed(lora, checkpointing):
        activations = 16 * memory.activation_bytes(config, checkpointing, CPU)
        return (memory.fixed_bytes(config, lora, 0) + activations) / memory.GIGABYTE

    def log(gigabytes, code=9, **training):
        return fine_tune(parent, data, tmp_path / str(gigabytes), code=code, memory=f"{gigabytes:.9f}", **training)

    step = 1e-6
    assert "(no LoRA); gradient checkpointing is off" in log(needed(0, False) + step)
    assert "rank 1; gradient checkpointing is off" in log(needed(0, True) - step)
    assert "rank 1; gradient checkpointing is on" in log(needed(1, False) - step)
    folders = set(tmp_path.iterdir())
    assert "even with LoRA" in log(needed(1, True) - step, code=1)
    assert "training.lora=0" in log(needed(1, False), code=1, lora=0)
    assert set(tmp_path.iterdir()) == folders


@pytest.mark.parametrize(
    "setting",
    [
        "training.optimizer=muon",
        "training.compile=true",
        "training.copying=0.1",
        "training.both_directions=1",
        "model.width=64",
        "tokenizer.vocab_size=1000",
    ],
)
def test_a_setting_that_cannot_work_is_refused(setting, data, run):
    assert setting.partition("=")[0] in fine_tune(parent_of("t5"), data, run, "--set", setting, code=1).splitlines()[-1]
    assert not run.exists()


def test_the_card_has_the_published_parent_through_a_second_training_and_an_export(data, tmp_path, monkeypatch):
    monkeypatch.setattr("mt.storage.loading.locate", lambda name, *_: parent_of("nllb"))
    fine_tune("facebook/nllb-tiny", data, tmp_path / "first")
    monkeypatch.undo()
    fine_tune(tmp_path / "first", data_options(tmp_path / "more", targets=["chr"]), tmp_path / "second")
    mt("export", tmp_path / "second", "--to", "transformers", "-o", tmp_path / "export")
    for name, target in (("first", "de"), ("second", "chr"), ("export", "chr")):
        expected = {"base_model": "facebook/nllb-tiny", "license": "cc-by-nc-4.0", "language": ["en", target]}
        assert front_matter(tmp_path / name).items() >= expected.items()
        assert "non-commercial" in (tmp_path / name / "README.md").read_text("utf-8")
    assert not any(str(tmp_path).encode() in content for content in contents(tmp_path / "export").values())


def test_a_local_parents_path_is_left_out_and_its_licence_stays_text(data, tmp_path, run):
    parent = shutil.copytree(parent_of("t5"), tmp_path / "parent")
    licence = "mit\n---\nbase_model: evil\n\n# Heading <script>"
    (parent / "README.md").write_text(f"---\n{yaml.safe_dump({'license': licence})}---\n")
    fine_tune(parent, data, run)
    card = (run / "README.md").read_text("utf-8")
    assert front_matter(run)["license"] == licence
    assert "base_model" not in front_matter(run)
    assert "\n    # Heading <script>" in card.split("\n---\n", 1)[1]
    assert "\n# Heading" not in card
    assert str(tmp_path) not in card


def test_a_small_run_from_nothing_points_to_a_parent_and_refuses_a_parents_settings(tmp_path, run):
    corpus = write_corpus(tmp_path)
    for setting in ("lora=4", "checkpointing=true", "related=de=en"):
        assert f"training.{setting.partition('=')[0]}" in train(corpus, run, "--set", f"training.{setting}", code=1)
    assert "--init-from google-t5/t5-small" in train(corpus, run, "--steps", 1)
